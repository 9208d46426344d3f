"""The human ratings that a study scores against: rated pairs of words, or a matrix over objects.

Each has items (words or objects), which have `rows` among some `vectors`, and cases (pairs or objects), which are what
a bootstrap draws.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import squareform

from staticlookup import InputError, StaticLookupError
from staticlookup._files.pairs import Pairs
from staticlookup._maths.linalg import Array, Floats, blocks, unit
from staticlookup._maths.rsa import RsaJackknife
from staticlookup._maths.statistics import Statistic
from staticlookup.evaluate._datasets import Dataset
from staticlookup.evaluate._tasks.catalogue import choose
from staticlookup.evaluate._tasks.things import Folds, Things
from staticlookup_builder.runtime.progress import note
from staticlookup_builder.runtime.ragged import Ragged

PAIR_GROUPS = ("pairs", "disjoint", "languages", "files")
_OBJECT_TASKS = ("things-rsa", "things-48", "things-reweighted")
_PAIRS_AT_ONCE = 16_384


@dataclass(frozen=True, eq=False)
class RatedPairs:
    name: str
    datasets: Sequence[Dataset]
    words: list[str]
    first: Array
    second: Array
    ratings: Array

    noun = "pairs"
    is_fitted = False

    @property
    def total(self) -> int:
        return len(self.ratings)

    def of_cases(self, values: Array) -> Array:
        """From a value to each item, the lower of each case's."""
        return np.asarray(np.minimum(values[self.first], values[self.second]))

    def human(self, cases: Array) -> Array:
        return self.ratings[cases]

    def pairs(self, cases: Array) -> Pairs:
        first, second = ([self.words[i] for i in side[cases]] for side in (self.first, self.second))
        return Pairs(first, second, self.human(cases), ())

    def cosines(self, vectors: Floats, rows: Ragged, cases: Array) -> Floats:
        """Where words have several rows, that of the closest two (MaxSim; Reisinger and Mooney 2010)."""
        pair, left = rows.expand(self.first[cases])
        place, right = rows.expand(self.second[cases][pair])
        vectors, best = unit(vectors), np.full(len(cases), -np.inf, np.float32)
        for block in blocks(len(place), _PAIRS_AT_ONCE):
            np.maximum.at(best, pair[place[block]], np.vecdot(vectors[left[place[block]]], vectors[right[block]]))
        # A row with itself gives 1 only up to rounding, which must not break the tie.
        return np.where(best > 1 - 1e-6, np.float32(1), best)

    def statistic(self, vectors: Floats, rows: Ragged, cases: Array) -> Statistic:
        return Statistic.spearman(self.cosines(vectors, rows, cases), self.human(cases))


@dataclass(frozen=True, eq=False)
class RatedObjects:
    name: str
    datasets: Sequence[Dataset]
    words: list[str]
    ids: list[str]  # unique, unlike the words
    sense_keys: list[str]
    synsets: list[str]
    similarity: Floats

    noun = "objects"

    @property
    def is_fitted(self) -> bool:
        return self.name == "things-reweighted"

    @property
    def total(self) -> int:
        return len(self.words)

    def of_cases(self, values: Array) -> Array:
        return values

    def human(self, cases: Array) -> Array:
        return np.asarray(squareform(self.similarity[np.ix_(cases, cases)], checks=False))

    def pairs(self, cases: Array) -> Pairs:
        names = np.array(self.ids, dtype=object)[cases]
        first, second = (names[side].tolist() for side in np.triu_indices(len(cases), 1))
        return Pairs(first, second, self.human(cases), ())

    def cosines(self, vectors: Floats, rows: Ragged, cases: Array) -> Floats:
        vectors = unit(vectors[rows.expand(cases)[1]])
        return np.asarray(squareform(vectors @ vectors.T, checks=False))

    def statistic(self, vectors: Floats, rows: Ragged, cases: Array) -> RsaJackknife | Statistic:
        vectors, human = unit(vectors[rows.expand(cases)[1]]), self.similarity[np.ix_(cases, cases)]
        if not self.is_fitted:
            return RsaJackknife(vectors @ vectors.T, human)
        folds = Folds.assign(self.total)[cases]
        return folds.rsa(folds.reweighted_similarity(vectors, human), human)


Ratings = RatedPairs | RatedObjects


def open_ratings(requests: Sequence[str], most: int | None = None, seed: int = 0) -> list[Ratings]:
    """The tasks, groups and pair files asked for, each cut to a seeded sample of `most` cases."""

    def draw(total: int) -> Array:
        return np.sort(np.random.default_rng(seed).permutation(total)[:most])

    opened: list[Ratings] = []
    for task, by_name in choose(requests).items():
        is_scorable = task.group in PAIR_GROUPS or task.name in _OBJECT_TASKS
        try:
            data = task.load() if is_scorable else None
        except InputError:
            raise
        except StaticLookupError as error:  # its data set cannot be had
            note(f"Skipped {task.name}: {error}")
            continue
        if isinstance(data, Pairs):
            opened.append(_pairs(task.name, task.datasets, data, draw(len(data))))
        elif isinstance(data, Things):
            opened.append(_objects(task.name, task.datasets, data, draw))
        elif by_name:
            raise InputError(
                f"a study cannot score {task.name}: it takes the pair sets, pair files and "
                f"{', '.join(_OBJECT_TASKS)}; for other tasks, build a table and run `staticlookup eval`"
            )
    if not opened:
        raise InputError(f"none of {', '.join(requests)} can be studied; give --task a file of word, word, score")
    return opened


def _pairs(name: str, datasets: Sequence[Dataset], pairs: Pairs, drawn: Array) -> RatedPairs:
    words: dict[str, int] = {}
    first, second = (
        np.array([words.setdefault(side[i], len(words)) for i in drawn], np.int64)
        for side in (pairs.first, pairs.second)
    )
    return RatedPairs(name, datasets, list(words), first, second, pairs.ratings[drawn])


def _objects(name: str, datasets: Sequence[Dataset], things: Things, draw: Callable[[int], Array]) -> RatedObjects:
    is_48 = name == "things-48"
    objects = things.objects48 if is_48 else np.arange(len(things.ids))
    drawn = draw(len(objects))
    similarity = (things.similarity48 if is_48 else things.similarity)[np.ix_(drawn, drawn)]
    words, ids, sense_keys, synsets = (
        [column[i] for i in objects[drawn]] for column in (things.words, things.ids, things.sense_keys, things.synsets)
    )
    return RatedObjects(name, datasets, words, ids, sense_keys, synsets, similarity)
