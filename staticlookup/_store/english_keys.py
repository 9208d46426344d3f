"""The English keys that a language's rows stand for, by which it finds them again in another bundled table."""

import lzma
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._errors import TableError
from staticlookup._maths.linalg import Array
from staticlookup._store.manifest import MAX_COMPACT_TEXT_BYTES
from staticlookup._store.read import StoredTable
from staticlookup._store.tensors import Buffer

# The digest of every table that was ever bundled. A language of any of them opens beside all the others.
BUNDLED_DIGESTS = ("336ffc36ffb71c4d",)
# A language in format 3 lists no keys, so here are all those of the one table that was bundled then.
FORMAT_3_KEYS = Path(__file__).with_name("336ffc36ffb71c4d.keys.txt.xz")


class EnglishKeys(NamedTuple):
    words: list[str]
    synsets: list[str]

    @classmethod
    def at(cls, english: StoredTable, rows: Array) -> "EnglishKeys":
        """The keys of the distinct `rows`, in ascending order of row."""
        words, synsets = _keys(english, "words"), _keys(english, "synsets")
        used = np.unique(rows).tolist()
        return cls(
            [words[i] for i in used if i < len(words)], [synsets[i - len(words)] for i in used if i >= len(words)]
        )

    @classmethod
    def unpacked(cls, packed: Buffer, path: Path) -> "EnglishKeys":
        try:
            inflater = lzma.LZMADecompressor(memlimit=MAX_COMPACT_TEXT_BYTES)
            lines = inflater.decompress(packed, MAX_COMPACT_TEXT_BYTES).decode().split("\n")[:-1]
            if inflater.eof:
                return cls(lines[: (gap := lines.index(""))], lines[gap + 1 :])
        except (lzma.LZMAError, ValueError):
            pass
        raise TableError(f"{path} is damaged; install or build the language again")

    def packed(self) -> bytes:
        return lzma.compress("\n".join([*self.words, "", *self.synsets, ""]).encode())

    def rows_in(self, english: StoredTable) -> tuple[Array, list[str]]:
        """Each key's row in `english`, counting through its words, its synsets and then the texts that are also
        returned: those of the keys that it lacks. A synset's text is the lemma in its name."""
        words = {key: row for row, key in enumerate(_keys(english, "words"))}
        synsets = {key: row for row, key in enumerate(_keys(english, "synsets"), len(words))}
        rows = np.array([words.get(key, -1) for key in self.words] + [synsets.get(key, -1) for key in self.synsets])
        gone = [key for key in self.words if key not in words]
        gone += [key.rsplit(".", 2)[0].replace("_", " ") for key in self.synsets if key not in synsets]
        rows[rows < 0] = len(words) + len(synsets) + np.arange(len(gone))
        return rows, gone


def _keys(english: StoredTable, name: str) -> list[str]:
    return [] if (part := english.optional_part(name)) is None else list(part.keys)
