"""`Index`: texts, their vectors, and what can be asked of them."""

import os
import warnings
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any, Self

from staticlookup._errors import InputError, TableError
from staticlookup._forking import LOCK
from staticlookup._lookup.arguments import as_list, as_text, as_texts, whole
from staticlookup._sources.names import Source
from staticlookup._table import Table, as_table
from staticlookup._text.english import counted
from staticlookup.documents import _storage as storage
from staticlookup.documents._clusters import find_clusters
from staticlookup.documents._duplicates import find_duplicates
from staticlookup.documents._results import Cluster, DuplicateGroup, Hit
from staticlookup.documents._rows import TextVectors, best_spans, encode_texts, is_still_encoded_so


class Index:
    """Texts that can be searched by meaning. `table` is a `Table` or anything that `load` takes, and the other
    arguments are those of `add`. A text with no words keeps its place, but is in no search or cluster.
    Threads may share it."""

    _stamps: Mapping[Path, storage.Stamp] = {}  # of each folder, when this index was opened from it or saved there

    def __init__(
        self,
        texts: Iterable[str] = (),
        table: Table | Source = None,
        *,
        sources: Iterable[str | None] | None = None,
        progress: bool = False,
    ) -> None:
        self._table = as_table(table)
        self._texts: list[str] = []
        self._sources: list[str | None] = []
        self._wholes, self._passages = TextVectors(), TextVectors()
        self.add(texts, sources=sources, progress=progress)

    def __getstate__(self) -> dict[str, Any]:
        """A copy gets lists of its own, since `add` extends them in place."""
        return vars(self) | {f"_{name}": value for name, value in self._contents()._asdict().items()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle holds only the table's path, where a later release may have put other vectors."""
        vars(self).update(state)
        if not is_still_encoded_so(self._table, self._texts, self._wholes, self._passages):
            self._wholes, self._passages = map(TextVectors, encode_texts(self._table, self._texts, progress=False))

    def _contents(self) -> storage.Contents:
        with LOCK:
            return storage.Contents(self._texts.copy(), self._sources.copy(), self._wholes, self._passages)

    def __len__(self) -> int:
        return len(self._texts)

    def __repr__(self) -> str:
        return f"<Index: {counted(len(self), 'text')}>"

    @property
    def table(self) -> Table:
        """The table that encodes the texts and the queries."""
        return self._table

    def text(self, index: int) -> str:
        """The text with this index. Raises `IndexError` if there is none."""
        return self._texts[index]

    def source(self, index: int) -> str | None:
        """What was given as the source of the text with this index. Raises `IndexError` if there is no such text."""
        return self._sources[index]

    def add(self, texts: Iterable[str], *, sources: Iterable[str | None] | None = None, progress: bool = False) -> None:
        """Add texts after those already here: all of them, or none if it fails. `sources` has a label to each, such as
        a file name, and `progress` shows a bar. Raises `InputError` for a lone string, or an item that is no string."""
        listed = as_texts(texts)
        labels = [None] * len(listed) if sources is None else _as_sources(sources)
        if len(labels) != len(listed):
            raise InputError(f"there are {counted(len(listed), 'text')} but {counted(len(labels), 'source')}")
        wholes, passages = encode_texts(self._table, listed, progress)
        with LOCK:
            rows = self._wholes.followed_by(wholes, len(self)), self._passages.followed_by(passages, len(self))
            self._sources += labels  # first, so that every text that is counted has one
            self._texts += listed
            self._wholes, self._passages = rows

    def search(self, query: str, topn: int = 10) -> list[Hit]:
        """The `topn` texts nearest to `query`, best first and each once; none for a query with no words. The search is
        exact. Raises `InputError` if `query` is no string or `topn` is negative."""
        vector, count = self._table.encode(as_text(query, "query")), _at_least(0, topn, "topn")
        with LOCK:
            blocks = self._wholes.blocks + self._passages.blocks
        if not (blocks and count and vector.any()):
            return []
        spans, scores = best_spans(blocks, vector, count)
        return [
            Hit(index, self._texts[index], score, self._sources[index], start, end)
            for (index, start, end), score in zip(spans.tolist(), scores.tolist(), strict=True)
        ]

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
        return find_duplicates(self._table, self._contents().texts, float(threshold), exact, progress)

    def clusters(self, count: int | None = None, *, seed: int = 0) -> list[Cluster]:
        """The texts in `count` clusters, largest first; in fewer if too few texts differ. By default, in as many as
        suit them, up to 50. Raises `InputError` if `count` is below 1."""
        count, seed = None if count is None else _at_least(1, count, "count"), _at_least(0, seed, "seed")
        contents = self._contents()
        return find_clusters(self._table, contents.texts, contents.wholes, count, seed)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the texts and their vectors to `index.zip` in `folder`, in one step that replaces any index there.

        Raises `InputError` if that name is taken by something else or, unless `overwrite`, if another index was saved
        there since this one was opened from it or saved to it. Raises `OSError` if it cannot be written.
        """
        with storage.taking_turns(path := Path(folder).expanduser()):
            save_with_inputs(self, path, None, overwrite=overwrite)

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
        has changed the bundled table or `encode`. Raises `TableError` if the table is another or is missing, and
        `InputError` for an index that is missing, damaged or too new.
        """
        path = Path(folder).expanduser()
        with storage.opened_index(path) as archive:
            origin = storage.read_origin(archive)
            index = cls((), storage.find_table(origin, path) if table is None else table)
            index._stamps = {path.resolve(): storage.stamp_of(archive)}
            is_same = (index.table.digest, index.table.vector_size) == (origin.digest, origin.dimensions)
            if not (is_same or reencode or storage.is_changed_by_release(origin, index.table, path)):
                raise TableError(
                    f"{path} was made with another table (digest {origin.digest}, not {index.table.digest}); name that "
                    "one, or encode the texts again with `reencode=True` or `staticlookup index OLD NEW --table T`"
                )
            texts, sources = storage.read_texts(archive)
            if is_same and not reencode:
                rows = [storage.read_rows(archive, name, origin.dimensions, texts) for name in ("wholes", "passages")]
                if is_still_encoded_so(index.table, texts, *rows):
                    index._texts, index._sources, (index._wholes, index._passages) = texts, sources, rows
                    return index
                rows.clear()
        if not reencode:
            warnings.warn(
                f"{path} was saved by another release, so its texts are encoded again; save it to do that only once",
                stacklevel=2,
            )
        index.add(texts, sources=sources, progress=progress)
        return index


def save_with_inputs(index: Index, folder: Path, inputs: list[storage.Input] | None, *, overwrite: bool) -> None:
    """`Index.save` within `taking_turns`, with a record of the files that all the texts were read from."""
    storage.check_folder(folder)  # again, since the turn may have taken minutes
    expected = None if overwrite else index._stamps.get(folder.resolve())
    stamp = storage.write_index(folder, storage.origin_of(index.table, folder), index._contents(), inputs, expected)
    with LOCK:
        index._stamps = {**index._stamps, folder.resolve(): stamp}


def _at_least(least: int, number: int, name: str) -> int:
    if (checked := whole(number, name)) < least:
        raise InputError(f"{name} should be at least {least}, found {checked}")
    return checked


def _as_sources(sources: Iterable[str | None]) -> list[str | None]:
    listed = as_list(sources, "sources")
    for position, source in enumerate(listed):
        if not isinstance(source, str | None):
            raise InputError(f"expected a string at position {position} of sources, found {source!r:.80}")
    return listed
