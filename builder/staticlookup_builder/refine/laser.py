"""LASeR (Bihani and Rayz 2021): the top components go, and then vectors of one meaning are drawn together."""

from collections import defaultdict
from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from staticlookup import InputError
from staticlookup._edit import map_table, with_vectors
from staticlookup._lookup.lexicon import lemmas_by_form
from staticlookup._maths.linalg import Array, Floats, blocks, fit_spectrum, unit
from staticlookup._store.data import TableData
from staticlookup._text.normalise import spaced
from staticlookup_builder.refine.step import Outcome, Outline, Step
from staticlookup_builder.runtime.ragged import Ragged


def retrofit_groups(vectors: Array, groups: Array, weight: float) -> Floats:
    """Solve q = (v + weight * mean of the q of the rest of its group) / (1 + weight). Group -1 is none.

    That keeps each group's mean and shrinks the rest, so it takes no sweeps.
    """
    result, members = np.array(vectors, np.float32), np.flatnonzero(groups >= 0)
    _, group, sizes = np.unique(groups[members], return_inverse=True, return_counts=True)
    shares = (1 / sizes[group]).astype(np.float32)
    means = csr_array((shares, (group, members)), (len(sizes), len(result))) @ result
    kept = (sizes - 1) / np.maximum(sizes - 1 + weight * sizes, 1)
    for block in blocks(len(members)):
        rows, centres = members[block], means[group[block]]
        result[rows] = centres + kept[group[block], None] * (result[rows] - centres)
    return result


def nearest_senses(data: TableData) -> Array:
    """For each kept context, the row of the nearest sense that its word can have; -1 if it has none."""
    words, senses, kept = data.parts["words"].keys, data.parts["senses"], data.extras["contexts"]
    rows_of, lemmas_of = defaultdict(list), lemmas_by_form(data)
    for row, key in enumerate(senses.keys):
        rows_of[spaced(key.rpartition("%")[0])].append(row)
    bounds, occurrences = Ragged.grouped(kept["words"], np.arange(len(kept["words"])), len(words))
    nearest = np.full(len(occurrences), -1)
    for number in np.flatnonzero(np.diff(bounds)).tolist():
        lemmas = map(spaced, [words[number], *lemmas_of(words[number].lower())])
        if rows := [row for lemma in lemmas for row in rows_of.get(lemma, ())]:
            own = occurrences[bounds[number] : bounds[number + 1]]
            nearest[own] = np.array(rows)[(unit(kept["vectors"][own]) @ unit(senses.matrix[rows]).T).argmax(axis=1)]
    return nearest


class Laser(Step):
    """The vectors of one meaning are the kept contexts of a sense, and the senses of a synset."""

    name: ClassVar = "laser"
    main: ClassVar = "components"
    components: int = Field(1, ge=0)
    weight: float = Field(1.0, ge=0, le=100)

    def check(self, table: Outline) -> int:
        table.require("words", self.components + 2)
        if self.components >= table.width:
            raise InputError(f"cannot remove {self.components} of {table.width} dimensions")
        return table.width

    def apply(self, data: TableData) -> Outcome:
        words = data.parts["words"].matrix
        kept = data.extras.get("contexts", {}).get("vectors", words[:0])
        data = map_table(data, fit_spectrum(kept if len(kept) >= len(words) else words, drop=self.components))
        findings, knowledge = {}, set()
        if (senses := data.parts.get("senses")) and len(kept):
            groups, contexts = nearest_senses(data), data.extras["contexts"]
            vectors = retrofit_groups(contexts["vectors"], groups, self.weight).astype(contexts["vectors"].dtype)
            data = replace(data, extras=data.extras | {"contexts": contexts | {"vectors": vectors}})
            findings["contexts_with_a_sense"] = int((groups >= 0).sum())
        if senses and "synset" in senses.texts:
            numbers = {name: number for number, name in enumerate(dict.fromkeys(senses.texts["synset"])) if name}
            groups = np.array([numbers.get(name, -1) for name in senses.texts["synset"]], np.int64)
            data = with_vectors(data, senses=retrofit_groups(senses.matrix, groups, self.weight))
            findings["synsets"], knowledge = len(numbers), {"wordnet-relations"}
        notes = (
            []
            if findings
            else ["it only removed components: the table has no WordNet senses, nor senses and kept contexts"]
        )
        return Outcome(data, not findings, knowledge, findings, notes)
