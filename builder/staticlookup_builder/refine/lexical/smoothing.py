"""Steps that pull rows along links: to their synonyms, to their hypernyms, or to related synsets."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from staticlookup._lookup.lexicon import Lexicon
from staticlookup._maths.linalg import Array, Floats, blocks, map_rows, unit
from staticlookup._store.data import LEVELS, TableData
from staticlookup_builder.lexicon.wordnet import WordNet
from staticlookup_builder.refine.lexical.constraints import Constraints, Lexical, Source, link_matrix, pointers
from staticlookup_builder.refine.propagation import lemmas_by_form, restore_lengths
from staticlookup_builder.refine.step import NEWER, Outcome
from staticlookup_builder.train.optimise import pair_array

# A run of capitalised words is one name: 'New York' is no mention of York.
_NAME_OR_WORD = re.compile(r"[A-Z]\w*(?: [A-Z]\w*)*|\w+")
# WordNet's pointers: derivation, pertainym, similar to, verb group, entailment, cause, also see, attribute.
_RELATED = frozenset("+\\&$*>^=")
_NARROWER = frozenset("~")

_ROUNDS = 10
_HALF_WEIGHT_MENTIONS = 5


def linked_rows(links: csr_array) -> Array:
    return np.flatnonzero(np.diff(links.indptr))


def smooth(vectors: Floats, links: csr_array, weight: float) -> Floats:
    """Solve q = (unit row + weight * mean of the linked q) / (1 + weight) by sweeps (Faruqui et al. 2015)."""
    smoothed = map_rows(unit, vectors)
    rows = linked_rows(links)
    for _ in range(_ROUNDS):
        for block in blocks(len(rows)):
            chosen = rows[block]
            smoothed[chosen] = (unit(vectors[chosen]) + weight * (links[chosen] @ smoothed)) / (1 + weight)
    return smoothed


def pull(vectors: Floats, links: csr_array, towards: Floats, weight: float) -> Floats:
    """Add to each row's direction `weight` of the mean of its links among `towards`. Lengths are kept."""
    pulled = np.empty_like(vectors)
    for block in blocks(len(vectors)):
        pulled[block] = unit(vectors[block]) + weight * (links[block] @ towards)
    return restore_lengths(pulled, vectors, linked_rows(links))


def _smoothed(constraints: Constraints, pairs: Array, weight: float) -> Outcome:
    before = constraints.data.parts["words"].matrix
    links = link_matrix(pairs, (len(before), len(before)))
    changed = linked_rows(links)
    return constraints.moved(restore_lengths(smooth(before, links, weight), before, changed), changed)


class Retrofit(Lexical):
    name: ClassVar = "retrofit"
    main: ClassVar = "synonyms"
    relations: ClassVar = ("synonyms",)
    synonyms: Source = "wordnet"
    weight: float = Field(1.0, gt=0, le=10)

    def apply(self, data: TableData) -> Outcome:
        constraints = Constraints(self, data)
        pairs = constraints.pairs("synonyms")
        return _smoothed(constraints, np.concatenate([pairs, pairs[:, ::-1]]), self.weight)


class Hypernyms(Lexical):
    name: ClassVar = "hypernyms"
    main: ClassVar = "weight"
    relations: ClassVar = ("hypernyms",)
    names_synsets: ClassVar = True
    hypernyms: Source = "wordnet"
    weight: float = Field(0.4, gt=0, le=10)
    word_weight: float | None = Field(None, ge=0, le=10)
    senses: int = Field(5, ge=1)

    def apply(self, data: TableData) -> Outcome:
        constraints = Constraints(self, data)
        for_words = self.weight if self.word_weight is None else self.word_weight
        if not self.uses_wordnet:
            return _smoothed(constraints, constraints.pairs("hypernyms"), for_words)
        hierarchy = _Hierarchy(constraints, self.weight)
        links = {name: hierarchy.links(name) for name in LEVELS.values() if name in data.parts}
        weights = dict.fromkeys(links, self.weight) | {"words": for_words}
        pulled = {name: pull(data.parts[name].matrix, links[name], hierarchy.vectors, weights[name]) for name in links}
        outcome = constraints.moved(pulled.pop("words"), linked_rows(links["words"]))
        return replace(outcome, data=outcome.data.with_vectors(**pulled))


class Relatives(Lexical):
    """Each word adds a share of its own synsets' rows, of those that WordNet relates to them, and of its mentions."""

    name: ClassVar = "relatives"
    main: ClassVar = "weight"
    needs: ClassVar = {"synsets": 1, "words": 3}
    relations: ClassVar = ()
    names_synsets: ClassVar = True
    weight: float = Field(0.7, ge=0, le=10)
    own: float = Field(0.5, ge=0, le=10)
    narrower: float = Field(0.4, ge=0, le=10)
    mentions: float = Field(0.0, ge=0, le=10)
    fit: float = Field(0.0, ge=0, le=20)
    senses: int = Field(5, ge=1)

    @property
    def sources(self) -> dict[str, str | Path]:
        return {"relatives": "wordnet"}

    def apply(self, data: TableData) -> Outcome:
        constraints, synsets = Constraints(self, data), data.parts["synsets"]
        links_by = partial(_pointer_links, constraints, synsets.keys)
        related = self.weight * links_by(_RELATED) + self.narrower * links_by(_NARROWER)
        constraints.count("relatives", related.nnz)
        own = constraints.relations.synset_shares(synsets.keys, len(data.parts["words"].keys))
        links, directions = self.own * own + own @ related, map_rows(unit, synsets.matrix)
        if (newer := data.parts["words"].numbers.get(NEWER)) is not None:
            links = csr_array(links * (1 - newer[:, None] / np.float32(100)))  # WordNet relates the older senses
        if self.mentions:
            mentions = _mention_links(constraints, directions, self.fit)
            links += self.mentions * mentions
            constraints.count("mentions", mentions.nnz)
        words = pull(data.parts["words"].matrix, links, directions, 1)
        return constraints.moved(words, linked_rows(links))


