"""nDCG@10 of `documents.Index` beside bm25s on the same collections.

    pip install bm25s
    python benchmarks/documents_quality.py [--table T]

The collections are those of `eval retrieval`. bm25s has its default settings, its stop words and Snowball's stems;
for Chinese, pairs of characters. A task such as `xquad-en:de` asks the German questions of the English texts.
"""

import argparse
from statistics import mean

import bm25s
import Stemmer

import staticlookup
from staticlookup.documents import Index
from staticlookup.evaluate._tasks.catalogue import load_task
from staticlookup.evaluate._tasks.retrieval import ndcg

ENGLISH = ["cranfield-search", "cacm", "medline", "dbpedia", "cosqa-dev"]
XQUAD = ["xquad-en", "xquad-de", "xquad-es", "xquad-zh", "xquad-en:de", "xquad-en:es", "xquad-en:zh", "xquad-es:en"]
MODES = ["hybrid", "keyword", "vector"]


def peers_rankings(collection, code):
    def tokens(texts):
        if code == "zh":
            return [[text[i : i + 2] for i in range(len(text) - 1)] for text in texts]
        return bm25s.tokenize(texts, stopwords=code, stemmer=Stemmer.Stemmer(code), show_progress=False)

    peer = bm25s.BM25()
    peer.index(tokens(collection.documents), show_progress=False)
    return peer.retrieve(tokens(collection.queries), k=10, show_progress=False)[0].tolist()


def scores(table, task, modes):
    name, _, asked_in = task.partition(":")
    code, collection = name[-2:] if name.startswith("xquad") else "en", load_task(name)
    if asked_in:
        collection = collection._replace(queries=load_task(f"xquad-{asked_in}").queries)
    index = Index(collection.documents, table.language(code))
    row = {"bm25s": ndcg(peers_rankings(collection, code), collection).mean()}
    for mode in modes:
        found = index.search_batch(collection.queries, mode=mode, language=asked_in or None)
        row[mode] = ndcg([[hit.index for hit in hits] for hits in found], collection).mean()
    return row


def show(name, row):
    print(f"{name:18}", *(f"{system} {score:.3f}" for system, score in row.items()), sep="  ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--table")
    arguments = parser.parse_args()
    table = staticlookup.load(arguments.table)
    rows = []
    for task in ENGLISH:
        rows.append(scores(table, task, MODES))
        show(task, rows[-1])
    show("Mean of those", {name: mean(row[name] for row in rows) for name in rows[0]})
    for task in XQUAD:
        show(task, scores(table, task, MODES[:1]))


if __name__ == "__main__":
    main()
