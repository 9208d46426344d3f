"""One level of a table: a mapping from keys to vectors, with the queries of gensim's KeyedVectors and some more."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from staticlookup._errors import InputError
from staticlookup._format.data import LEVELS
from staticlookup._format.read import StoredPart, StoredTable
from staticlookup._vectors.searching import Searching

_log = logging.getLogger("staticlookup")


class Vectors(Searching):
    """A read-only mapping from keys to float32 vectors. As in gensim, a row's number may stand for its key."""

    def __init__(self, part: StoredPart) -> None:
        self._part = part
        self._stored = part.table
        self._levels = {part.name: self}

    def __reduce__(self) -> tuple[Any, ...]:
        """Sent to another process, it opens the same files there instead of carrying their contents."""
        return _reopened, (*self._stored.address(), self._part.name)

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} {self._part.name} in {self.vector_size} dimensions>"

    @property
    def wv(self) -> "Vectors":
        """Itself, for scripts that loaded a whole gensim model."""
        return self

    # Files, as gensim reads and writes them

    def evaluate_word_pairs(
        self,
        pairs: str | os.PathLike[str],
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Pearson's and Spearman's correlations with the file's ratings, and the percentage of unknown pairs."""
        from staticlookup._gensim import Vocabulary, score_pairs

        vocabulary = Vocabulary(self, restrict_vocab, case_insensitive)
        return score_pairs(vocabulary, Path(pairs), delimiter, encoding, dummy4unknown)

    def evaluate_word_analogies(
        self,
        analogies: str | os.PathLike[str],
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[float, list[dict[str, Any]]]:
        """The accuracy, and each section's `correct` and `incorrect` questions; the last section is the total."""
        from staticlookup._gensim import Vocabulary, score_analogies

        return score_analogies(Vocabulary(self, restrict_vocab, case_insensitive), Path(analogies), dummy4unknown)

    def save_word2vec_format(
        self, fname: str | os.PathLike[str], *, binary: bool = False, write_header: bool = True
    ) -> None:
        from staticlookup._exchange.writing import Level, write_keyed

        level = Level(self.index_to_key, self.vector_size, self._part.take, {})
        for change in write_keyed(Path(fname), level, header=write_header, binary=binary):
            _log.warning("%s", change)

    def _level(self, level: str) -> "Vectors":
        """Levels share one `Vectors` each, and with it their search index."""
        name = LEVELS.get(level, level)
        if name not in LEVELS.values():
            raise InputError(f"unknown level {level!r}; the levels are {', '.join(LEVELS)}")
        if name not in self._levels:
            other = Vectors(self._stored.part(name))
            other._levels = self._levels
            self._levels.setdefault(name, other)
        return self._levels[name]


def _reopened(folder: Path, fetch: Callable[[list[str]], None] | None, name: str) -> Vectors:
    return Vectors(StoredTable(folder, fetch).part(name))
