"""Colouring a figure by one of a study's columns: a colour and a shape to each group, or a scale for measurements."""

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from staticlookup._errors import InputError
from staticlookup._maths.linalg import Array
from staticlookup._report import COLOURS, label_text
from staticlookup.analysis._columns import Cell, label_key

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHAPES = "o^sDv"  # with the seven colours, no two of 35 groups look alike
_MOST_GROUPS = len(_SHAPES) * len(COLOURS)
_MOST_DRAWN_SINGLY = 3000


class Colouring:
    """Numbers that take more values than there are colours are measurements. Groups keep their looks in any order."""

    def __init__(self, name: str, cells: Sequence[Cell]) -> None:
        spellings: dict[str, Cell] = {}
        cells = [spellings.setdefault(label_key(cell), cell) if isinstance(cell, str) else cell for cell in cells]
        self._name, self._cells = label_text(name), np.array(cells, object)
        values: set[Any] = set(cells) - {None}
        self._is_scale = len(values) > len(COLOURS) and not any(isinstance(value, str) for value in values)
        if not values:
            raise InputError(f"the column {name!r} is empty, so it cannot colour a figure")
        if len(values) > _MOST_GROUPS and not self._is_scale:
            raise InputError(f"the column {name!r} has {len(values):,} values, and a figure tells {_MOST_GROUPS} apart")
        self._values = sorted(values)
        self._marks: dict[str, Any] = {}
        self._scale: Any = None

    def mark(self, axes: "Axes", points: Array, rows: Array, size: float, alpha: float = 1) -> None:
        """Draws a mark at each of `points`, for each of these `rows` of the column."""
        cells = self._cells[rows]
        is_empty = np.array([cell is None for cell in cells])
        style: dict[str, Any] = {"s": size**2, "alpha": alpha, "clip_on": False, "zorder": 2}
        style["rasterized"] = len(points) > _MOST_DRAWN_SINGLY

        def draw(chosen: Array, **look: Any) -> Any:
            return axes.scatter(points[chosen, 0], points[chosen, 1], **look, **style)

        if self._is_scale:
            self._scale = draw(~is_empty, c=cells[~is_empty].astype(float), cmap="plasma")
        else:
            for value, shape, colour in zip(self._values, cycle(_SHAPES), cycle(COLOURS)):
                self._marks[label_text(str(value))] = draw(cells == value, marker=shape, color=colour, linewidths=0)
        if is_empty.any():
            self._marks["(no value)"] = draw(is_empty, marker="x", color="#999999", linewidths=0.8)

    def explain(self, axes: "Axes", left: float) -> None:
        """Adds the legend or the scale, at so many widths of `axes` from its left edge."""
        if self._is_scale:
            inches = axes.get_window_extent().width / axes.figure.dpi
            axes.figure.colorbar(self._scale, axes.inset_axes((left, 0.2, 0.16 / inches, 0.6)), label=self._name)
        if self._marks:
            place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (left, 1), "borderaxespad": 0}
            title = None if self._is_scale else self._name
            legend = axes.legend(self._marks.values(), [" "] * len(self._marks), title=title, alignment="left", **place)
            for text, label in zip(legend.get_texts(), self._marks, strict=True):
                text.set_text(label)  # matplotlib would hide a label that starts with an underscore
