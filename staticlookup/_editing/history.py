"""What a table's manifest records of the steps that made it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from staticlookup._format.data import LEVELS, Part, TableData


def record_step(
    data: TableData, name: str, settings: Mapping[str, Any], knowledge: Sequence[str] = (), **more: Any
) -> TableData:
    """`data` with the step at the end of its history, and its coverage counted again. `more` joins the record."""
    step = {"name": name, "settings": dict(settings), "knowledge": list(knowledge), **more}
    about = data.about | {"steps": [*data.about.get("steps", []), step]}
    # An imported table does not say what went into it, and an empty list would claim that nothing did.
    if knowledge:
        about["knowledge"] = list(dict.fromkeys([*about.get("knowledge", []), *knowledge]))
    if "coverage" in about:
        about["coverage"] = coverage_of(data.parts)
    return replace(data, about=about)


def coverage_of(parts: Mapping[str, Part]) -> dict[str, dict[str, int]]:
    """By level, how many keys there are, how many of them had contexts, and how many contexts."""
    coverage = {}
    for level, name in LEVELS.items():
        if name in parts:
            counts = parts[name].numbers.get("count", np.zeros(0, int)).clip(0)
            seen = {"with_contexts": int(np.count_nonzero(counts)), "contexts": int(counts.sum())}
            coverage[level] = {"keys": len(parts[name].keys), **seen}
    return coverage
