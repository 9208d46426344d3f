"""The `staticlookup` command. Each command parses, calls one function and prints."""

from staticlookup._cli import analyses, documents, evaluate, matrices, queries, tables
from staticlookup._cli.options import new_app, run

app = new_app("Query, convert and evaluate tables of static vectors.")
app.command()(queries.similar)
app.command()(queries.analogy)
app.command()(queries.senses)
app.command()(matrices.matrix)
app.command()(tables.info)
app.command()(tables.convert)
app.command()(tables.verify)
app.command()(tables.download)
app.command("eval")(evaluate.evaluate)
app.command()(documents.index)
app.command()(documents.search)
app.command()(documents.duplicates)
app.command()(documents.clusters)
app.command()(documents.tag)
app.command()(matrices.rsa)
app.command()(analyses.vectors)
app.command()(analyses.predict)
app.command()(analyses.project)
app.command()(analyses.figure)
app.command()(analyses.fluency)
app.command()(analyses.dat)
app.command()(analyses.methods)


def main() -> None:
    run(app)
