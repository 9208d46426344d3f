"""Steps that train rows to margins on cosines.

Counter-fitting (Mrkšić et al. 2016), ATTRACT-REPEL (Mrkšić et al. 2017) and LEAR (Vulić and Mrkšić 2018) share one
hinge objective, and differ in which pairs they name and in what each cosine is held against. GLEN learns a map instead.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from staticlookup import InputError
from staticlookup._maths.linalg import Affine, Array, Floats, blocks, map_rows, row_norms, unit
from staticlookup._search.exact import nearest_rows
from staticlookup._store.data import TableData
from staticlookup._text.pipeline import ENGLISH
from staticlookup_builder.refine.lexical.constraints import (
    AntonymSource,
    Benchmarks,
    Constraints,
    Lexical,
    Source,
    read_benchmarks,
)
from staticlookup_builder.refine.propagation import inflected_rows, restore_lengths
from staticlookup_builder.refine.step import Outcome
from staticlookup_builder.train.optimise import UnitRows

ATTRACT, REPEL = 1, -1
_BATCH_PAIRS = 50
_LENGTH_ROUNDS = 200
_LENGTH_PENALTY = 0.1
# Counter-fitting keeps each word near at most so many neighbours, sought among so many of the commonest words.
_NEIGHBOURS = 10
_NEIGHBOUR_ROWS = 30_000
_FEWEST_FOR_A_NETWORK = 20


class Hinge(NamedTuple):
    """A pair costs max(0, sign * (bound - cosine)).

    With `contrast`, each of its two words instead costs max(0, bound + sign * (cosine with a rival - cosine)).
    """

    pairs: Array
    sign: int
    bound: float | Array
    contrast: bool = False


def _padded(members: Array, rows: int, random: np.random.Generator) -> Array:
    """A short batch borrows other rows as rivals; they do not move."""
    if len(members) >= _BATCH_PAIRS:
        return members
    others = np.setdiff1d(random.choice(rows, min(rows, 2 * _BATCH_PAIRS), replace=False), members)
    return np.concatenate([members, others])


def choose_rivals(rows: Floats, hinge: Hinge, random: np.random.Generator) -> Array:
    """Each word of each pair gets a third row: half the time the hardest in the batch, otherwise any."""
    words, partners = hinge.pairs.ravel(), hinge.pairs[:, ::-1].ravel()
    hardness = random.random((len(words), len(rows)), np.float32)
    hard = random.random(len(words)) < 0.5
    hardness[hard] = hinge.sign * (rows[words[hard]] @ rows.T)
    each = np.arange(len(words))
    hardness[each, words] = hardness[each, partners] = -np.inf
    return np.asarray(hardness.argmax(axis=1)).reshape(-1, 2)


def hinge_gradient(rows: Floats, hinge: Hinge, rivals: Array | None) -> Floats:
    """The gradient of the summed cost with respect to `rows`, whose dot products are taken for cosines."""
    left, right = hinge.pairs.T
    cosines = np.einsum("ij,ij->i", rows[left], rows[right])
    # slopes[i, j] is the derivative of the cost by the dot product of rows i and j.
    slopes = np.zeros((len(rows), len(rows)), np.float32)
    if rivals is None:
        broken = hinge.sign * (hinge.bound - cosines) > 0
        np.add.at(slopes, (left[broken], right[broken]), -hinge.sign)
    else:
        for word, rival in zip(hinge.pairs.T, rivals.T, strict=True):
            broken = hinge.bound + hinge.sign * (np.einsum("ij,ij->i", rows[word], rows[rival]) - cosines) > 0
            np.add.at(slopes, (left[broken], right[broken]), -hinge.sign)
            np.add.at(slopes, (word[broken], rival[broken]), hinge.sign)
    return np.asarray((slopes + slopes.T) @ rows)


def entailment_lengths(pairs: Array, rows: int) -> Floats:
    """Log lengths that lower LEAR's (|x| - |y|) / (|x| + |y|) over (hyponym, hypernym) pairs.

    That term ignores direction and the hinges ignore length, so each is solved alone. The term is the tanh of half the
    difference of the log lengths; a penalty on their squares, once for each pair, gives it a minimum.
    """
    hyponyms, hypernyms = pairs.T
    degrees = np.maximum(np.bincount(pairs.ravel(), minlength=rows), 1)
    logs = np.zeros(rows)
    for _ in range(_LENGTH_ROUNDS):
        slopes = (1 - np.tanh((logs[hyponyms] - logs[hypernyms]) / 2) ** 2) / 2
        gradient = np.bincount(hyponyms, slopes, rows) - np.bincount(hypernyms, slopes, rows)
        logs -= gradient / degrees + 2 * _LENGTH_PENALTY * logs
    return logs.astype(np.float32)


class _Margins(Lexical):
    relations: ClassVar[tuple[str, ...]] = ("synonyms", "antonyms")
    synonyms: Source = "wordnet"
    antonyms: AntonymSource = "wordnet"
    antonym_passes: int = Field(4, ge=1, le=100)  # to an epoch: antonyms are few, and surer than synonyms
    anchor: float = Field(0.0, ge=0, le=10)
    epochs: int = Field(5, ge=1, le=1000)
    rate: float = Field(0.1, gt=0, le=10)

    def hinges(self, constraints: Constraints, synonyms: Array, antonyms: Array) -> list[Hinge]:
        raise NotImplementedError

    def _specialise(self, vectors: Floats, hinges: Sequence[Hinge]) -> Floats:
        """Unit rows that lower the hinges, plus `anchor` times half the squared distance from where they began."""
        random = np.random.default_rng(self.seed)
        trained = UnitRows(vectors, self.rate, damping=1)
        rows = trained.rows
        bounds = [np.broadcast_to(np.float32(hinge.bound), len(hinge.pairs)) for hinge in hinges]
        for _ in range(self.epochs):
            orders = enumerate(random.permutation(len(hinge.pairs)) for hinge in hinges)
            batches = [(i, order[block]) for i, order in orders for block in blocks(len(order), _BATCH_PAIRS)]
            for position in random.permutation(len(batches)):
                i, chosen = batches[position]
                members, local = np.unique(hinges[i].pairs[chosen], return_inverse=True)
                batch = hinges[i]._replace(pairs=local.reshape(-1, 2), bound=bounds[i][chosen])
                present = rows[_padded(members, len(rows), random) if batch.contrast else members]
                rivals = choose_rivals(present, batch, random) if batch.contrast else None
                trained.step(members, hinge_gradient(present, batch, rivals)[: len(members)], self.anchor)
        return trained.rows

    def fit(self, constraints: Constraints) -> tuple[Outcome, list[Hinge]]:
        antonyms = constraints.pairs("antonyms")
        hinges = self.hinges(constraints, constraints.pairs("synonyms", unless=antonyms), antonyms)
        before = constraints.data.parts["words"].matrix
        words = self._specialise(before, hinges)
        changed = np.unique(np.concatenate([hinge.pairs for hinge in hinges]))
        return constraints.moved(restore_lengths(words, before, changed), changed), hinges

    def apply(self, data: TableData) -> Outcome:
        return self.fit(Constraints(self, data))[0]


class CounterFit(_Margins):
    name: ClassVar = "counter-fit"
    delta: float = Field(1.0, gt=0, le=2)
    gamma: float = Field(0.0, ge=0, lt=2)
    rho: float = Field(0.2, ge=0, le=1)

    def hinges(self, constraints: Constraints, synonyms: Array, antonyms: Array) -> list[Hinge]:
        repel = Hinge(antonyms, REPEL, 1 - self.delta)
        hinges = [Hinge(synonyms, ATTRACT, 1 - self.gamma), *[repel] * self.antonym_passes]
        if self.rho:
            hinges.append(self._preservation(constraints.data.parts["words"].matrix, synonyms, antonyms))
        return hinges

    def _preservation(self, words: Floats, synonyms: Array, antonyms: Array) -> Hinge:
        """Neighbours within the distance `rho` should end no further apart than they began."""
        named = np.concatenate([synonyms, antonyms])
        rows, code = np.unique(named), np.array([len(words), 1])
        pairs, cosines = [np.empty((0, 2), np.int64)], [np.empty(0, np.float32)]
        for block in blocks(len(rows)):
            found, scores = nearest_rows(words[rows[block]], words[:_NEIGHBOUR_ROWS], _NEIGHBOURS + 1)
            query, place = np.nonzero((scores >= 1 - self.rho) & (found != rows[block, None]))
            pairs.append(np.sort(np.stack([rows[block][query], found[query, place]], axis=1), axis=1))
            cosines.append(scores[query, place])
        near, first = np.unique(np.concatenate(pairs), axis=0, return_index=True)
        free = ~np.isin(near @ code, named @ code)
        return Hinge(near[free], ATTRACT, np.concatenate(cosines)[first][free])


class AttractRepel(_Margins):
    name: ClassVar = "attract-repel"
    attract_margin: float = Field(0.6, ge=0, le=2)
    repel_margin: float = Field(0.0, ge=0, le=2)

    def hinges(self, constraints: Constraints, synonyms: Array, antonyms: Array) -> list[Hinge]:
        repel = Hinge(antonyms, REPEL, self.repel_margin, True)
        return [Hinge(synonyms, ATTRACT, self.attract_margin, True), *[repel] * self.antonym_passes]


class Entailment(Lexical):
    """A step after which a word's length says how general it is."""

    relations: ClassVar[tuple[str, ...]] = ("synonyms", "antonyms", "hypernyms")
    hypernyms: Source = "wordnet"
    depth: int = Field(2, ge=1, le=20)
    unseen: Benchmarks = ()

    @cached_property
    def unseen_words(self) -> set[str]:
        return {ENGLISH.root(word) for pair in read_benchmarks(self.unseen) for word in pair}

    @model_validator(mode="after")
    def _has_hypernyms(self) -> Self:
        if self.hypernyms == "none":
            raise ValueError("it needs hypernyms, from wordnet or a file; without them it is attract-repel")
        return self


