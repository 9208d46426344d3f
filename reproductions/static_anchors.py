"""A teacher on words in context before and after `static-anchors`, beside Table 1 of Apidianaki (2023).

python -m reproductions.static_anchors CORPUS --static TABLE [--static TABLE]... [--work FOLDER]

The anchors are the means of the words in a sample of the corpus's sentences. WiC's threshold is its training set's.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from reproductions.teacher_uses import Teacher
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._maths.statistics import Statistic
from staticlookup._store.data import Part, TableData
from staticlookup.evaluate._tasks.catalogue import load_task
from staticlookup.evaluate._tasks.senses import Use
from staticlookup_builder.corpus.stream import Corpus
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.refine.chain import apply_steps, parse_steps
from staticlookup_builder.refine.sentence_rows import sample_sentences
from staticlookup_builder.runtime.work import WorkFolder

COLUMNS = ("Usim", "WiC", "CoSimLex change", "CoSimLex", "SCWS")
PUBLISHED = {
    "Published: RoBERTa": (0.6196, 0.6828, 0.7713, 0.7249, 0.6884),
    "Published: with word2vec": (0.6473, 0.7007, 0.7761, 0.7140, 0.7009),
    "Published: with fastText": (0.6544, 0.6900, 0.7794, 0.7344, 0.7159),
    "Published: with GloVe": (0.6556, 0.6785, 0.7783, 0.7254, 0.6763),
}
CENTRING = "abtt:0"  # the step's own first move
WIC_TRAINING_PAIRS = 1000
SCWS_REACH = 12  # words on each side, of about 50


def shortened(use: Use) -> Use:
    before = " ".join(use.text[: use.start].split(" ")[-SCWS_REACH - 1 :])
    after = " ".join(use.text[use.end :].split(" ")[: SCWS_REACH + 1])
    return Use(before + use.word + after, len(before), len(before) + len(use.word))


def anchors_of(teacher: Teacher, sentences: list[str]) -> Part:
    """The words that occur twice or more."""
    uses = [Use(text, *found.span()) for text in sentences for found in re.finditer(r"\b[A-Za-z]+\b", text)]
    words, word, counts = np.unique([use.word for use in uses], return_inverse=True, return_counts=True)
    sums = np.zeros((len(words), (vectors := teacher.vectors("anchors", uses)).shape[1]), np.float32)
    np.add.at(sums, word, vectors)
    return Part(words.tolist(), (sums / counts[:, None]).astype(np.float32)).select(np.flatnonzero(counts > 1))


class Tasks:
    def __init__(self, teacher: Teacher) -> None:
        self.rated = {name: load_task(name) for name in ("usim", "cosimlex", "scws")}
        self.wic = {"wic-train": load_task("wic-train")[:WIC_TRAINING_PAIRS], "wic": load_task("wic")}
        pairs = {name: data.uses for name, data in self.rated.items()}
        pairs |= {name: [case.uses for case in cases] for name, cases in self.wic.items()}
        uses = {name: [use for pair in each for use in pair] for name, each in pairs.items()}
        uses["scws"] = list(map(shortened, uses["scws"]))
        self.vectors = {name: {"vectors": teacher.vectors(name, each)} for name, each in uses.items()}

    def statistics(self, vectors: dict[str, dict[str, Floats]]) -> Iterator[Statistic]:
        """In the order of COLUMNS, each over the same units as in `staticlookup eval`."""
        rows = {name: unit(vectors[name]["vectors"]) for name in self.vectors}
        cosines = {name: np.vecdot(each[::2], each[1::2]) for name, each in rows.items()}
        ratings = {name: data.pairs.ratings for name, data in self.rated.items()}

        def clustered(name: str, clusters: Array) -> Statistic:
            return Statistic.spearman(cosines[name], ratings[name]).clustered(clusters)

        def right(name: str, threshold: float) -> Array:
            return (cosines[name] >= threshold) == [case.is_same for case in self.wic[name]]

        yield clustered("usim", np.unique(self.rated["usim"].pairs.first, return_inverse=True)[1])
        threshold = max(cosines["wic-train"], key=lambda threshold: right("wic-train", threshold).sum())
        yield Statistic.mean(right("wic", threshold))
        predicted, rated = (each["cosimlex"][1::2] - each["cosimlex"][::2] for each in (cosines, ratings))
        yield Statistic.uncentred(predicted, rated)
        yield clustered("cosimlex", np.arange(len(cosines["cosimlex"])) // 2)
        yield clustered("scws", np.arange(len(cosines["scws"])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--static", action="append", required=True, help="a table of static vectors")
    parser.add_argument("--model", default="FacebookAI/roberta-base")
    parser.add_argument("--layers", type=int, nargs="+", default=list(range(-6, 0)), help="default: the last six")
    parser.add_argument("--sentences", type=int, default=4000)
    parser.add_argument("--work", type=Path, default=Path("anchors.work"))
    arguments = parser.parse_args()
    with (work := WorkFolder(arguments.work)).locked():
        teacher = Teacher(arguments.model, arguments.layers, work)
        sentences = sample_sentences(Corpus(Recipe(corpus=[arguments.corpus]), None), arguments.sentences)
        anchors, tasks = anchors_of(teacher, sentences), Tasks(teacher)
    data, found = TableData({"words": anchors}, extras=tasks.vectors), {}

    def row(label: str, cells: Iterator[str]) -> None:
        print(f"| {label} | {' | '.join(cells)} |", flush=True)

    row("Step", iter(COLUMNS))
    for step in ("", CENTRING, "standardise", *(f"static-anchors:{static}" for static in arguments.static)):
        refined = apply_steps(data, parse_steps([step] if step else []), print)
        found[step] = list(tasks.statistics(refined.extras))
        row(step or "none", ("{:.3f} ({:.3f} to {:.3f})".format(*each.estimate()) for each in found[step]))
        for baseline in ("", CENTRING) if step.startswith("static-anchors") else ():
            pairs = zip(found[baseline], found[step], strict=True)
            tests = (old.paired_test(new)[0] for old, new in pairs)
            row(f"less {baseline or 'none'}", ("{:+.3f} ({:.3f} to {:.3f})".format(*test) for test in tests))
    for label, scores in PUBLISHED.items():
        row(label, (f"{score:.3f}" for score in scores))


if __name__ == "__main__":
    main()
