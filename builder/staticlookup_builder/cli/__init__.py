"""The `builder` command. Each command parses, calls one function and prints; torch is imported on first use."""

from staticlookup._terminal import new_app, run
from staticlookup_builder.cli import (
    build,
    cloze,
    compact,
    compare,
    contexts,
    extend,
    language,
    lexfit,
    publish,
    refine,
    study,
)
from staticlookup_builder.runtime.collecting import collecting_rarely

app = new_app("Build, refine and publish tables of static vectors.")
app.command()(build.build)
app.command()(extend.extend)
app.command()(language.language)
app.command()(contexts.contexts)
app.command()(refine.refine)
app.command()(lexfit.lexfit)
app.command()(compact.compact)
app.command()(compare.translate)
app.command()(compare.shift)
app.command()(study.study)
app.command()(cloze.cloze)
app.command()(publish.card)
app.command()(publish.publish)


def main() -> None:
    with collecting_rarely():
        run(app)
