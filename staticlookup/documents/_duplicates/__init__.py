"""Duplicates, in three passes: identical texts, retyped copies, and below the usual threshold texts in other words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from staticlookup._files.progress import progress_bar
from staticlookup._maths.linalg import blocks
from staticlookup._table import Table, lexicon_of
from staticlookup.documents._duplicates.copies import LONG_WORDS, REWORDING_SCORE, Comparer, Copies, Text
from staticlookup.documents._duplicates.rewordings import find_rewordings
from staticlookup.documents._duplicates.typos import Typos
from staticlookup.documents._duplicates.wording import Wording, is_fact
from staticlookup.documents._results import Duplicate, DuplicateGroup

_STEP = 1024


def find_duplicates(
    table: Table, written: Sequence[str], threshold: float, exact: bool, progress: bool
) -> list[DuplicateGroup]:
    lexicon = lexicon_of(table)
    wording = Wording(lexicon.pipeline)
    positions = {text: position for position, text in enumerate(dict.fromkeys(written))}
    texts = [Text(text, wording.words(text)) for text in positions]
    typos = Typos(lexicon.table, Counter(chain.from_iterable(text.words for text in texts)))
    comparer = Comparer(table, wording, typos)
    copies = Copies(texts, wording, typos, comparer, threshold, exact)
    joined: list[tuple[int, float]] = []
    with progress_bar("comparing", len(texts), " texts", is_shown=progress) as bar:
        for step in blocks(len(texts), _STEP):
            joined += map(copies.join, range(len(texts))[step])
            bar.update(len(joined) - step.start)
    if threshold <= REWORDING_SCORE:
        kept = [position for position, (first, _) in enumerate(joined) if first == position]
        moved = dict(_reworded(table, texts, kept, comparer, threshold, exact, progress))
        joined = [moved.get(first, (first, score)) for first, score in joined]
    firsts = [joined[positions[text]][0] for text in written]
    groups: dict[int, list[Duplicate]] = {first: [] for first, count in Counter(firsts).items() if count > 1}
    for index, (text, first) in enumerate(zip(written, firsts, strict=True)):
        if first in groups:
            groups[first].append(Duplicate(index, joined[positions[text]][1], text == texts[first].written))
    return list(map(DuplicateGroup, groups.values()))


def _reworded(
    table: Table, texts: list[Text], kept: list[int], comparer: Comparer, threshold: float, exact: bool, progress: bool
) -> Iterator[tuple[int, tuple[int, float]]]:
    """Each kept text that joins another, with that one and its score. Short texts meet only if their facts agree."""
    by_facts: dict[tuple[str, ...] | None, list[int]] = {}
    for position in kept:
        words = texts[position].words
        by_facts.setdefault(tuple(filter(is_fact, words)) if len(words) < LONG_WORDS else None, []).append(position)
    sets = [positions for positions in by_facts.values() if len(positions) > 1]
    with progress_bar("comparing meanings", sum(map(len, sets)), " texts", is_shown=progress) as bar:
        for positions in sets:
            own = [texts[position] for position in positions]

            def score(first: int, second: int, cosine: float, own: list[Text] = own) -> float:
                return comparer.rewording_score(own[first], own[second], cosine, threshold)

            vectors = table.encode([text.written for text in own])
            for row, (first, value) in enumerate(find_rewordings(vectors, score, threshold, exact)):
                bar.update()
                if first != row:
                    yield positions[row], (positions[first], value)
