"""Adjusting a contextual space by static anchors (Liu, McCarthy and Korhonen 2020)."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from staticlookup import InputError, Table
from staticlookup._edit import map_table
from staticlookup._lookup.lexicon import RowFinder
from staticlookup._maths.linalg import Affine, Floats, fit_affine, unit
from staticlookup._search.exact import fit_rotation
from staticlookup._sources.opening import open_stored
from staticlookup._store.data import TableData
from staticlookup._store.provenance import read_knowledge
from staticlookup_builder.refine.step import Outcome, Outline, Step

_MOST_ANCHORS = 50_000
_FEWEST_ANCHORS = 10


def fit_adjustment(contextual: Floats, static: Floats, share: float, penalty: float) -> Affine:
    """Both have a row to each anchor word. The static rows are rotated onto the contextual ones, and the map takes
    each of those a `share` of the way to its static row, as nearly as a linear map can."""
    centre = contextual.mean(axis=0)
    source, static = unit(contextual - centre), unit(unit(static) - unit(static).mean(axis=0))
    rotated = unit(static @ fit_rotation(static, source, np.arange(len(source))[:, None].repeat(2, axis=1)))
    # Learning the shift, not the new row, makes a map with few anchors fall back on no change.
    matrix = np.eye(len(centre), dtype=np.float32) + share * fit_affine(source, rotated - source, penalty).matrix
    return Affine(matrix, -centre @ matrix)


class StaticAnchors(Step):
    name: ClassVar = "static-anchors"
    main: ClassVar = "other"
    other: str
    share: float = Field(0.5, gt=0, le=1)
    penalty: float = Field(0.01, gt=0)

    def other_tables(self) -> list[str]:
        return [self.other]

    def read_inputs(self) -> None:
        open_stored(self.other).part("words")

    def check(self, table: Outline) -> int:
        table.require("words", _FEWEST_ANCHORS)
        return table.width

    def settings(self) -> dict[str, Any]:
        other = {"name": Path(self.other).name, "digest": Table(open_stored(self.other)).digest}
        return {**super().settings(), "other": other}

    def apply(self, data: TableData) -> Outcome:
        words, other = data.parts["words"], open_stored(self.other)
        theirs = map(RowFinder(list(other.part("words").keys)), words.keys)
        shared = np.array([(ours, row) for ours, row in enumerate(theirs) if row is not None][:_MOST_ANCHORS])
        if len(shared) < _FEWEST_ANCHORS:
            raise InputError(f"the tables share {len(shared)} words, and it takes {_FEWEST_ANCHORS} to relate them")
        static = other.part("words").take_checked(slice(shared[:, 1].max() + 1))[shared[:, 1]]
        adjust = fit_adjustment(words.matrix[shared[:, 0]], static, self.share, self.penalty)
        knowledge = {"joined-vectors", *(read_knowledge(other).names or ())}
        return Outcome(map_table(data, adjust), True, knowledge, {"anchors": len(shared)})
