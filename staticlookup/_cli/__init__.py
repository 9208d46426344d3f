"""The `staticlookup` command. Each command parses, calls one function and prints."""

from staticlookup._cli import analysis, convert, evaluate, info, matrix, queries, texts
from staticlookup._terminal import new_app, run

app = new_app("Query, convert and evaluate tables of static vectors.")
app.command()(queries.similar)
app.command()(queries.analogy)
app.command()(queries.senses)
app.command()(matrix.matrix)
app.command()(info.info)
app.command()(convert.convert)
app.command()(convert.verify)
app.command()(convert.download)
app.command("eval")(evaluate.evaluate)
texts.add_commands(app)
analysis.add_commands(app)


def main() -> None:
    run(app)
