"""The figures of docs/results.md for running text: `encode` across languages, and `tag` in Italian.

python -m nltk.downloader udhr2 comtrans omw-1.4
python -m benchmarks.language_texts
"""

import re
from collections import defaultdict

import nltk
import numpy as np

import staticlookup
from benchmarks.languages import row
from staticlookup._table import lexicon_of, stored_of

DECLARATIONS = {
    "ar": "arb", "de": "deu", "es": "spa", "fi": "fin", "fr": "fra", "he": "heb", "hi": "hin", "id": "ind",
    "it": "ita", "ja": "jpn", "ko": "kor", "nl": "nld", "pl": "pol", "pt": "por_PT", "ru": "rus", "sv": "swe",
    "tr": "tur", "zh": "cmn_hans",
}  # fmt: skip
ARTICLES, SENTENCES = 30, 1000
SENTENCE_WORDS = range(6, 31)


def read(name, encoding="utf-8"):
    return nltk.data.load(f"corpora/{name}", "text", encoding=encoding)


def matched(own, english):
    """The share of the texts whose nearest English one is their translation."""
    return float(np.mean((own @ english.T).argmax(axis=1) == np.arange(len(own))))


def articles(name):
    """Without their headings, whose numbers would give them away."""
    sections = re.split(r"\n {3}\n", read(f"udhr2/{name}.txt").strip())
    return [" ".join(section.split("\n")[1:]) for section in sections[-ARTICLES:]]


def declaration(table):
    english = table.encode(articles("eng"))
    row("Code", "Running words with a row", f"Articles matched, of {ARTICLES}")
    for code, name in DECLARATIONS.items():
        language, texts = table.language(code), articles(name)
        rules = lexicon_of(language)
        words = [word.text for text in texts for word in rules.pipeline.tokens(text) if word.text[0].isalpha()]
        found = np.mean([rules.find(word) is not None for word in words])
        row(code, f"{found:.0%}", round(ARTICLES * matched(language.encode(texts), english)))


def parliament(table):
    row("Europarl", "Sentences", "Matched")
    for code, name in (("fr", "en-fr"), ("de", "de-en")):
        lines = read(f"comtrans/alignment-{name}.txt", "latin-1").split("\n")
        sides = dict(zip(name.split("-"), (lines[::3], lines[1::3]), strict=True))
        pairs = {a: b for a, b in zip(sides["en"], sides[code], strict=False) if len(a.split()) in SENTENCE_WORDS}
        english = list(pairs)[::10][:SENTENCES]
        own, language = [pairs[each] for each in english], table.language(code)
        row(code, len(own), matched(language.encode(own), table.encode(english)))


def italian_senses(table):
    """Each of MultiWordNet's examples shows one synset. A word counts if it has that sense and others."""
    italian, examples = table.language("it"), defaultdict(set)
    for cells in (line.split("\t") for line in read("omw-1.4/ita/wn-data-ita.tab").splitlines()):
        if cells[1:2] == ["ita:exe"]:
            examples[cells[3]].add(cells[0])
    synsets = stored_of(table).part("synsets")
    references = {
        name: f"{offset:08}-{name.rsplit('.', 2)[-2].replace('s', 'a')}"
        for name, offset in zip(synsets.keys, synsets.numbers("offset").tolist(), strict=True)
    }
    cases = []
    for text, shown in examples.items():
        for tag in italian.tag(text):
            senses = [references[sense.synset] in shown for sense in italian.senses_of(tag.text)]
            if any(senses) and not all(senses):
                cases.append((references[tag.sense.synset] in shown, senses[0], np.mean(senses)))
    row("Italian words", "Right by `tag`", "By the first sense", "By chance")
    row(len(cases), *np.mean(cases, axis=0).tolist())


if __name__ == "__main__":
    for section in (declaration, parliament, italian_senses):
        section(staticlookup.load())
        print()
