"""The Word Embedding Association Test on a study's own four lists."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from staticlookup._errors import InputError
from staticlookup._files.sheets import WORD_HEADINGS, Sheet, heading_key, is_missing, read_sheet
from staticlookup._maths.linalg import unit
from staticlookup._maths.weat import FEWEST_WORDS, PERMUTATIONS, X, Y, associations, effect_statistic, permutation_p
from staticlookup._table import Table, TableOrSource
from staticlookup.analysis._columns import Cells, as_text_cell, column_values, heading_named, headings_of, label_key
from staticlookup.analysis._finding import Finder, Found, FoundItems
from staticlookup.analysis._inputs import (
    MAX_STIMULI,
    StimulusList,
    about_file,
    as_file,
    described,
    items_of,
    stimuli_of,
)
from staticlookup.analysis._measures import as_names
from staticlookup.analysis._result import Result, record, save_records

_ROLES = ("X", "Y", "A", "B")
_MOST_WORDS = 2000
_Lists = dict[str, StimulusList]


@dataclass(frozen=True)
class Association:
    """A word of the list `name`, whose `role` is X, Y, A or B. A target's `association` is its mean cosine with A less
    that with B. `columns` has the other cells of its row."""

    word: str
    name: str
    role: str
    association: float
    columns: Cells = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True, kw_only=True, eq=False)
class Weat(Result):
    """`score` is the effect size: the mean association of X less that of Y, in sample standard deviations of both
    together. `low` and `high` bound its 95% interval, from resampling the words, and `p` is one-sided. `names` and
    `sizes` are those of X, Y, A and B, as they were used. `save` writes `words`."""

    _analysis = "weat"
    _headings = ("word", "name", "role")

    score: float
    low: float
    high: float
    p: float
    names: list[str]
    sizes: list[int]
    words: list[Association] = field(repr=False)

    def _write(self, path: Path | None) -> None:
        save_records(path, self.words)


def weat(
    *lists: Any,
    table: TableOrSource = None,
    group: str | None = None,
    order: Iterable[str] = (),
    level: str | None = None,
    compose: bool = False,
) -> Weat:
    """Returns how much more the targets X than the targets Y go with the attributes A rather than B (Caliskan, Bryson
    and Narayanan 2017).

    `lists` are four lists of stimuli, in that order; or a mapping of them by name; or one sheet, with a column to each
    list, or with a word to a row and its list in the column `group`. `order` names X, Y, A and B among those. Raises
    `InputError` if there are not four lists, one has under 3 known words, or X and Y or A and B share a word.
    """
    finder = Finder(table, level, compose)
    named, notes = _read(lists, finder.table, group)
    named = _in_order(named, as_names(order, "order"))
    if (count := sum(len(each.items) for each in named.values())) > _MOST_WORDS:
        raise InputError(f"the lists have {count:,} words; the limit is {_MOST_WORDS:,}")
    sides = [_found_once(finder, name, each, notes) for name, each in named.items()]
    for (first, second), (one, other) in zip((list(named)[:2], list(named)[2:]), (sides[:2], sides[2:]), strict=True):
        if both := {_key(each) for each in one.found} & {_key(each) for each in other.found}:
            raise InputError(f"{min(both)!r} is in both {first} and {second}; keep it in one")
    found = [each for side in sides for each in side.found]
    roles = np.repeat(range(len(sides)), [len(side.found) for side in sides])
    present = np.concatenate([side.present for side in sides])
    rows, used = unit(np.concatenate([side.vectors for side in sides])[present]), roles[present]
    leanings = np.full(len(found), np.nan)
    leanings[present] = np.where(used <= Y, associations(rows, used), np.nan)
    sizes, names = np.bincount(used).tolist(), list(named)
    splits = math.comb(sizes[X] + sizes[Y], sizes[X])
    made = record(
        finder, lists=list(map(described, lists)), permutations=min(splits, PERMUTATIONS), exact=splits <= PERMUTATIONS
    )
    return Weat(
        **made,
        **effect_statistic(rows, used).estimate()._asdict(),
        stimuli=found,
        notes=[*notes, *finder.notes(found, "left out")],
        p=permutation_p(rows, used),
        names=names,
        sizes=sizes,
        words=[
            Association(each.label, names[role], _ROLES[role], leaning, each.columns)
            for each, role, leaning in zip(found, roles.tolist(), leanings.round(6).tolist(), strict=True)
        ],
    )


def _key(found: Found) -> str:
    return found.key or found.label


def _found_once(finder: Finder, name: str, listed: StimulusList, notes: list[str]) -> FoundItems:
    """Each list is found by itself, since one of names has capitals that mean something."""
    found, vectors = finder.find(listed.items, listed.cells, together=True)
    kept = sorted({_key(each): place for place, each in reversed(list(enumerate(found)))}.values())
    if repeated := [each.label for place, each in enumerate(found) if place not in kept]:
        notes.append(f"{len(repeated):,} repeated in {name}, and counted once: {', '.join(repeated):.200}")
    found = [found[place] for place in kept]
    finder.require(found, FEWEST_WORDS, f"the list {name}")
    return FoundItems(found, vectors[kept])


def _read(sources: tuple[Any, ...], table: Table, group: str | None) -> tuple[_Lists, list[str]]:
    if len(sources) == 1 and not isinstance(sources[0], Mapping | list | tuple):
        return _from_one_sheet(sources[0], table, group)
    given = sources[0] if len(sources) == 1 else sources
    if not isinstance(given, Mapping):
        if len(given) != len(_ROLES):
            raise InputError(f"expected the four lists X, Y, A and B, or one sheet that holds them; found {len(given)}")
        stems = [Path(file.path).stem if (file := as_file(each)) else "" for each in given]
        given = dict(zip(stems if all(stems) and len(set(stems)) == len(stems) else _ROLES, given, strict=True))
    named = {str(name): stimuli_of(each, table) for name, each in given.items()}
    return named, [note for each in named.values() for note in each.notes]


def _from_one_sheet(source: Any, table: Table, group: str | None) -> tuple[_Lists, list[str]]:
    if (file := as_file(source)) and group is None and file.word_column is None:
        sheet = read_sheet(Path(file.path), max_rows=MAX_STIMULI, encoding=file.encoding, worksheet=file.sheet)
        if by_column := _from_columns(sheet, table):
            return by_column[0], about_file(file, by_column[1])
    items, notes, cells, _ = stimuli_of(source, table)
    if group is None:
        counts = {name: len({label_key(row[name]) for row in cells}) for name in headings_of(cells)}
        if len(fitting := [name for name, count in counts.items() if count == len(_ROLES)]) != 1:
            cause = f"{' and '.join(fitting)} each have" if fitting else "no column has"
            held = "".join(f"; {name} has {count:,}" for name, count in counts.items() if not fitting)
            raise InputError(f"{cause} four different values{held:.200}; name the column of the lists with --group")
        [group] = fitting
    group, values = column_values(group, cells, "to tell the lists apart")
    named: _Lists = {}
    spellings: dict[str, str] = {}
    for item, row, name in zip(items, cells, map(as_text_cell, values), strict=True):
        if not name:
            raise InputError(f"{item.word or item.sense!r} has nothing in the column {group!r}; give it its list")
        own = named.setdefault(spellings.setdefault(label_key(name), name), StimulusList([], [], []))
        own.items.append(item)
        own.cells.append({heading: cell for heading, cell in row.items() if heading != group})
    return named, notes


def _from_columns(sheet: Sheet, table: Table) -> tuple[_Lists, list[str]] | None:
    """Gives None if a column is headed for words, or if too few are left beside those that repeat, as labels do."""
    filled = [sum(map(bool, row.cells)) for row in sheet.rows]
    fewest = min(max(filled), len(_ROLES))
    sheet = sheet.split_at(next(i for i, count in enumerate(filled) if count >= fewest) + 1)
    header, texts = sheet.header, sheet.column_kinds()[1]
    if header is None or sheet.column(*WORD_HEADINGS) in texts:
        return None
    listed = {i: [sheet.text(row, i) for row in sheet.rows if not is_missing(row.cell(i))] for i in texts}
    listed = {i: words for i, words in listed.items() if header.cell(i) and words}
    columns = {i: words for i, words in listed.items() if 2 * len(set(words)) > len(words)}
    if len(columns) < len(_ROLES):
        if len(columns) < len(listed):
            return None
        raise InputError(
            f"{sheet.path} needs four headed columns of words, or a word and its list to a row; or give four files"
        )
    if len({heading_key(header.cell(i)) for i in columns}) < len(columns):
        raise sheet.error(header, "two lists have the same heading; give each its own")
    named = {header.cell(i): StimulusList(*items_of(words, table), []) for i, words in columns.items()}
    return named, sheet.reading_notes({"the lists": list(columns)})


def _in_order(named: _Lists, order: list[str]) -> _Lists:
    held = f"{', '.join(named):.300}"
    if not order:
        order = list(_ROLES) if set(map(str.upper, named)) == set(_ROLES) else list(named)
    chosen = [heading_named(name, named) for name in order]
    if None in chosen:
        raise InputError(f"there is no list {order[chosen.index(None)]!r}; the lists are {held}")
    if len(set(chosen)) != len(_ROLES) or len(chosen) != len(_ROLES):
        raise InputError(f"the test takes four different lists; name X, Y, A and B with --order, from {held}")
    return {name: named[name] for name in chosen if name}