def _pointer_links(constraints: Constraints, names: Sequence[str], symbols: frozenset[str]) -> csr_array:
    """Links each of the synsets to the mean of those among them that it points to."""
    wordnet, rows = constraints.relations.wordnet, {name: row for row, name in enumerate(names)}
    edges = constraints.left_out.allowed(pointers(wordnet, symbols, rows), wordnet)
    return link_matrix(pair_array((rows[name], rows[other]) for name, other in edges), (len(names), len(names)))


class _Hierarchy:
    """`vectors` has a row for each synset that is a hypernym, itself smoothed towards its own hypernyms."""

    def __init__(self, constraints: Constraints, weight: float) -> None:
        self._data, self._relations = constraints.data, constraints.relations
        wordnet = self._relations.wordnet
        edges = [(name, parent) for name, synset in wordnet.synsets.items() for parent in synset.hypernyms]
        kept = constraints.left_out.allowed(edges, wordnet)
        constraints.count("hypernyms", len(kept))
        self._nodes = {parent: i for i, parent in enumerate(dict.fromkeys(parent for _, parent in kept))}
        self._synsets = {name: i for i, name in enumerate(wordnet.synsets)}
        pairs = pair_array((self._synsets[name], self._nodes[parent]) for name, parent in kept)
        # The last row, which has no links, serves the keys that are not WordNet's.
        self._parents = link_matrix(pairs, (len(self._synsets) + 1, len(self._nodes)))
        self.vectors = smooth(self._own_vectors(), self._of_synsets(list(self._nodes)), weight)

    def links(self, part: str) -> csr_array:
        """Links each row of a part to its hypernyms among `vectors`."""
        rows = self._data.parts[part]
        if part != "words":
            return self._of_synsets(list(rows.texts.get("synset", rows.keys)))
        return self._relations.synset_shares(list(self._synsets), len(rows.keys)) @ self._parents[:-1]

    def _of_synsets(self, names: list[str]) -> csr_array:
        return self._parents[np.array([self._synsets.get(name, len(self._synsets)) for name in names], np.int64)]

    def _own_vectors(self) -> Floats:
        """The table's row for each synset; failing that, the mean direction of its lemmas, or zero."""
        words = self._data.parts["words"].matrix
        vectors = np.zeros((len(self._nodes), words.shape[1]), np.float32)
        for name, node in self._nodes.items():
            vectors[node] = unit(words[self._relations.rows(name)]).sum(axis=0)
        if synsets := self._data.parts.get("synsets"):
            for row, name in enumerate(synsets.keys):
                if name in self._nodes:
                    vectors[self._nodes[name]] = synsets.matrix[row]
        return vectors


def _mention_links(constraints: Constraints, directions: Floats, fit: float) -> csr_array:
    """Links each word to the mean of the synsets that mention it. A word counts only as far as it is no verb, since
    verbs turn up in definitions of anything. With `fit`, those nearer its row count for more."""
    data, wordnet, left_out = constraints.data, constraints.relations.wordnet, constraints.left_out
    keys, names = data.parts["words"].keys, data.parts["synsets"].keys
    own = constraints.relations.synset_shares(names, len(keys), every_sense=True)
    weights = own @ np.array([name.split(".")[-2:-1] != ["v"] for name in names], np.float32)
    found = _mentions(data, wordnet, weights > 0)
    held = [left_out.removes([keys[row]], wordnet.lemmas_of(names[synset])) for row, synset in found if left_out]
    rows, synsets = np.delete(pair_array(found), np.flatnonzero(held), axis=0).T
    words, counts = data.parts["words"].matrix, np.bincount(rows, minlength=len(keys))
    cosines = (np.vecdot(unit(words[rows[block]]), directions[synsets[block]]) for block in blocks(len(rows)))
    odds = np.exp(fit * np.concatenate([[], *cosines]))
    shares = (weights * counts / (counts + _HALF_WEIGHT_MENTIONS))[rows] * odds / np.bincount(rows, odds)[rows]
    return csr_array((shares.astype(np.float32), (rows, synsets)), own.shape)


def _mentions(data: TableData, wordnet: WordNet, wanted: Array) -> list[tuple[int, int]]:
    find, lemmas = Lexicon(data.parts["words"].keys).find, lemmas_by_form(data)

    @cache
    def rows_of(term: str) -> list[int]:
        return [row for row in map(find, (term, *lemmas(term))) if row is not None and wanted[row]]

    return [
        (row, number)
        for number, name in enumerate(data.parts["synsets"].keys)
        if name in wordnet.synsets
        for row in {row for term in _NAME_OR_WORD.findall(wordnet.synsets[name].definition) for row in rows_of(term)}
    ]
