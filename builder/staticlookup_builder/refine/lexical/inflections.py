"""Steadies the rows of inflections, and sets each kind apart from its lemmas in one direction."""

from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from staticlookup._maths.linalg import Array, blocks, map_rows, unit
from staticlookup._store.data import TableData
from staticlookup_builder.refine.lexical.constraints import link_matrix
from staticlookup_builder.refine.propagation import analyses_by_form, restore_lengths
from staticlookup_builder.refine.step import Outcome, Step, without_contexts

# A part of speech and an ending: plurals, three forms of verbs, superlatives and comparatives. The first to fit counts.
_KINDS = (("n", ""), ("v", "ing"), ("v", "s"), ("v", ""), ("ar", "st"), ("ar", ""))
# Between these cosines with its lemma, a form that has senses of its own goes from another word to an inflection.
_ANOTHER_WORD, _INFLECTION = 0.4, 0.7


class Inflections(Step):
    """A word that is only an inflection adds its lemma's row, the more the fewer contexts it has. Every inflection
    adds a `mark`, the mean direction from a lemma to a form of its kind, since glosses and relations know no tense."""

    name: ClassVar = "inflections"
    main: ClassVar = "weight"
    needs: ClassVar = {"words": 1, "senses": 1, "forms": 1}
    weight: float = Field(0.5, ge=0, le=10)
    mark: float = Field(0.4, ge=0, le=10)

    def apply(self, data: TableData) -> Outcome:
        words, size = data.parts["words"], len(data.parts["words"].keys)
        with_senses = {key.partition("%")[0].replace("_", " ") for key in data.parts["senses"].keys}
        is_plain = np.array([key not in with_senses for key in words.keys])
        analyses, rows = _analyses(data), map_rows(unit, words.matrix)
        to_lemmas = link_matrix(analyses[:, [0, 1]], (size, size))
        to_kinds = link_matrix(analyses[:, [0, 2]], (size, len(_KINDS)))
        forms, lemmas, kinds = analyses[is_plain[analyses[:, 0]]].T
        signs = np.repeat(np.array([1, -1], np.float32), len(forms))
        marks = unit(csr_array((signs, (np.tile(kinds, 2), np.append(forms, lemmas))), (len(_KINDS), size)) @ rows)

        changed, moved, pull = np.unique(analyses[:, 0]), rows.copy(), self.weight * is_plain * without_contexts(words)
        for chosen in (changed[block] for block in blocks(len(changed))):
            lemma = to_lemmas[chosen] @ rows
            nearness = np.interp(np.vecdot(rows[chosen], unit(lemma)), (_ANOTHER_WORD, _INFLECTION), (0, 1))
            mark = self.mark * np.maximum(is_plain[chosen], nearness)[:, None] * unit(to_kinds[chosen] @ marks)
            moved[chosen] = unit(rows[chosen] + pull[chosen, None] * lemma) + mark
        marked = data.with_vectors(words=restore_lengths(moved, words.matrix, changed))
        return Outcome(marked, False, findings={"inflections": len(changed)})


def _analyses(data: TableData) -> Array:
    """Gives the row of each form, that of its lemma, and its kind."""
    place, analyses = {key: row for row, key in enumerate(data.parts["words"].keys)}, analyses_by_form(data)
    found = [
        (place[form], place[lemma], _kind(form, pos))
        for form in data.parts["forms"].keys
        for pos, lemma in analyses(form)
        if form != lemma and form in place and lemma in place
    ]
    return np.array(found, np.int64).reshape(-1, 3)


def _kind(form: str, pos: str) -> int:
    return [pos in letters and form.endswith(ending) for letters, ending in _KINDS].index(True)
