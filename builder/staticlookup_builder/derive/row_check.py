"""Checking new rows against what the table itself makes of their words."""

import numpy as np

from staticlookup import Table
from staticlookup._maths.linalg import Array, Floats, blocks, spread_sample, unit
from staticlookup._store.data import Part
from staticlookup_builder.pipeline.inputs import Inputs
from staticlookup_builder.pipeline.plan import Plan

_RIVALS, _RIVALS_AMONG, _FEWEST_RIVALS = 4_000, 50_000, 200
_MOST_BETTER = 0.03  # the share of the table's words that may fit the evidence better
_MOST_PIECES = 2  # a model knows a word of so few
_NEIGHBOURS = 5


class RowCheck:
    def __init__(self, table: Table) -> None:
        self._table = table
        count = min(len(table), _RIVALS_AMONG)
        self._rivals = unit(table[range(count)[spread_sample(count, _RIVALS)]])

    def fits(self, rows: Floats, evidence: Floats) -> Array:
        """Tells whether each row is nearer to its evidence than nearly all of the table's words are."""
        own, better = np.vecdot(unit(rows), evidence), np.zeros(len(rows))
        for block in blocks(len(rows)):
            better[block] = (evidence[block] @ self._rivals.T > own[block, None]).mean(axis=1)
        return better <= _MOST_BETTER

    def poor_words(self, words: Part, plan: Plan, inputs: Inputs) -> set[str]:
        """The row of a word with no definition must fit the words around it or, with no contexts, those that are
        spelt like it if the model can only spell it out. A table of few words cannot tell."""
        if len(self._rivals) < _FEWEST_RIVALS:
            return set()
        sample, keys = plan.sample, plan.build_keys
        target = {word: row for row, word in enumerate(keys.words)}
        evidence = np.zeros_like(words.matrix)
        pieces, defined = inputs.model.tokenizer.ids(list(words.keys)), list(inputs.glossary.numbers_for(keys))
        for row, word in enumerate(words.keys):
            if keys.readings[target[word]] or defined[target[word]]:
                continue
            uses = slice(*sample.target.searchsorted([target[word], target[word] + 1]))
            places = zip(sample.text[uses], sample.start[uses], sample.end[uses], strict=True)
            around = [f"{sample.texts[text][:start]} {sample.texts[text][end:]}" for text, start, end in places]
            if around:
                evidence[row] = self._table.encode(around).sum(axis=0)
            elif len(pieces[row]) > _MOST_PIECES * len(word.split()):
                evidence[row] = self._table.lookup_batch([word], correct=False).vectors[0]
        return {word for word, fits in zip(words.keys, self.fits(words.matrix, evidence), strict=True) if not fits}

    def neighbours(self, words: Part) -> list[list[str]]:
        found = self._table.most_similar_batch(list(words.matrix), _NEIGHBOURS)
        return [[each.key for each in own] for own in found]
