"""Misspellings and other forms that should stand for a word, and not be offered beside it."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, ClassVar

import numpy as np

from staticlookup._editing import with_vectors
from staticlookup._format import TableData
from staticlookup._lookup import RowFinder
from staticlookup._userfiles import read_word_pairs
from staticlookup_builder.refine.lexical.withhold import with_minor
from staticlookup_builder.refine.step import Outcome, Step, file_or


class Respell(Step):
    """The first word of each pair takes the second's row and becomes minor, unless WordNet has it."""

    name: ClassVar = "respell"
    main: ClassVar = "pairs"
    pairs: Annotated[Path, file_or()]

    @cached_property
    def listed(self) -> list[tuple[str, str]]:
        return list(read_word_pairs(self.pairs))

    def read_inputs(self) -> None:
        _ = self.listed

    def apply(self, data: TableData) -> Outcome:
        words = data.parts["words"]
        find, unknown = RowFinder(words.keys), np.zeros(len(words.keys))
        is_word, minor = (words.numbers.get(column, unknown) != 0 for column in ("pos", "minor"))
        row_of = {key: row for row, key in enumerate(words.keys) if not is_word[row]}
        found = {row_of[form]: find(word) for form, word in self.listed if form in row_of}
        meant = {row: other for row, other in found.items() if other not in (None, row)}
        vectors = words.matrix.copy()
        vectors[list(meant)], minor[list(meant)] = words.matrix[np.array(list(meant.values()), np.int64)], True
        respelt = with_minor(with_vectors(data, words=vectors), minor)
        return Outcome(respelt, False, findings={"respelt": len(meant)})
