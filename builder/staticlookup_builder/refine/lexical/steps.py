"""The steps: those that pull rows along links, and those that train them to margins."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from staticlookup import InputError
from staticlookup._edit import map_table, with_vectors
from staticlookup._maths.linalg import Array, Floats, blocks, fit_affine, map_rows, row_norms, unit
from staticlookup._search.exact import nearest_rows
from staticlookup._store.data import LEVELS, TableData
from staticlookup._text.normalise import as_root
from staticlookup_builder.refine.lexical.constraints import AntonymSource, Benchmarks, Constraints, Lexical, Source
from staticlookup_builder.refine.lexical.margins import ATTRACT, REPEL, Hinge, entailment_lengths, specialise
from staticlookup_builder.refine.lexical.relations import (
    NARROWER,
    RELATED,
    Hierarchy,
    Kin,
    mention_links,
    read_benchmarks,
)
from staticlookup_builder.refine.propagation import (
    inflected_rows,
    link_matrix,
    linked_rows,
    pull,
    restore_lengths,
    smooth,
)
from staticlookup_builder.refine.step import Outcome, Outline

# Counter-fitting keeps each word near at most so many neighbours, sought among so many of the commonest words.
_NEIGHBOURS = 10
_NEIGHBOUR_ROWS = 30_000
_FEWEST_FOR_A_NETWORK = 20


def _smoothed(step: Lexical, constraints: Constraints, pairs: Array, weight: float) -> Outcome:
    before = constraints.data.parts["words"].matrix
    links = link_matrix(pairs, (len(before), len(before)))
    changed = linked_rows(links)
    return step.outcome(constraints, restore_lengths(smooth(before, links, weight), before, changed), changed)


class Retrofit(Lexical):
    name: ClassVar = "retrofit"
    main: ClassVar = "synonyms"
    relations: ClassVar = ("synonyms",)
    synonyms: Source = "wordnet"
    weight: float = Field(1.0, gt=0, le=10)

    def apply(self, data: TableData) -> Outcome:
        constraints = Constraints(self, data)
        pairs = constraints.pairs("synonyms")
        return _smoothed(self, constraints, np.concatenate([pairs, pairs[:, ::-1]]), self.weight)


class Hypernyms(Lexical):
    name: ClassVar = "hypernyms"
    main: ClassVar = "weight"
    relations: ClassVar = ("hypernyms",)
    hypernyms: Source = "wordnet"
    weight: float = Field(0.4, gt=0, le=10)
    word_weight: float | None = Field(None, ge=0, le=10)
    senses: int = Field(5, ge=1)

    @property
    def for_words(self) -> float:
        return self.weight if self.word_weight is None else self.word_weight

    def check(self, table: Outline) -> int:
        if self.uses_wordnet:
            self.check_synset_names(table)
        return super().check(table)

    def apply(self, data: TableData) -> Outcome:
        constraints = Constraints(self, data)
        if not self.uses_wordnet:
            return _smoothed(self, constraints, constraints.pairs("hypernyms"), self.for_words)
        hierarchy = Hierarchy(data, constraints.wordnet, constraints.left_out, self.weight)
        constraints.count("hypernyms", hierarchy.links_used)
        links = {name: hierarchy.links(name) for name in LEVELS.values() if name in data.parts}
        weights = dict.fromkeys(links, self.weight) | {"words": self.for_words}
        pulled = {name: pull(data.parts[name].matrix, links[name], hierarchy.vectors, weights[name]) for name in links}
        outcome = self.outcome(constraints, pulled.pop("words"), linked_rows(links["words"]))
        return replace(outcome, data=with_vectors(outcome.data, **pulled))


class Relatives(Lexical):
    """Each word adds a share of its own synsets' rows, of those that WordNet relates to them, and of its mentions."""

    name: ClassVar = "relatives"
    main: ClassVar = "weight"
    relations: ClassVar = ()
    weight: float = Field(0.7, ge=0, le=10)
    own: float = Field(0.5, ge=0, le=10)
    narrower: float = Field(0.4, ge=0, le=10)
    mentions: float = Field(0.0, ge=0, le=10)
    senses: int = Field(5, ge=1)

    @property
    def sources(self) -> dict[str, str | Path]:
        return {"relatives": "wordnet"}

    def check(self, table: Outline) -> int:
        table.require("synsets")
        self.check_synset_names(table)
        return super().check(table)

    def apply(self, data: TableData) -> Outcome:
        constraints, synsets = Constraints(self, data), data.parts["synsets"]
        kin = Kin(synsets.keys, constraints.wordnet, constraints.left_out)
        related = self.weight * kin.links(RELATED) + self.narrower * kin.links(NARROWER)
        constraints.count("relatives", related.nnz)
        own = constraints.wordnet.synset_shares(synsets.keys, len(data.parts["words"].keys))
        links = self.own * own + own @ related
        if self.mentions:
            shares = constraints.wordnet.synset_shares(synsets.keys, own.shape[0], every_sense=True)
            mentions = mention_links(data, constraints.wordnet.wordnet, shares, constraints.left_out)
            links += self.mentions * mentions
            constraints.count("mentions", mentions.nnz)
        words = pull(data.parts["words"].matrix, links, map_rows(unit, synsets.matrix), 1)
        return self.outcome(constraints, words, linked_rows(links))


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

    def fit(self, constraints: Constraints) -> tuple[Outcome, list[Hinge]]:
        antonyms = constraints.pairs("antonyms")
        hinges = self.hinges(constraints, constraints.pairs("synonyms", unless=antonyms), antonyms)
        before = constraints.data.parts["words"].matrix
        words = specialise(before, hinges, anchor=self.anchor, epochs=self.epochs, rate=self.rate, seed=self.seed)
        changed = np.unique(np.concatenate([hinge.pairs for hinge in hinges]))
        return self.outcome(constraints, restore_lengths(words, before, changed), changed), hinges

    def apply(self, data: TableData) -> Outcome:
        return self.fit(Constraints(self, data))[0]


class CounterFit(_Margins):
    name: ClassVar = "counter-fit"
    delta: float = Field(1.0, gt=0, le=2)
    gamma: float = Field(0.0, ge=0, lt=2)
    rho: float = Field(0.2, ge=0, le=1)

    def hinges(self, constraints: Constraints, synonyms: Array, antonyms: Array) -> list[Hinge]:
        hinges = [
            Hinge(synonyms, ATTRACT, 1 - self.gamma),
            *[Hinge(antonyms, REPEL, 1 - self.delta)] * self.antonym_passes,
        ]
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
        return {as_root(word) for pair in read_benchmarks(self.unseen) for word in pair}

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
            predict = fit_affine(unit(before[ranked]), logs[ranked, None], penalty=0.1)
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
        from staticlookup_builder.refine.lexical.glen import Training, fit_glen

        constraints = Constraints(self, data)
        antonyms = constraints.pairs("antonyms")
        hypernyms = constraints.pairs("hypernyms", depth=self.depth, unless=antonyms)
        if len(hypernyms) < _FEWEST_FOR_A_NETWORK:
            raise InputError(
                f"it needs {_FEWEST_FOR_A_NETWORK} pairs with a hypernym to learn from, found {len(hypernyms)}"
            )
        training = Training(self.maps, self.anchor, self.epochs, self.rate, self.seed)
        synonyms = constraints.pairs("synonyms", unless=antonyms)
        function, scores = fit_glen(data.parts["words"].matrix, hypernyms, synonyms, antonyms, training)
        return Outcome(
            map_table(data, function), False, self.knowledge, constraints.account() | scores, constraints.notes
        )
