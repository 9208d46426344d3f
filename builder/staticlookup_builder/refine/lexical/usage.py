"""How much each sense is used, by the evidence of another table, and word rows that lean to that use.

A static vector is close to a sum of its senses' vectors, each weighted by its frequency (Arora et al. 2018). A word's
evidence is the mean of this table's rows for its neighbours in the other one, which needs no map between the two.
"""

from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from staticlookup import load
from staticlookup._lookup.lexicon import Lexicon
from staticlookup._maths.linalg import Array, Floats, blocks, map_rows, row_norms, unit
from staticlookup._search.exact import nearest_rows
from staticlookup._store.data import Part, TableData
from staticlookup._table import stored_of
from staticlookup._text.tokens import has_word
from staticlookup_builder.lexicon.added_senses import with_added_senses
from staticlookup_builder.lexicon.inflect import FUNCTION_WORDS
from staticlookup_builder.lexicon.vocabulary import Morphology, look_alike
from staticlookup_builder.lexicon.wordnet import Sense, WordNet
from staticlookup_builder.refine.lexical.constraints import WithWordNet
from staticlookup_builder.refine.propagation import restore_lengths
from staticlookup_builder.refine.step import NEWER, Outcome, found_rows, without_contexts
from staticlookup_builder.refine.two_tables import OtherVectors, WithOtherTable, disagreement

# All were chosen on MEN, SimVerb, Rare Words and the dev half of benchmarks/everyday_terms.tsv.
_SEARCHED, _NEIGHBOURS = 20, 10
_SHARPNESS = 10  # turns cosines into log odds
_TAG_WEIGHT, _INFLECTED, _OTHER_CASE = 0.2, -1, -0.3
_NO_SENSE = 0.3  # the cosine that stands for a use which no sense describes
_AGREEMENT, _COHERENCE = 0.85, 0.6
_OTHER_CASE_FLOOR = 0.8
_SPELLING_SHARE, _SPELLING_PULL = 0.5, 4
# The tag counts at which a word moves half as far: WordNet knows a much-tagged word well.
_HALF_FLOOR, _HALF_PULL, _HALF_SHIFT = 5, 10, 20


class _Readings(NamedTuple):
    """Each sense that each word can have, word by word."""

    words: Array
    synsets: Array
    senses: list[Sense]
    size: int  # the number of words

    @classmethod
    def of(cls, data: TableData, wordnet: WordNet) -> "_Readings":
        keys, morphology = data.parts["words"].keys, Morphology(wordnet)
        place = {name: row for row, name in enumerate(data.parts["synsets"].keys)}
        found = [
            (row, sense)
            for row, key in enumerate(keys)
            if key.lower() not in FUNCTION_WORDS or (key.isupper() and len(key) > 1)
            for sense in dict.fromkeys(morphology.readings(key))
            if sense.synset in place
        ]
        words, synsets = np.array([(row, place[sense.synset]) for row, sense in found], np.int64).reshape(-1, 2).T
        return cls(words, synsets, [sense for _, sense in found], len(keys))

    def cosines(self, words: Floats, synsets: Floats) -> Array:
        parts = (np.vecdot(words[self.words[each]], synsets[self.synsets[each]]) for each in blocks(len(self.words)))
        return np.concatenate([[], *parts])

    def total(self, values: Array) -> Array:
        """Sums them for each word."""
        return np.bincount(self.words, values, self.size)

    def shares(self, log_odds: Array, rest: float = 0) -> Array:
        return np.asarray(np.exp(log_odds) / (self.total(np.exp(log_odds))[self.words] + rest))


