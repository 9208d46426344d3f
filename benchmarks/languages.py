"""The figures of docs/results.md.

    python -m benchmarks.languages [SECTION ...] [--table T --languages FOLDER]

The sections are similarity, sentences, false_friends, translation, coverage and opening; with none it runs all.
FOLDER holds a folder to each language, made for the English table T; by default they are the installed ones.
`translation` runs the teacher, and keeps its vectors in --work.
"""

import argparse
import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import wordfreq

import staticlookup
from staticlookup._maths.linalg import unit
from staticlookup._maths.statistics import Statistic
from staticlookup._search.exact import nearest_rows
from staticlookup._sources.opening import installed_languages
from staticlookup._table import lexicon_of, stored_of
from staticlookup._text.tokens import has_word
from staticlookup.evaluate import _datasets, evaluate
from staticlookup.evaluate._tasks.catalogue import load_task
from staticlookup.evaluate._tasks.pairs import word_numbers

DICTIONARIES = {"es": _datasets.ENGLISH_SPANISH, "fr": _datasets.ENGLISH_FRENCH, "de": _datasets.ENGLISH_GERMAN}
COMMONEST = 20_000
OPENING = """
import sys, time, staticlookup
table = staticlookup.load(sys.argv[1])
start = time.perf_counter()
language = table.language(sys.argv[2])
language[language.index_to_key[1000]]
first = time.perf_counter()
language.most_similar(1000)
print(first - start, time.perf_counter() - start)
"""


def row(*cells):
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def similarity(table, place, _):
    """All pairs, and then parts of them, each with its number of pairs."""
    row("Multi-SimLex", "All pairs", "95% interval", "Both listed", "The rest", "Sharing no synset")
    for code in ("en", "es", "fr", "zh"):
        language, task = table if code == "en" else table.language(place(code)), f"multisimlex-{code}"
        [result] = evaluate(language, task, unknown="lookup").results
        pairs = load_task(task)
        words = pairs.words
        vectors = language.lookup_batch(words, correct=False).vectors
        synsets = {word: synsets_of(language, word) for word in words}
        listed = np.array([bool(synsets[first] and synsets[second]) for first, second in pairs.word_pairs])
        apart = np.array([synsets[first].isdisjoint(synsets[second]) for first, second in pairs.word_pairs])
        cosines = np.vecdot(*unit(vectors)[word_numbers(pairs).T])
        scores = (
            f"{Statistic.spearman(cosines[part], pairs.ratings[part]).score:.3f} ({part.sum():,})"
            for part in (listed, ~listed, apart)
        )
        row(code, result.score, f"{result.low:.3f} to {result.high:.3f}", *scores)


def synsets_of(language, word):
    """Empty for a word with no row, even where `senses_of` finds it a lemma."""
    return {sense.synset for sense in language.senses_of(word)} if word in language else set()


def sentences(table, place, _):
    """It reads the machine-translated dev sets, `sts/stsb-CODE-dev.csv`, from $STATICLOOKUP_DATA."""
    row("STS-B dev", "Spearman")
    for code in place.codes:
        if (path := Path(os.environ["STATICLOOKUP_DATA"], "sts", f"stsb-{code}-dev.csv")).is_file():
            first, second, ratings = zip(*csv.reader(path.read_text(encoding="utf-8").splitlines()), strict=True)
            cosines = np.vecdot(*(table.language(place(code)).encode(list(side)) for side in (first, second)))
            row(code, Statistic.spearman(cosines, np.array(ratings, float)).score)


def false_friends(table, place, _):
    """A word is wrong if it is nearer the false meaning. The margin is the mean difference of the two cosines."""
    lines = Path(__file__).with_name("false_friends.tsv").read_text(encoding="utf-8").splitlines()[1:]
    row("Code", "Words", "Wrong", "Margin")
    for code in place.codes:
        if triples := [line.split("\t")[1:] for line in lines if line.startswith(f"{code}\t")]:
            sides = zip((table.language(place(code)), table, table), zip(*triples, strict=True), strict=True)
            own, true, false = (unit(each.lookup_batch(words, correct=False).vectors) for each, words in sides)
            margins = np.vecdot(own, true - false)
            row(code, len(triples), int((margins <= 0).sum()), float(margins.mean()))


