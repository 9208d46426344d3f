"""Steps that pull rows along links: to their synonyms, to their hypernyms, or to related synsets."""

from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

from staticlookup._maths.linalg import Array, map_rows, unit
from staticlookup._store.data import LEVELS, TableData
from staticlookup_builder.refine.lexical.constraints import Constraints, Lexical, Source
from staticlookup_builder.refine.lexical.relations import (
    NARROWER,
    RELATED,
    Hierarchy,
    Kin,
    mention_links,
)
from staticlookup_builder.refine.propagation import (
    link_matrix,
    linked_rows,
    pull,
    restore_lengths,
    smooth,
)
from staticlookup_builder.refine.step import Outcome, Outline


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
        return replace(outcome, data=outcome.data.with_vectors(**pulled))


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
