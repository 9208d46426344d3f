"""From texts to segments: cutting passages, and giving each its vector and terms."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from staticlookup._lookup.language import Language
from staticlookup._maths.linalg import Array, blocks
from staticlookup._search.texts import HASH, decoded, postings_of, quantised
from staticlookup._table import Table, lexicon_of
from staticlookup._text.pages import page_spans
from staticlookup._text.sentences import passages_in
from staticlookup._text.terms import Terms
from staticlookup.documents import _segments
from staticlookup.documents._contents import Items
from staticlookup.documents._segments import Segment, hashed

# A sum of many words drifts towards their common topic, and loses whatever is said only once.
PASSAGE_CHARACTERS = 500
_MOST_PASSAGES = 100_000  # about; a segment can number a million rows
_ROWS_AT_ONCE = 1024
_REMEMBERED_CHUNKS = 200_000
_LONGEST_REMEMBERED = 40
_PROBES = 32

Span = tuple[int, int]


class Analyser:
    """A table's way to cut a text into chunks, and those into terms."""

    def __init__(self, table: Table) -> None:
        self.table, self.lexicon = table, lexicon_of(table)
        self.terms = Terms(self.lexicon.pipeline, self._lemma)

    def mended(self, text: str) -> str:
        return text if self._needs_no_mending(text) else self.lexicon.mend(text).text

    def _needs_no_mending(self, text: str) -> bool:
        return text.isascii() and text.isprintable() and not isinstance(self.lexicon, Language)

    def _lemma(self, word: str) -> str | None:
        return self.lexicon.lemma(word) if isinstance(self.lexicon, Language) and not word.isascii() else None


class _Hashes(dict[str, bytes]):
    """Those of each chunk's terms, one after another."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms

    def __missing__(self, chunk: str) -> bytes:
        hashes = b"".join(map(hashed, self._terms.of(chunk)))
        if len(self) >= _REMEMBERED_CHUNKS:
            self.clear()
        if len(chunk) <= _LONGEST_REMEMBERED:
            self[chunk] = hashes
        return hashes


class Encoder:
    """For one change to an index. `report` is told each number of texts that are done."""

    def __init__(self, analyser: Analyser, report: Callable[[int], object] = int) -> None:
        self._analyser, self._report, self._hashes = analyser, report, _Hashes(analyser.terms)

    def __call__(self, items: Items) -> list[Segment]:
        made = []
        for some, spans in _batches(items.texts):
            made.append(self._segment(items.texts[some], spans).with_records(items.ids[some], items.lines[some]))
            self._report(len(spans))
        return made

    def is_as_today(self, segment: Segment) -> bool:
        """Whether a sample of its rows is what a text gives now: a later release may read the same table better."""
        rows, table = segment.rows, self._analyser.table
        is_leaf = np.diff(rows.firsts)[rows.owners] == 1
        is_leaf[1:] |= rows.owners[1:] == rows.owners[:-1]
        leaves = np.flatnonzero(is_leaf)
        sample = leaves[:: len(leaves) // _PROBES or 1]
        spans = zip(rows.owners[sample].tolist(), segment["spans"].reshape(-1, 2)[sample].tolist(), strict=True)
        texts = {owner: segment.texts[owner] for owner in set(rows.owners[sample].tolist())}
        pieces = [texts[owner][start:end] for owner, (start, end) in spans]
        stored = decoded(rows.codes[sample], rows.steps[sample], table.vector_size)
        if (np.abs(table.encode(pieces) - stored) > 0.51 * rows.steps[sample, None]).any():
            return False
        postings = self._postings(pieces, sample)[0]
        return bool(np.array_equal(rows.postings.take(rows.postings.searchsorted(postings), mode="clip"), postings))

    def _segment(self, texts: list[str], spans: list[list[Span]]) -> Segment:
        pieces = [text[start:end] for text, own in zip(texts, spans, strict=True) for start, end in own]
        firsts = np.cumsum([0, *map(len, spans)], dtype=np.uint32)
        found = [quantised(self._analyser.table.encode(pieces[some])) for some in blocks(len(pieces), _ROWS_AT_ONCE)]
        codes, steps = map(np.concatenate, zip(*found, strict=True))
        for whole in firsts[:-1][np.diff(firsts) > 1].tolist():
            pieces[whole] = ""
        postings, sizes = self._postings(pieces, np.arange(len(pieces)))
        members = {
            **{"codes": codes, "steps": steps, "firsts": firsts, "postings": postings, "texts": texts},
            "spans": np.fromiter(chain.from_iterable(chain.from_iterable(spans)), np.uint32),
            "lengths": np.add.reduceat(sizes, firsts[:-1]).astype(np.uint32),
        }
        return Segment(len(texts), len(pieces), members)

    def _postings(self, pieces: list[str], rows: Array) -> tuple[Array, Array]:
        """Also gives each piece's number of terms."""
        of_chunk, mended = self._hashes.__getitem__, self._analyser.mended
        hashes = [b"".join(map(of_chunk, mended(piece).split())) for piece in pieces]
        sizes = np.fromiter(map(len, hashes), np.intp) // 8
        return postings_of(np.frombuffer(b"".join(hashes), "<u8") & HASH, rows.repeat(sizes)), sizes


def _spans(text: str) -> list[Span]:
    """The whole text, and then its passages if it has several. None runs from one page into the next."""
    if len(text) <= PASSAGE_CHARACTERS and "\f" not in text:
        return [(0, len(text))]
    size = max(PASSAGE_CHARACTERS, len(text) // _MOST_PASSAGES)
    pages = page_spans(text) if text.count("\f") < _MOST_PASSAGES else [(0, len(text))]
    cuts = [(first + start, first + end) for first, last in pages for start, end in passages_in(text[first:last], size)]
    return [(0, len(text)), *cuts]


def _batches(texts: list[str]) -> Iterator[tuple[slice, list[list[Span]]]]:
    batch: list[list[Span]] = []
    first = rows = 0
    for position, spans in enumerate(map(_spans, texts)):
        if batch and rows + len(spans) > _segments.MOST_ROWS:
            yield slice(first, position), batch
            batch, first, rows = [], position, 0
        batch.append(spans)
        rows += len(spans)
    if batch:
        yield slice(first, len(texts)), batch