class Lear(Entailment, AttractRepel):
    """Hypernym pairs attract too."""

    name: ClassVar = "lear"

    def hinges(self, constraints: Constraints, synonyms: Array, antonyms: Array) -> list[Hinge]:
        hypernyms = constraints.pairs("hypernyms", depth=self.depth, unless=antonyms)
        return [*super().hinges(constraints, synonyms, antonyms), Hinge(hypernyms, ATTRACT, self.attract_margin, True)]

    def apply(self, data: TableData) -> Outcome:
        outcome, hinges = self.fit(Constraints(self, data))
        before, words = data.parts["words"].matrix, outcome.data.parts["words"].matrix
        logs, ranked = entailment_lengths(hinges[-1].pairs, len(words)), np.unique(hinges[-1].pairs)
        if self.post != "none" and len(ranked):
            predict = Affine.fit(unit(before[ranked]), logs[ranked, None], penalty=0.1)
            known, logs = logs[ranked], map_rows(lambda rows: predict(unit(rows)), before)[:, 0]
            logs[ranked] = known
        forms, lemmas = inflected_rows(data, ranked).T
        logs[forms] = logs[lemmas]
        lengths = row_norms(words)
        words *= (lengths.mean() * np.exp(logs) / np.where(lengths > 0, lengths, 1))[:, None]
        return outcome