class Usage(WithOtherTable, WithWordNet):
    """Each word moves from the senses that its row holds to those that its evidence shows, and towards that."""

    name: ClassVar = "usage"
    needs: ClassVar = {"words": 3, "senses": 1, "synsets": 1}
    names_synsets: ClassVar = True
    weight: float = Field(1.2, ge=0, le=10)
    pull: float = Field(0.8, ge=0, le=10)
    floor: float = Field(0.55, ge=0, le=1)

    def apply(self, data: TableData) -> Outcome:
        words, other = data.parts["words"], OtherVectors(stored_of(load(self.other)), 0.5)
        rows, synsets = map_rows(unit, words.matrix), map_rows(unit, data.parts["synsets"].matrix)
        readings = _Readings.of(data, with_added_senses(self.wordnet(), data))
        is_added, is_listed = _is_added(data)[readings.synsets], _is_listed(data)[readings.synsets]
        defined = _follow_definitions(rows, words, synsets, readings, is_added, is_listed)
        owner, links = readings.words, _neighbour_links(words, other)
        evidence, mass = links @ rows, links.sum(axis=1)
        trust, coherence = mass / (mass + 1), row_norms(evidence) / mass.clip(1e-9)
        evidence = map_rows(unit, evidence)

        pairs = [(words.keys[row], sense.lemma) for row, sense in zip(owner.tolist(), readings.senses, strict=True)]
        is_own = np.array([key.lower() == lemma.lower() for key, lemma in pairs], bool)
        is_same_case = np.array([key.islower() == lemma.islower() for key, lemma in pairs], bool)
        tags = np.array([sense.tag_count for sense in readings.senses])
        tagged = readings.total(tags * is_same_case)
        bias = _TAG_WEIGHT * np.log1p(tags) + _INFLECTED * ~is_own + _OTHER_CASE * ~is_same_case
        held, shown = readings.cosines(rows, synsets), readings.cosines(evidence, synsets)
        before = readings.shares(_SHARPNESS * held + bias, np.exp(_SHARPNESS * _NO_SENSE))
        after = readings.shares(_SHARPNESS * (held + trust[owner] * (shown - held)) + bias)
        after *= readings.total(before)[owner]
        floors = self.floor * _floors(words, readings, pairs, tagged, is_added, is_listed)
        floors /= 1 + tagged[owner] / _HALF_FLOOR
        after = after * (1 - readings.total(floors))[owner] + floors

        shift = self.weight * (after - before) / (1 + tagged[owner] / _HALF_SHIFT)
        shifts = csr_array((shift.astype(np.float32), (owner, readings.synsets)), (len(rows), len(synsets)))
        kept = 1 - readings.total(shift)
        pull = self.pull * trust * (coherence / _COHERENCE) ** 2 / (1 + tagged / _HALF_PULL)
        # The other table may be older than the senses that have a floor, and then it does not show them.
        pull *= 1 - readings.total(floors * disagreement(shown)) / (self.floor or 1)
        pull *= 1 + _SPELLING_PULL * without_contexts(words) * (readings.total(np.ones(len(owner))) == 0)
        for block in blocks(len(rows)):
            moved = unit(kept[block, None] * rows[block] + shifts[block] @ synsets)
            lacking = (1 - np.vecdot(moved, evidence[block]) / _AGREEMENT).clip(0, 1)
            rows[block] = moved + (pull[block] * lacking)[:, None] * evidence[block]
        changed = np.flatnonzero((mass > 0) | (readings.total(np.abs(shift)) > 0) | defined)
        newer = {NEWER: np.rint(100 * readings.total(after * (floors > 0))).astype(np.uint8)}
        words = replace(words, vectors=restore_lengths(rows, words.matrix, changed), numbers=words.numbers | newer)
        senses = _with_shares(data.parts["senses"], readings, pairs, after * is_own)
        leaning = replace(data, parts=data.parts | {"words": words, "senses": senses})
        findings = {"words_with_evidence": int(np.count_nonzero(mass))}
        return Outcome(leaning, False, {"joined-vectors", *other.supervision}, findings)


def _is_added(data: TableData) -> Array:
    synsets = data.parts["synsets"]
    return np.array(list(map(bool, synsets.texts.get("source", [""] * len(synsets.keys)))), bool)


def _is_listed(data: TableData) -> Array:
    synsets = data.parts["synsets"]
    return np.asarray(synsets.numbers.get("listed", np.zeros(len(synsets.keys))) != 0)


