"""The `builder` command. Each command parses, calls one function and prints; torch is imported on first use."""

from staticlookup._cli.options import new_app, run
from staticlookup_builder.cli import build, study, tables
from staticlookup_builder.runtime.processes import collecting_rarely

app = new_app("Build, refine and publish tables of static vectors.")
app.command()(build.build)
app.command()(build.extend)
app.command()(build.language)
app.command()(build.contexts)
app.command()(tables.refine)
app.command()(study.lexfit)
app.command()(tables.compact)
app.command()(tables.translate)
app.command()(tables.shift)
app.command()(study.study)
app.command()(study.cloze)
app.command()(tables.card)
app.command()(tables.publish)


def main() -> None:
    with collecting_rarely():
        run(app)