class Glen(Entailment):
    """Learns a map from the constraints, and sends every row through it."""

    name: ClassVar = "glen"
    synonyms: Source = "wordnet"
    antonyms: AntonymSource = "wordnet"
    post: Literal["none"] = "none"
    maps: int = Field(5, ge=1, le=20)
    anchor: float = Field(0.3, ge=0, le=10)
    epochs: int = Field(3, ge=1, le=1000)
    rate: float = Field(0.001, gt=0, le=1)

    def apply(self, data: TableData) -> Outcome:
        from staticlookup_builder.train.networks import fit_glen

        constraints = Constraints(self, data)
        antonyms = constraints.pairs("antonyms")
        hypernyms = constraints.pairs("hypernyms", depth=self.depth, unless=antonyms)
        if (found := len(hypernyms)) < _FEWEST_FOR_A_NETWORK:
            raise InputError(f"it needs {_FEWEST_FOR_A_NETWORK} pairs with a hypernym to learn from, found {found}")
        synonyms = constraints.pairs("synonyms", unless=antonyms)
        settings = {name: getattr(self, name) for name in ("maps", "anchor", "epochs", "rate", "seed")}
        function, scores = fit_glen(data.parts["words"].matrix, [hypernyms, synonyms, antonyms], **settings)
        return constraints.outcome(data.mapped(function), scores)
