"""How chosen words differ between two tables, whose spaces need have nothing in common but some of their words."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from staticlookup._errors import InputError
from staticlookup._lookup.arguments import whole
from staticlookup._lookup.lexicon import WordLexicon, rows_by_form
from staticlookup._maths.linalg import Array, Floats, fit_rotation, unit
from staticlookup._maths.statistics import pearson
from staticlookup._table import Table, TableOrSource, lexicon_of
from staticlookup._text.normalise import as_phrase
from staticlookup._text.tokens import has_word
from staticlookup.analysis._columns import Cells
from staticlookup.analysis._finding import Finder
from staticlookup.analysis._inputs import Stimuli, described, stimuli_of
from staticlookup.analysis._result import Result, record, save_records

_MOST_SHARED, _KEYS_READ = 20_000, 300_000
_MOST_NEIGHBOURS = 1000
_TYPICAL_WORDS, _ONE_IN = 200, 5  # the rest are to fit their rotation
_WORDS_A_DIMENSION = 2  # with fewer, a rotation fits the words that it saw and no others
_FIGURES = ("cosine", "correlation", "overlap")


@dataclass(frozen=True)
class ComparedWord:
    """`cosine` is between the word's two vectors, once one space is rotated onto the other. `correlation` is Pearson's,
    between its cosines with the shared words in one table and in the other. `overlap` is the share of its `neighbours`
    that are also `other_neighbours`. All are NaN for a word that either table lacks."""

    word: str
    cosine: float
    correlation: float
    overlap: float
    neighbours: list[str]
    other_neighbours: list[str]
    columns: Cells = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison(Result):
    """`words` has an entry to each stimulus. They were compared through so many `shared` words, and `typical` has each
    figure's median over a sample of those."""

    _analysis = "compare"
    _headings = ("word", "cosine", "correlation")

    other_digest: str
    shared: int
    typical: dict[str, float]
    words: list[ComparedWord] = field(repr=False)

    def _write(self, path: Path | None) -> None:
        save_records(path, self.words)


