"""The `staticlookup` command. Each command parses, calls one function and prints."""

from staticlookup._cli import convert, evaluate, queries
from staticlookup._cli.running import new_app, run

app = new_app("Query, convert and evaluate tables of static vectors.")
app.command()(queries.similar)
app.command()(convert.convert)
app.command("eval")(evaluate.evaluate)


def main() -> None:
    run(app)