def translation(table, place, work):
    """Each English word's nearest offered word, by cosine. A word with no row counts as wrong."""
    from staticlookup_builder.languages.predicting import WordTeacher
    from staticlookup_builder.runtime.work import WorkFolder

    row("English to", "Words", "Exact", "Teacher alone", "Any form", "Teacher alone")
    for code, dataset in DICTIONARIES.items():
        language, wanted = table.language(place(code)), {}
        for path in (path for path in _datasets.DataFolder().files(dataset) if "train" not in path.name):
            for english, own in (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()):
                wanted.setdefault(english, []).append(own)
        rules = lexicon_of(language)
        keys = language.index_to_key[: int((rules.part.numbers("minor") == 0).sum())]
        model = language.about["model"]
        teacher = WordTeacher(model["id"], model["revision"], "auto", "auto", WorkFolder(work))
        taught = [teacher.vectors(words, name) for words, name in ((keys, code), (list(wanted), "en"))]
        answers = [
            nearest_rows(table.lookup_batch(list(wanted), correct=False).vectors, language.vectors[: len(keys)], 1),
            nearest_rows(*(unit(side - side.mean(axis=0)) for side in reversed(taught)), 1),
        ]
        scores = []
        for any_form in (False, True):
            right = [
                {*words, *(filter(None, map(rules.lemma, words)) if any_form else ())} for words in wanted.values()
            ]
            for found, _ in answers:
                hits = [keys[i].lower() in map(str.lower, words) for i, words in zip(found[:, 0], right, strict=True)]
                scores.append(float(np.mean(hits)))
        row(code, f"{len(wanted):,}", *scores)


def coverage(table, place, _):
    row("Code", "Words", "Offered", "With senses", "MB", "Commonest with a row", "With a sense")
    for code in place.codes:
        language = table.language(place(code))
        stored, common = stored_of(language), wordfreq.top_n_list(code, COMMONEST)
        found = np.mean([word in language for word in common])
        senses = np.mean([bool(has_word(word) and language.senses_of(word)) for word in common])
        counts = len(language), (stored.mixtures.minor == 0).sum(), (stored.mixtures.senses > 0).sum()
        size = sum(path.stat().st_size for path in stored.folder.iterdir()) / 1e6
        row(code, *(f"{count:,}" for count in counts), f"{size:.1f}", f"{found:.1%}", f"{senses:.0%}")


def opening(table, place, _):
    """In a new process, after the English table is open."""
    row("Code", "Seconds to the first vector", "To the first neighbours")
    for code in place.codes:
        command = [sys.executable, "-c", OPENING, str(stored_of(table).folder), str(place(code))]
        row(code, *map(float, subprocess.run(command, capture_output=True, check=True).stdout.split()))


class Places:
    def __init__(self, folder):
        self._folder = folder
        self.codes = sorted(path.name for path in folder.iterdir()) if folder else list(installed_languages())

    def __call__(self, code):
        return self._folder / code if self._folder else code


if __name__ == "__main__":
    sections = {each.__name__: each for each in (similarity, sentences, false_friends, translation, coverage, opening)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION")
    parser.add_argument("--table", default="bundled")
    parser.add_argument("--languages", type=Path)
    parser.add_argument("--work", type=Path, default=Path("out/english-languages.work"))
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(sections):
        parser.error(f"no section {unknown.pop()}; they are {', '.join(sections)}")
    for name in arguments.sections or sections:
        sections[name](staticlookup.load(arguments.table), Places(arguments.languages), arguments.work)
        print()
