"""The `staticlookup` command. Each command parses, calls one function and prints."""

from staticlookup._cli import adapt, analyses, documents, evaluate, explore, queries, stimuli, tables
from staticlookup._cli.options import App

app = App("Query, convert and evaluate tables of static vectors.")
app.add(queries.similar)
app.add(queries.analogy)
app.add(queries.senses)
app.add(explore.explore)
app.add(analyses.matrix)
app.add(tables.info)
app.add(tables.convert)
app.add(tables.verify)
app.add(tables.download)
app.add(evaluate.evaluate, "eval")
app.add(documents.index)
app.add(documents.search)
app.add(documents.duplicates)
app.add(documents.clusters)
app.add(documents.tag)
app.add(adapt.adapt)
app.add(analyses.rsa)
app.add(analyses.vectors)
app.add(analyses.predict)
app.add(analyses.project)
app.add(analyses.figure)
app.add(analyses.fluency)
app.add(analyses.dat)
app.add(stimuli.ambiguity)
app.add(stimuli.match)
app.add(stimuli.weat)
app.add(stimuli.compare)
app.add(analyses.methods)


def main() -> None:
    app.run()
