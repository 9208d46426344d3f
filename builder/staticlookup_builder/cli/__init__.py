"""The `builder` command. Each command parses, calls one function and prints; torch is imported on first use."""

from staticlookup._cli.running import new_app, run
from staticlookup_builder.cli import compare, publish, refine

app = new_app("Build, refine and publish tables of static vectors.")
app.command()(refine.refine)
app.command()(compare.translate)
app.command()(compare.shift)
app.command()(publish.publish)


def main() -> None:
    run(app)
