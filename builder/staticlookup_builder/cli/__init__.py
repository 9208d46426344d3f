"""The `builder` command. Each command parses, calls one function and prints; torch is imported on first use."""

from staticlookup._cli.options import App
from staticlookup_builder.cli import build, release, tables
from staticlookup_builder.runtime.processes import collecting_rarely

app = App("Build, refine and publish tables of static vectors.")
app.add(build.build)
app.add(build.extend)
app.add(build.add_senses, "add-senses")
app.add(build.language)
app.add(build.contexts)
app.add(tables.refine)
app.add(build.lexfit)
app.add(tables.compact)
app.add(tables.translate)
app.add(tables.shift)
app.add(build.study)
app.add(build.cloze)
app.add(tables.card)
app.add(tables.publish)
app.add(release.release)


def main() -> None:
    with collecting_rarely():
        app.run()
