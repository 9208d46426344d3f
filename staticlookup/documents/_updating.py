"""Bringing an index up to date with a file or folder. It records each file's size and times, so as to read only those
that changed, and each text's file, so as to touch no other's."""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any, NamedTuple

from staticlookup._errors import InputError
from staticlookup._files.disk import names_in
from staticlookup._text.english import counted
from staticlookup.documents._contents import Items
from staticlookup.documents._index import Index
from staticlookup.documents._readers import SourceReader, has_columns
from staticlookup.documents._readers.entries import Note
from staticlookup.documents._records import Id, Record, files_in, line_of
from staticlookup.documents._source import Source, stamp_of

_CHARACTERS_FOR_A_BAR = 1_000_000


class Changes(NamedTuple):
    added: int
    changed: int
    removed: int


def update(index: Index, source: Source, note: Note) -> Changes:
    """The texts of a file that cannot be read stay as they were."""
    reader = SourceReader(source.path, source.choices, note)
    index._files = source.after_renaming(index._files)
    files = {file.number: file for file in files_in(index._files)}
    named = list(source.choices.columns), source.choices.worksheet
    known = {place: file for file, place in source.among(index._files) if (file.columns, file.worksheet) == named}
    if known and source.path.is_dir() and not names_in(source.path):  # as where a drive is not mounted
        raise InputError(
            f"{source.path} is empty, so nothing was changed; to remove its texts, put an empty file in it"
        )
    is_new, last_number, stale = not known, max(files, default=0), dict[int, Path]()
    read: dict[Path, list[tuple[str, Record]]] = {}
    for path in reader.files():
        if source.is_in_the_index(place := source.place_of(path)):
            continue
        earlier = known.pop(place, None)
        stamp = stamp_of(path, way := source.way_for(earlier))
        if stamp and earlier and earlier.stamp == stamp:
            files[earlier.number] = source.recorded(earlier.number, place, stamp, way, earlier)
            continue
        entries = list(reader.entries(path, way))
        if path in reader.failures:
            continue
        number = earlier.number if earlier else (last_number := last_number + 1)
        stale[number], files[number] = place, source.recorded(number, place, stamp, way, earlier)
        read[place] = [(each.text, Record(each.source, each.id, each.metadata, number)) for each in entries]
    reader.note_empty()
    unreadable = set(map(source.place_of, reader.failures))

    def is_gone(place: Path, was_listed: bool = False) -> bool:
        """A name that the folder no longer lists may be a folder's now, or the file's own in another case."""
        return unreadable.isdisjoint([place, *place.parents]) and (was_listed or not os.path.exists(place))  # noqa: PTH110

    for place, file in known.items():
        if is_gone(place, source.reaches(file, place)):
            stale[files.pop(file.number).number] = place
    if is_new and not any(read.values()):
        raise reader.no_text()
    changes = _Plan(index, source, read, stale, is_gone).carry_out(note) if stale else Changes(0, 0, 0)
    index._files = line_of(list(files.values()))
    return changes


class _Plan:
    """Pairs what was read with the texts that the index holds: by id, and then by being the same text of one file."""

    def __init__(
        self,
        index: Index,
        source: Source,
        read: dict[Path, list[tuple[str, Record]]],
        stale: dict[int, Path],
        is_gone: Callable[[Path], bool],
    ) -> None:
        self._index, self._contents, self._read = index, index._contents, read
        self._held: dict[Path, list[tuple[int, Id | None]]] = defaultdict(list)
        self._loose_ids: dict[str, int] = {}  # of texts that a program added
        self._loose_labels: dict[str, list[int]] = defaultdict(list)
        self._other_ids: set[Id] = set()
        for position, record in enumerate(self._contents.records()):
            place = source.labelled_file(record) if record.file is None else stale.get(record.file)
            if place and (record.file is not None or place in read or is_gone(place)):
                self._held[place].append((position, record.id))
            elif record.file is not None and record.id is not None:
                self._other_ids.add(record.id)
            elif record.id is not None:
                self._loose_ids[str(record.id)] = position
            elif record.file is None and record.source:
                self._loose_labels[record.source].append(position)

    def carry_out(self, note: Note) -> Changes:
        texts, records, places, changed = list[str](), list[Record](), dict[int, int](), 0
        for place, entries in self._read.items():
            for (text, record), position in zip(entries, self._paired(place, entries), strict=True):
                if position is not None:
                    places[position] = len(texts)
                    changed += self._contents.text(position) != text
                texts.append(text)
                records.append(record)
        ids = [record.id for record in records if record.id is not None]
        if repeats := len(ids) - len(set(ids) - self._other_ids):
            note(f"{counted(repeats, 'text')} with an id that another row or file has too; all are kept")
        removed = [position for place in self._held for position in self._outdated(place, places, note)]
        is_long = sum(map(len, texts)) >= _CHARACTERS_FOR_A_BAR
        self._index._change(removed, Items.of(texts, records), places, progress=is_long)
        return Changes(len(texts) - len(places), changed, len(removed))

    def _outdated(self, place: Path, paired: Container[int], note: Note) -> list[int]:
        """Texts with only a label stay if the file is recorded, since they are then a program's; or if half are not
        found again, since a label names no column or worksheet."""
        held = [position for position, _ in self._held[place]]
        left = [position for position in held if position not in paired]
        recorded = {position for position in held if self._contents.record(position).file is not None} if left else ()
        if recorded:
            return [position for position in left if position in recorded]
        if left and place in self._read and has_columns(place) and 2 * len(left) >= len(held):
            note(f"kept {counted(len(left), 'earlier text')} of {place}, which may be another column's")
            return []
        return left

    def _paired(self, place: Path, entries: list[tuple[str, Record]]) -> list[int | None]:
        held = self._held.get(place, [])
        is_sure = not has_columns(place) or (held and self._contents.record(held[0][0]).file is not None)
        if is_sure and len(held) == len(entries) == 1 and held[0][1] == entries[0][1].id:
            return [held[0][0]]
        by_id, by_text = defaultdict[Any, deque[int]](deque), defaultdict[str, deque[int]](deque)
        for position, name in held:
            (by_text[self._contents.text(position)] if name is None else by_id[name]).append(position)
        paired = []
        for text, record in entries:
            own = by_id.get(record.id) or by_text.get(text)
            paired.append(own.popleft() if own else self._loose(text, record))
        return paired

    def _loose(self, text: str, record: Record) -> int | None:
        if record.id is not None and str(record.id) in self._loose_ids:
            return self._loose_ids.pop(str(record.id))
        alike = self._loose_labels.get(record.source or "", [])
        if (position := next((each for each in alike if self._contents.text(each) == text), None)) is not None:
            alike.remove(position)
        return position
