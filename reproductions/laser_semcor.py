"""Whether `laser` draws the uses of a sense together and leaves a word's other senses apart, on SemCor.

python -m reproductions.laser_semcor [--model ID] [--sentences N] [--work FOLDER]

Half of the sentences give each sense its row. The other half are the kept contexts, whose tags the step never sees.
"""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from reproductions.teacher_uses import Teacher
from staticlookup._maths.linalg import Array, unit
from staticlookup._maths.statistics import Statistic
from staticlookup._store.data import Part, TableData
from staticlookup.evaluate._tasks.senses import Use
from staticlookup_builder.lexicon.wordnet import find_semcor, read_semcor
from staticlookup_builder.refine.chain import apply_steps, parse_steps
from staticlookup_builder.refine.isotropy import nearest_senses, retrofit_groups
from staticlookup_builder.runtime.work import WorkFolder


def means_by(labels: Array, vectors: Array) -> Part:
    keys, label = np.unique(labels, return_inverse=True)
    sums = np.zeros((len(keys), vectors.shape[1]), np.float32)
    np.add.at(sums, label, vectors)
    return Part(keys.tolist(), (sums / np.bincount(label)[:, None]).astype(np.float32))


def closeness(vectors: Array, tags: Array) -> Array:
    """A row to each lemma and part of speech with both kinds of pair: the mean cosine of two uses in one sense, that
    of two in different senses, and the chance that a pair of the first kind is closer than one of the second."""
    uses_of, rows = defaultdict(list), []
    for use, tag in enumerate(tags.tolist()):
        uses_of[tag[: tag.index("%") + 2]].append(use)
    for uses in uses_of.values():
        first, second = np.triu_indices(len(uses), 1)
        cosines, is_same = (
            (unit(vectors[uses]) @ unit(vectors[uses]).T)[first, second],
            tags[uses][first] == tags[uses][second],
        )
        if is_same.any() and not is_same.all():
            same, other = cosines[is_same], np.sort(cosines[~is_same])
            rows.append((same.mean(), other.mean(), other.searchsorted(same).mean() / len(other)))
    return np.array(rows, np.float64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="google-bert/bert-base-uncased")
    parser.add_argument("--sentences", type=int, default=3000)
    parser.add_argument("--work", type=Path, default=Path("laser.work"))
    arguments = parser.parse_args()
    semcor = list(read_semcor(find_semcor() or sys.exit("run `python -m nltk.downloader semcor` first")))
    chosen = [semcor[i] for i in np.random.default_rng(0).permutation(len(semcor))[: arguments.sentences]]
    tagged = [
        (i % 2, Use(each.text, start, end), key) for i, each in enumerate(chosen) for start, end, key in each.tags
    ]
    with (work := WorkFolder(arguments.work)).locked():
        vectors = Teacher(arguments.model, [-1], work).vectors("semcor", [use for _, use, _ in tagged])
    is_kept, tags = np.array([half for half, _, _ in tagged], bool), np.array([key for _, _, key in tagged])
    lemmas = np.array([tag.partition("%")[0] for tag in tags])
    words = means_by(lemmas, vectors)
    contexts = {"vectors": vectors[is_kept], "words": np.searchsorted(words.keys, lemmas[is_kept])}
    data = TableData(
        {"words": words, "senses": means_by(tags[~is_kept], vectors[~is_kept])}, extras={"contexts": contexts}
    )

    isotropic, retrofitted = (apply_steps(data, parse_steps([step])) for step in ("laser:weight=0", "laser"))
    gold = np.unique(tags[is_kept], return_inverse=True)[1]
    spaces = {
        "none": contexts["vectors"],
        "`laser:weight=0`": isotropic.extras["contexts"]["vectors"],
        "`laser`": retrofitted.extras["contexts"]["vectors"],
        "The same with the true tags": retrofit_groups(isotropic.extras["contexts"]["vectors"], gold, 1),
    }
    print("| Step | Same sense | Other senses | Same is closer |")
    for label, space in spaces.items():
        rows = closeness(space, tags[is_kept])
        cells = ("{:.3f} ({:.3f} to {:.3f})".format(*Statistic.mean(column).estimate()) for column in rows.T)
        print(f"| {label} | {' | '.join(cells)} |")
    nearest = nearest_senses(isotropic)
    right = np.array(data.parts["senses"].keys)[nearest] == tags[is_kept]
    print(f"{is_kept.sum():,} uses, {len(rows)} words scored")
    print(f"{np.mean(nearest >= 0):.1%} got a sense, and {right[nearest >= 0].mean():.1%} of those the true one")


if __name__ == "__main__":
    main()
