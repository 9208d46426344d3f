"""`Index`: texts, their vectors and terms, and what can be asked of them."""

import os
import threading
import warnings
from collections.abc import Collection, Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np

from staticlookup._errors import InputError, TableError
from staticlookup._files.progress import progress_bar
from staticlookup._lookup.arguments import as_list, as_text, as_texts, whole
from staticlookup._sources.names import Source
from staticlookup._table import Table, as_table
from staticlookup._text.english import counted
from staticlookup._text.terms import RULES
from staticlookup.documents import _storage as storage
from staticlookup.documents._clusters import find_clusters
from staticlookup.documents._contents import Contents, Items
from staticlookup.documents._duplicates import find_duplicates
from staticlookup.documents._encoding import Analyser, Encoder
from staticlookup.documents._filters import Where
from staticlookup.documents._origins import find_table, is_changed_by_release, origin_of
from staticlookup.documents._queries import QueryReader
from staticlookup.documents._ranking import MODES, Mode, search
from staticlookup.documents._records import Id, Record, as_ids, as_records, files_in, line_of, plain
from staticlookup.documents._results import Cluster, DuplicateGroup, Hit
from staticlookup.documents._rows import TextVectors
from staticlookup.documents._segments import MEMBERS, Segment


class Index:
    """Texts that can be searched by their words and their meaning. `table` is a `Table` or anything that `load` takes,
    and the other arguments are those of `add`. A text with no words keeps its place, but is in no search or cluster.
    `id in index` tells whether a text has that id. Threads may share it."""

    def __init__(
        self,
        texts: Iterable[str] = (),
        table: Table | Source = None,
        *,
        ids: Iterable[Id | None] | None = None,
        metadata: Iterable[Mapping[str, Any] | None] | None = None,
        sources: Iterable[str | None] | None = None,
        progress: bool = False,
    ) -> None:
        self._analyser = Analyser(as_table(table))
        self._contents = Contents(self.table.vector_size)
        self._files = b"[]"
        self._stamps: dict[Path, storage.Stamp] = {}  # of each folder, when this was opened from it or saved there
        self._readers: dict[str | None, QueryReader] = {}
        self._locks: dict[int, threading.RLock] = {}
        self.add(texts, ids=ids, metadata=metadata, sources=sources, progress=progress)

    def __getstate__(self) -> dict[str, Any]:
        """Plain data, so that a stored pickle names none of the private classes."""
        segments = [
            (each.count, each.row_count, {member: each.dump(member) for member in MEMBERS}, each.name)
            for each in self._contents.segments
        ]
        made = {"digest": self.table.digest, "rules": RULES, "segments": segments}
        return {"_table": self.table, "files": self._files, "stamps": dict(self._stamps), **made}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle holds only the table's path, where a later release may have put other vectors."""
        Index.__init__(self, state.get("_texts", ()), state["_table"], sources=state.get("_sources"))  # from 0.2.0
        if "segments" in state:
            segments = [Segment(count, rows, {}, raw.__getitem__, name) for count, rows, raw, name in state["segments"]]
            self._files, self._stamps = state["files"], state["stamps"]
            self._take(segments, (state["digest"], state["rules"]) == (self.table.digest, RULES), progress=False)

    def __len__(self) -> int:
        return len(self._contents)

    def __contains__(self, id: object) -> bool:
        return isinstance(id, str | int | np.integer) and bool(self._contents.positions([plain(id)]))

    def __repr__(self) -> str:
        return f"<Index: {counted(len(self), 'text')}>"

    @property
    def table(self) -> Table:
        """The table that encodes the texts and the queries."""
        return self._analyser.table

    def text(self, index: int) -> str:
        """The text with this index. Raises `IndexError` if there is none."""
        contents = self._contents
        return contents.text(_position(contents, index))

    def source(self, index: int) -> str | None:
        """What was given as the source of the text with this index. Raises `IndexError` if there is no such text."""
        return self._record(index).source

    def id(self, index: int) -> Id | None:
        """The id of the text with this index, or None if it has none. Raises `IndexError` if there is no such text."""
        return self._record(index).id

    def metadata(self, index: int) -> dict[str, Any]:
        """A copy of the metadata of the text with this index. Raises `IndexError` if there is no such text."""
        return self._record(index).metadata or {}

    def position(self, id: Id) -> int:
        """The index of the text with this id, until an earlier text is removed. Raises `KeyError` if there is none."""
        return self._contents.positions(as_ids([id]))[id][0]

    def add(
        self,
        texts: Iterable[str],
        *,
        ids: Iterable[Id | None] | None = None,
        metadata: Iterable[Mapping[str, Any] | None] | None = None,
        sources: Iterable[str | None] | None = None,
        progress: bool = False,
    ) -> None:
        """Add texts after those already here: all of them, or none if it fails.

        Each may have an id, which is a string or a whole number; a dict of `metadata`, with what JSON can hold and
        dates; and a label in `sources`, such as a file name. A text whose id is already here replaces that text, with
        its metadata and source, in its place. `progress` shows a bar. Raises `InputError` for a lone string, an item of
        the wrong type, lists of unequal length, or an id that is given twice.
        """
        listed = as_texts(texts)
        items = Items(listed, *as_records(len(listed), ids, metadata, sources))
        with self._writing():
            held = self._contents.positions(items.ids)
            places = {held[name][0]: item for item, name in enumerate(items.ids) if name in held} if held else {}
            self._mark_unread([each for own in held.values() for each in own])
            self._change([each for own in held.values() for each in own[1:]], items, places, progress)

    def remove(
        self, ids: Iterable[Id] | None = None, *, where: Where | None = None, indices: Iterable[int] | None = None
    ) -> int:
        """Remove the texts with these ids, or those that match `where`, or those with these `indices`; and return how
        many there were. An id that is not here is passed over. Later texts move up. Raises `InputError` unless just one
        of the three is given, or if `where` is empty; and `IndexError` for an index that no text has."""
        if [ids is None, where is None, indices is None].count(False) != 1 or where == {}:
            raise InputError("say which texts to remove by one of ids, `where` with a condition, or `indices`")
        with self._writing():
            contents = self._contents
            if ids is not None:
                removed = {each for own in contents.positions(as_ids(ids)).values() for each in own}
            elif where is not None:
                removed = set(np.flatnonzero(contents.matching(where)).tolist())
            elif indices is not None:
                listed = as_list(indices, "indices")
                if any(isinstance(each, bool | np.bool_) for each in listed):
                    raise InputError("indices should be whole numbers, found bools; `np.flatnonzero` gives a mask's")
                removed = {_position(contents, whole(each, "an index")) for each in listed}
            self._mark_unread(removed)
            self._change(removed, Items([], [], []), {}, progress=False)
        return len(removed)

    def search(
        self,
        query: str,
        topn: int = 10,
        *,
        where: Where | None = None,
        mode: Mode = "hybrid",
        language: str | None = None,
    ) -> list[Hit]:
        """The `topn` best texts for `query`, best first and each once; none for a query with no words.

        `mode` is `"keyword"` for BM25, `"vector"` for cosines, or `"hybrid"` for both. But for `"vector"`, texts that
        hold the query's code, name or quoted phrase come first. `where` maps fields of the metadata to a value, a list
        of values, or a range such as `{"gte": 2020, "lt": 2024}`. `language` is the code of the query's language, if
        that is not the table's. Raises `InputError` for an argument that is none of these.
        """
        return self.search_batch([as_text(query, "query")], topn, where=where, mode=mode, language=language)[0]

    def search_batch(
        self,
        queries: Iterable[str],
        topn: int = 10,
        *,
        where: Where | None = None,
        mode: Mode = "hybrid",
        language: str | None = None,
    ) -> list[list[Hit]]:
        """The answer of `search` for each of many queries, all from one state of the index. Raises as `search` does."""
        listed, count, contents = as_texts(queries), _at_least(0, topn, "topn"), self._contents
        if mode not in MODES:
            raise InputError(f"mode should be one of {', '.join(MODES)}; found {mode!r:.80}")
        storage.finish_reading(contents.segments)
        return search(contents, self._reader(language), listed, where, mode, count)

    def duplicates(
        self, threshold: float = 0.95, *, exact: bool = False, progress: bool = False
    ) -> list[DuplicateGroup]:
        """Groups of indices, in order: a text to keep, then the later ones whose score with it reaches `threshold`.

        A retyped copy scores 0.95 or more. A text in other words scores its cosine, but at most 0.94. Texts that differ
        in a number, code, name, link, negation, opposite, size or who does what are never grouped. `exact` widens the
        search among very many alike texts. Raises `InputError` unless 0 < `threshold` <= 1.
        """
        if not isinstance(threshold, Real) or not 0 < threshold <= 1:
            raise InputError(f"threshold should be above 0 and at most 1, found {threshold!r:.80}")
        return find_duplicates(self.table, list(self._contents.texts()), float(threshold), exact, progress)

    def clusters(self, count: int | None = None, *, seed: int = 0) -> list[Cluster]:
        """The texts in `count` clusters, largest first; in fewer if too few texts differ. By default, in as many as
        suit them, up to 50. Raises `InputError` if `count` is below 1."""
        count, seed = None if count is None else _at_least(1, count, "count"), _at_least(0, seed, "seed")
        contents = self._contents
        return find_clusters(self.table, list(contents.texts()), TextVectors(contents), count, seed)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the index to `index.sqlite` in `folder`, in one step that replaces any index there. What is already
        there is not written again.

        Raises `InputError` if that name is taken by something else or, unless `overwrite`, if another index was saved
        there since this one was opened from it or saved to it. Raises `OSError` if it cannot be written.
        """
        with storage.taking_turns(path := Path(folder).expanduser()):
            self._save(path, overwrite)

    @classmethod
    def open(
        cls,
        folder: str | os.PathLike[str],
        table: Table | Source = None,
        *,
        reencode: bool = False,
        progress: bool = False,
    ) -> Self:
        """The index that was saved in `folder`, with the table that made it, which `table` names if it has moved.

        With `reencode`, the texts are encoded again, by any table. So they are, with a warning, if a later release
        has changed the format, the bundled table or `encode`. Raises `TableError` if the table is another or is
        missing, and `InputError` for an index that is missing, damaged or too new.
        """
        saved = storage.read_index(path := Path(folder).expanduser())
        origin = saved.origin
        index = cls((), find_table(origin, path) if table is None else table)
        index._stamps = {path.resolve(): saved.stamp}
        is_same = (index.table.digest, index.table.vector_size) == (origin.digest, origin.dimensions)
        if not (is_same or reencode or is_changed_by_release(origin, index.table, path)):
            raise TableError(
                f"{path} was made with another table (digest {origin.digest}, not {index.table.digest}); name that "
                "one, or encode the texts again with `reencode=True` or `staticlookup index OLD NEW --table T`"
            )
        if isinstance(saved, storage.Saved):
            index._files = saved.files
            if index._take(saved.segments, is_same and saved.rules == RULES and not reencode, progress):
                return index
        else:
            index.add(saved.texts, sources=saved.sources, progress=progress)
        if not reencode:
            warnings.warn(
                f"{path} was saved by another release, so its texts are encoded again; save it to do that only once",
                stacklevel=2,
            )
        return index

    def _record(self, index: int) -> Record:
        contents = self._contents
        return contents.record(_position(contents, index))

    def _reader(self, language: str | None) -> QueryReader:
        if not isinstance(language, str | None) or language not in self._readers:
            own = Analyser(self.table if language is None else self.table.language(as_text(language, "language")))
            is_same = own.table.digest == self.table.digest
            self._readers[language] = QueryReader(self._analyser, self._analyser if is_same else own)
        return self._readers[language]

    def _writing(self) -> threading.RLock:
        """Searches need no lock. A forked child gets a new one, since another thread may have held its parent's."""
        return self._locks.setdefault(os.getpid(), threading.RLock())

    def _change(self, removed: Iterable[int], items: Items, places: Mapping[int, int], progress: bool) -> None:
        with progress_bar("indexing", len(items.texts), " texts", is_shown=progress) as bar:
            self._contents = self._contents.changed(removed, items, places, Encoder(self._analyser, bar.update))
            bar.update(bar.total - bar.n)

    def _mark_unread(self, positions: Collection[int]) -> None:
        """These texts are to change, so `index --add` must read their files again."""
        if positions and (files := files_in(self._files)):
            numbers = {self._contents.record(position).file for position in positions}
            self._files = line_of([file._replace(stamp=None) if file.number in numbers else file for file in files])

    def _take(self, segments: list[Segment], may_be_current: bool, progress: bool) -> bool:
        """Returns whether they could stay as they are."""
        if may_be_current and all(map(Encoder(self._analyser).is_as_today, segments[:1])):
            self._contents = Contents(self.table.vector_size, segments)
            return True
        texts = [text for segment in segments for text in segment.texts]
        records = [Record(*record) for segment in segments for record in segment.records]
        self._change((), Items.of(texts, records), {}, progress)
        return False

    def _save(self, folder: Path, overwrite: bool) -> None:
        """Within `taking_turns`."""
        saved = storage.Saved(origin_of(self.table, folder), RULES, self._contents.segments, self._files)
        storage.write_index(folder, saved, None if overwrite else self._stamps.get(folder.resolve()))
        self._stamps[folder.resolve()] = saved.stamp


def _position(contents: Contents, index: int) -> int:
    try:
        return range(len(contents))[index]
    except IndexError:
        raise IndexError(f"no text has the index {index}; there are {counted(len(contents), 'text')}") from None


def _at_least(least: int, number: int, name: str) -> int:
    if (checked := whole(number, name)) < least:
        raise InputError(f"{name} should be at least {least}, found {checked}")
    return checked