def _follow_definitions(
    rows: Floats, words: Part, synsets: Floats, readings: _Readings, is_added: Array, is_listed: Array
) -> Array:
    """In place, gives each word that has only added senses their mean, and tells which those are.

    The teacher read the word with its definition, so `copay` would still be near `Copacabana`. Part of its old row is
    taken away, or of a phrase's words, unless contexts gave that row a meaning.
    """
    is_new = (readings.total(is_added) > 0) & (readings.total(~is_added) == 0)
    counted = is_new[readings.words] & (is_listed | (readings.total(is_listed) == 0)[readings.words])
    senses = csr_array((counted.astype(np.float32), (readings.words, readings.synsets)), (len(rows), len(synsets)))
    new, find = np.flatnonzero(is_new), Lexicon(words.keys).find
    parts = (found_rows(find, words.keys[row].split()) for row in new.tolist())
    spellings = np.array([rows[own[own >= 0]].sum(axis=0) for own in parts]).reshape(len(new), rows.shape[1])
    blind = without_contexts(words)[new, None]
    rows[new] = unit(unit(senses[new] @ synsets) + (1 - blind) * rows[new] - _SPELLING_SHARE * blind * unit(spellings))
    return np.asarray(is_new)


def _neighbour_links(words: Part, other: OtherVectors) -> csr_array:
    """Links each word to its nearest searchable ones in the other table, but not to those that are spelt like it.

    An emoji has no links, since it is used like other emoji whatever it shows.
    """
    keys, theirs = words.keys, found_rows(other.find, words.keys)
    is_exact = np.array([row >= 0 and other.keys[row] == key for row, key in zip(theirs.tolist(), keys, strict=True)])
    is_found = is_exact | ((theirs >= 0) & [key.islower() for key in keys])
    asked = np.flatnonzero(is_found & list(map(has_word, keys)))
    pool = np.flatnonzero(is_exact & (words.numbers.get("minor", 0) == 0))
    directions = other.directions[theirs[asked]], other.directions[theirs[pool]]
    nearest, cosines = nearest_rows(*directions, min(_SEARCHED, len(pool)))
    links = []
    for row, near, own in zip(asked.tolist(), pool[nearest].tolist(), cosines.clip(0).tolist(), strict=True):
        unlike = [(row, i, score**2) for i, score in zip(near, own, strict=True) if not look_alike(keys[row], keys[i])]
        links += unlike[:_NEIGHBOURS]
    rows, columns, weights = np.array(links).reshape(-1, 3).T
    return csr_array((weights.astype(np.float32), (rows.astype(int), columns.astype(int))), (len(keys), len(keys)))


def _floors(
    words: Part, readings: _Readings, pairs: list[tuple[str, str]], tagged: Array, is_added: Array, is_listed: Array
) -> Array:
    """An added sense is in use, whatever older vectors say, if it is listed, if WordNet lacks its word, or if that is
    an abbreviation which was never tagged. A word's floors add up to 1 at most."""
    keys = set(words.keys)
    is_exact = np.array([key == lemma for key, lemma in pairs], bool)
    is_abbreviation = np.array([key.isupper() for key, _ in pairs], bool) & (tagged == 0)[readings.words]
    is_new = is_abbreviation | (readings.total(~is_added) == 0)[readings.words]
    is_used = is_listed | (is_added & is_exact & is_new)
    has_own_key = np.array([lemma in keys for _, lemma in pairs], bool)
    floors = is_used * np.where(has_own_key & ~is_exact, _OTHER_CASE_FLOOR, 1)
    return np.asarray(floors / readings.total(is_used).clip(1)[readings.words])


def _with_shares(senses: Part, readings: _Readings, pairs: list[tuple[str, str]], shares: Array) -> Part:
    """A sense's share is its part in the word that is written as its lemma is, or failing that in another case."""
    shares = shares / readings.total(shares).clip(1e-9)[readings.words]
    found: dict[str, float] = {}
    for sense, (key, lemma), share in zip(readings.senses, pairs, shares.tolist(), strict=True):
        if key == lemma or (share and sense.key not in found):
            found[sense.key] = share
    column = np.rint(255 * np.array([found.get(key, 0) for key in senses.keys])).astype(np.uint8)
    return replace(senses, numbers=senses.numbers | {"share": column})
