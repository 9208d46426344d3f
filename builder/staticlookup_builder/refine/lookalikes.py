"""Parts the neighbours that only their spelling brings together, such as `python` and `pygmy`."""

from collections import defaultdict
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from staticlookup import load
from staticlookup._maths.linalg import Array, fit_spectrum, map_rows, spread_sample, unit
from staticlookup._search.exact import nearest_rows
from staticlookup._store.data import TableData
from staticlookup._table import stored_of
from staticlookup_builder.lexicon.vocabulary import look_alike
from staticlookup_builder.refine.propagation import lemmas_by_form, restore_lengths
from staticlookup_builder.refine.step import Outcome, found_rows
from staticlookup_builder.refine.two_tables import OtherVectors, WithOtherTable

_NEIGHBOURS = 16
_SEARCHED_DIMENSIONS, _FITTED_ROWS = 256, 20_000
_SAME_START = 2
# Under these cosines in the other table, two words are not used alike, and not defined alike.
_USED_ALIKE, _DEFINED_ALIKE = 0.2, 0.35
_GLOSSES = 3


class Lookalikes(WithOtherTable):
    """The rarer word of each such pair loses a `share` of the other. The other table must know nothing of spelling."""

    name: ClassVar = "lookalikes"
    share: float = Field(0.5, gt=0, le=1)

    def apply(self, data: TableData) -> Outcome:
        words, other = data.parts["words"], OtherVectors(stored_of(load(self.other)), 0.5)
        theirs = found_rows(other.find, words.keys)
        pairs = _spelt_alike(data, theirs >= 0)
        pairs = pairs[np.vecdot(*other.directions[theirs[pairs.T]]) < _USED_ALIKE]
        glosses = _glosses(data)
        used = other.directions[theirs[pairs.T]]
        defined = [other.of_texts([glosses(words.keys[row].lower()) for row in side]) for side in pairs.T.tolist()]
        sides = (defined[0], defined[1]), (defined[0], used[1]), (used[0], defined[1])
        common, rare = pairs[np.max([np.vecdot(*each) for each in sides], axis=0) < _DEFINED_ALIKE].T

        rows = map_rows(unit, words.matrix)
        cosines = np.vecdot(rows[rare], rows[common]).clip(0)
        weights = self.share * cosines / np.bincount(rare)[rare] ** 0.75  # a word's lookalikes often overlap
        links, changed = csr_array((weights.astype(np.float32), (rare, common)), (len(rows),) * 2), np.unique(rare)
        rows[changed] -= links[changed] @ rows
        parted = data.with_vectors(words=restore_lengths(rows, words.matrix, changed))
        return Outcome(parted, False, {"joined-vectors", *other.supervision}, {"pairs": len(rare)})


def _spelt_alike(data: TableData, is_known: Array) -> Array:
    """Gives the searchable neighbours that look alike and have no lemma in common, the commoner first."""
    words, lemmas = data.parts["words"], lemmas_by_form(data)
    keys = [key.lower() for key in words.keys]
    pool = np.flatnonzero(is_known & (words.numbers.get("minor", 0) == 0) & [key.isalpha() for key in keys])
    rows = words.matrix[pool]
    if rows.shape[1] > _SEARCHED_DIMENSIONS:
        rows = fit_spectrum(rows[spread_sample(len(rows), _FITTED_ROWS)], dimensions=_SEARCHED_DIMENSIONS)(rows)
    nearest = pool[nearest_rows(rows, rows, min(_NEIGHBOURS, len(pool)))[0]].tolist()
    pairs = {
        (min(row, near), max(row, near))
        for row, own in zip(pool.tolist(), nearest, strict=True)
        for near in own
        if look_alike(keys[row], keys[near], _SAME_START)
        and {keys[row], *lemmas(keys[row])}.isdisjoint([keys[near], *lemmas(keys[near])])
    }
    return np.array(sorted(pairs), np.int64).reshape(-1, 2)


def _glosses(data: TableData) -> Callable[[str], str]:
    """Gives the first definitions of a word in lower case and of its lemmas, as one text."""
    senses, synsets, lemmas = data.parts.get("senses"), data.parts.get("synsets"), lemmas_by_form(data)
    found: dict[str, list[str]] = defaultdict(list)
    if senses and synsets and "synset" in senses.texts:
        gloss = dict(zip(synsets.keys, synsets.texts.get("gloss", ()), strict=False))
        for key, name in zip(senses.keys, senses.texts["synset"], strict=True):
            found[key.partition("%")[0]].append(gloss.get(name, ""))
    return lambda word: " ".join(text for each in (word, *lemmas(word)) for text in found[each][:_GLOSSES])
