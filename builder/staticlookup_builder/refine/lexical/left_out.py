"""The pairs of a benchmark, to keep out of the constraints so that its score stays a fair test."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

from staticlookup._format.data import TableData
from staticlookup._lookup.in_memory import lemmas_by_form
from staticlookup._text.folding import spaced
from staticlookup._userfiles.word_pairs import WordPair, read_word_pairs
from staticlookup_builder.refine.step import word_or_file


def benchmark_names(value: str) -> tuple[str | Path, ...]:
    """The pair sets and files in `simlex+men+mine.csv`; `all` stands for every pair set."""
    from staticlookup.evaluate._tasks.catalogue import GROUPS

    known = [task.name for task in GROUPS["pairs"]]
    names = [value] if os.path.isfile(value) else value.split("+")  # noqa: PTH113
    chosen = [word_or_file(name.strip(), [*known, "all"]) for name in names]
    return tuple(dict.fromkeys(name for each in chosen for name in (known if each == "all" else [each])))


def read_benchmarks(names: Sequence[str | Path]) -> list[WordPair]:
    pairs: list[WordPair] = []
    for name in names:
        if isinstance(name, Path):
            pairs += read_word_pairs(name)
        else:
            from staticlookup.evaluate._tasks.catalogue import load_task

            rated = load_task(name)
            pairs += zip(rated.first, rated.second, strict=True)
    return pairs


class LeftOut:
    """Matches in either order and any case. A pair of inflections stands for its lemmas too, as they move together."""

    def __init__(self, pairs: Iterable[WordPair], data: TableData) -> None:
        lemmas = lemmas_by_form(data)

        def spellings(word: str) -> list[str]:
            return list(map(spaced, [word, *lemmas(word.lower())]))

        self._partners: dict[str, set[str]] = defaultdict(set)
        for pair in pairs:
            for first, second in product(*map(spellings, pair)):
                self._partners[first].add(second)
                self._partners[second].add(first)

    def __bool__(self) -> bool:
        return bool(self._partners)

    def joins(self, first: Iterable[str], second: Iterable[str]) -> bool:
        """Whether a word of `first` and a word of `second` make a pair."""
        partners = [self._partners[word] for word in map(spaced, first) if word in self._partners]
        return bool(partners) and any(spaced(word) in others for word in second for others in partners)