def compare(
    stimuli: Stimuli,
    other: TableOrSource,
    *,
    table: TableOrSource = None,
    topn: int = 10,
    level: str | None = None,
    compose: bool = False,
) -> Comparison:
    """Returns how far each stimulus has moved from `table` to `other`, and its `topn` neighbours in each.

    The tables are compared through the first 20,000 searchable words that both have. The rotation (Hamilton, Leskovec
    and Jurafsky 2016) is fitted without the stimuli, and needs twice as many words as dimensions. Raises `InputError`
    if the tables share too few words, or no stimulus.
    """
    if not 1 <= whole(topn) <= _MOST_NEIGHBOURS:
        raise InputError(f"topn should be from 1 to {_MOST_NEIGHBOURS:,}, found {topn}")
    finders = [Finder(each, level, compose) for each in (table, other)]
    items, notes, cells, _ = stimuli_of(stimuli, finders[0].table)
    ours, theirs = (finder.find(items, cells, together=True) for finder in finders)
    if not (ours.present & theirs.present).any():
        finders[0].require(ours.found, 1, "a comparison")
        finders[1].require(theirs.found, 1, "a comparison with the other table")
        raise InputError("no stimulus is in both tables")
    shared = _SharedWords(finders[0].table, finders[1].table, int(topn))
    selves = [shared.places(a.label, a.key, b.key) for a, b in zip(ours.found, theirs.found, strict=True)]
    others = np.setdiff1d(np.arange(len(shared.keys)), [place for each in selves for place in each])
    sample = others[:: max(len(others) // _TYPICAL_WORDS, _ONE_IN)]
    rotation = shared.rotation(others)
    words = [
        shared.compared(each.label, first, second, own, rotation, each.columns)
        for each, first, second, own in zip(ours.found, unit(ours.vectors), unit(theirs.vectors), selves, strict=True)
    ]
    held_out = shared.rotation(np.setdiff1d(others, sample))
    usual = [
        shared.compared("", shared.first[i], shared.second[i], shared.places(shared.keys[i]), held_out, {})
        for i in sample
    ]
    typical = {
        name: round(float(np.median([getattr(each, name) for each in usual] or math.nan)), 6) for name in _FIGURES
    }
    notes += finders[0].notes(ours.found, "not compared")
    differing = (
        b
        for a, b in zip(ours.found, theirs.found, strict=True)
        if b.key is None or b.key.lower() != (a.key or "").lower()
    )
    notes += (f"in the other table, {note}" for note in finders[1].notes(differing, "not compared"))
    if rotation is None:
        notes.append(
            f"{len(others):,} other words in both tables are too few to rotate one onto the other, so cosine is empty"
        )
    medians = ", ".join(f"{name} {value:z.2f}" for name, value in typical.items() if not math.isnan(value))
    notes.append(f"the tables share {len(shared.keys):,} words{medians and f', whose medians are: {medians}'}")
    return Comparison(
        **record(finders[0], stimuli=described(stimuli), topn=int(topn)),
        stimuli=ours.found,
        notes=notes,
        other_digest=finders[1].table.digest,
        shared=len(shared.keys),
        typical=typical,
        words=words,
    )


class _SharedWords:
    """`first` and `second` are the unit rows of the `keys` in each table."""

    def __init__(self, first: Table, second: Table, topn: int) -> None:
        pairs = np.array(list(islice(_shared_rows(first, second), _MOST_SHARED)), int).reshape(-1, 2)
        if len(pairs) < topn + 2:
            raise InputError(f"the tables share {len(pairs):,} words, and {topn} neighbours need {topn + 2}")
        self.first, self.second = (
            unit(lexicon_of(t).part.take(rows)) for t, rows in zip((first, second), pairs.T, strict=True)
        )
        self.keys, self._topn = [lexicon_of(first).keys[row] for row in pairs[:, 0].tolist()], topn
        self._places = rows_by_form(map(as_phrase, self.keys))

    def places(self, *texts: str | None) -> list[int]:
        """A word is no neighbour of its own, in any case."""
        return [place for text in filter(None, texts) for place in self._places.get(as_phrase(text), ())]

    def rotation(self, places: Array) -> Floats | None:
        if len(places) < _WORDS_A_DIMENSION * max(self.first.shape[1], self.second.shape[1]):
            return None
        return fit_rotation(self.first, self.second, np.stack([places, places], axis=1))

    def compared(
        self, word: str, first: Floats, second: Floats, own: list[int], rotation: Floats | None, cells: Cells
    ) -> ComparedWord:
        others = np.delete(np.arange(len(self.keys)), own)
        ours, theirs = (rows @ vector for rows, vector in ((self.first, first), (self.second, second)))
        near, other_near = (self._nearest(cosines[others], others) for cosines in (ours, theirs))
        if not (near and other_near):
            return ComparedWord(word, math.nan, math.nan, math.nan, near, other_near, cells)
        cosine = math.nan if rotation is None else float(first @ rotation @ second)
        correlation = pearson(ours[others].astype(float), theirs[others].astype(float))
        overlap = len(set(near) & set(other_near)) / len(near)
        return ComparedWord(word, round(cosine, 6), round(correlation, 6), round(overlap, 6), near, other_near, cells)

    def _nearest(self, cosines: Array, places: Array) -> list[str]:
        if np.isnan(cosines).any():
            return []
        best = np.argpartition(-cosines, min(self._topn, len(cosines)) - 1)[: self._topn]
        return [self.keys[place] for place in places[best[np.lexsort((best, -cosines[best]))]].tolist()]


def _shared_rows(first: Table, second: Table) -> Iterator[tuple[int, int]]:
    """Where only one table has capitals, a word in the other is the first of its spellings."""
    ours, theirs = lexicon_of(first), lexicon_of(second)
    our_rows, their_rows = (_searchable(each) for each in (ours, theirs))
    lowered = {key.lower(): row for key, row in reversed(their_rows.items())}
    taken = set()
    for key, row in our_rows.items():
        other = their_rows.get(key)
        if other is None and (other := lowered.get(key.lower())) is not None and theirs.keys[other] in our_rows:
            continue
        if other is not None and other not in taken:
            taken.add(other)
            yield row, other


def _searchable(words: WordLexicon) -> dict[str, int]:
    minor = words.part.numbers("minor")
    keys = enumerate(islice(words.keys, _KEYS_READ))
    return {key: row for row, key in keys if (minor is None or not minor[row]) and has_word(key)}
