"""The pairs of a benchmark, to keep out of the constraints so that its score stays a fair test."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from pathlib import Path

from staticlookup._format import TableData
from staticlookup._lookup import lemmas_by_form
from staticlookup._text import as_root, bare_word, other_spellings
from staticlookup._userfiles import WordPair, read_word_pairs
from staticlookup.evaluate._tasks import GROUPS, load_task
from staticlookup_builder.refine.step import word_or_file

_IN_CONTEXT = ("scws", "cosimlex")


def benchmark_names(value: str) -> tuple[str | Path, ...]:
    """The pair sets and files in `simlex+men+mine.csv`; `all` stands for every set of the group `pairs`."""
    known = [task.name for task in GROUPS["pairs"]]
    others = [*(task.name for task in GROUPS["entailment"]), *_IN_CONTEXT, "multisimlex-en"]
    names = [value] if os.path.isfile(value) else value.split("+")  # noqa: PTH113
    chosen = [word_or_file(name.strip(), [*known, *others, "all"]) for name in names]
    expanded = (known if name == "all" else [name] for name in chosen)
    return tuple(dict.fromkeys(name for group in expanded for name in group))


def read_benchmarks(names: Sequence[str | Path]) -> list[WordPair]:
    pairs: list[WordPair] = []
    for name in names:
        if isinstance(name, Path):
            pairs += read_word_pairs(name)
        else:
            pairs += (load_task(name).pairs if name in _IN_CONTEXT else load_task(name)).word_pairs
    return pairs


class LeftOut:
    """Matches in either order, and in any spelling by which `eval` could find a word's row.

    A pair of inflections stands for its lemmas too, as they move together.
    """

    def __init__(self, pairs: Iterable[WordPair], data: TableData) -> None:
        self.removed = 0
        self._root = cache(as_root)
        lemmas = lemmas_by_form(data)

        def roots(word: str) -> set[str]:
            forms = {word, *lemmas(word.lower()), *lemmas(bare_word(word).lower())}
            return {self._root(spelling) for form in forms for spelling in (form, *other_spellings(form))}

        self._partners: dict[str, set[str]] = defaultdict(set)
        for pair in pairs:
            for first, second in product(*map(roots, pair)):
                self._partners[first].add(second)
                self._partners[second].add(first)

    def __bool__(self) -> bool:
        return bool(self._partners)

    def removes(self, first: Iterable[str], second: Sequence[str]) -> bool:
        """Whether a link between these two groups of words would join a pair. Each that would is counted."""
        partners = [self._partners[root] for root in map(self._root, first) if root in self._partners]
        joins = any(self._root(word) in others for others in partners for word in second)
        self.removed += joins
        return joins
