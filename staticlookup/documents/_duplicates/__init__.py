"""Duplicates, in three passes: identical texts, retyped copies, and below the usual threshold texts in other words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from staticlookup._files.progress import progress_bar
from staticlookup._table import Table
from staticlookup.documents._duplicates.compare import LONG_WORDS, REWORDING_SCORE, Comparer, Text
from staticlookup.documents._duplicates.grouping import Joined, join_copies, join_rewordings
from staticlookup.documents._duplicates.wording import is_fact
from staticlookup.documents._results import Duplicate, DuplicateGroup

_STEP = 1024


def find_duplicates(
    table: Table, written: Sequence[str], threshold: float, exact: bool, progress: bool
) -> list[DuplicateGroup]:
    positions = {text: position for position, text in enumerate(dict.fromkeys(written))}
    comparer = Comparer(table, positions)
    copies = join_copies(comparer, threshold, exact)
    joined: list[Joined] = []
    with progress_bar("comparing", len(positions), " texts", is_shown=progress) as bar:
        while step := list(islice(copies, _STEP)):
            joined += step
            bar.update(len(step))
    if threshold <= REWORDING_SCORE:
        kept = [position for position, (first, _) in enumerate(joined) if first == position]
        moved = dict(_reworded(table, comparer, kept, threshold, exact, progress))
        joined = [moved.get(first, (first, score)) for first, score in joined]
    firsts = [joined[positions[text]][0] for text in written]
    groups: dict[int, list[Duplicate]] = {first: [] for first, count in Counter(firsts).items() if count > 1}
    for index, (text, first) in enumerate(zip(written, firsts, strict=True)):
        if first in groups:
            groups[first].append(Duplicate(index, joined[positions[text]][1], positions[text] == first))
    return list(map(DuplicateGroup, groups.values()))


def _reworded(
    table: Table, comparer: Comparer, kept: list[int], threshold: float, exact: bool, progress: bool
) -> Iterator[tuple[int, Joined]]:
    """Each kept text that joins another, with that one and its score. Short texts meet only if their facts agree."""
    by_facts: dict[tuple[str, ...] | None, list[int]] = {}
    for position in kept:
        words = comparer.texts[position].words
        by_facts.setdefault(tuple(filter(is_fact, words)) if len(words) < LONG_WORDS else None, []).append(position)
    sets = [positions for positions in by_facts.values() if len(positions) > 1]
    with progress_bar("comparing meanings", sum(map(len, sets)), " texts", is_shown=progress) as bar:
        for positions in sets:
            own = [comparer.texts[position] for position in positions]

            def score(first: int, second: int, cosine: float, own: list[Text] = own) -> float:
                return comparer.rewording_score(own[first], own[second], cosine, threshold)

            vectors = table.encode([text.written for text in own])
            for row, (first, value) in enumerate(join_rewordings(vectors, score, threshold, exact)):
                bar.update()
                if first != row:
                    yield positions[row], (positions[first], value)
