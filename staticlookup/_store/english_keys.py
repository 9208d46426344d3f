"""The English keys that a language's rows stand for, by which it finds them again in another bundled table."""

import lzma
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._errors import TableError
from staticlookup._maths.linalg import Array
from staticlookup._store.manifest import BUNDLED_DIGESTS, MAX_COMPACT_TEXT_BYTES
from staticlookup._store.read import StoredTable
from staticlookup._store.tensors import Buffer

# All the keys of the first. A language in format 3 lists none, and a later one spells only those that are not here.
_FIRST_KEYS = Path(__file__).with_name(f"{BUNDLED_DIGESTS[0]}.keys.txt.xz")
_SPELT = "="


class EnglishKeys(NamedTuple):
    words: list[str]
    synsets: list[str]

    @classmethod
    def first(cls) -> "EnglishKeys":
        return cls(*_sections(_FIRST_KEYS.read_bytes()))

    @classmethod
    def unpacked(cls, packed: Buffer, rows: Array, path: Path) -> "EnglishKeys":
        """The keys of a language's distinct `rows`, which ascend."""
        remaining, shift, found = iter(rows.tolist()), 0, cls([], [])
        try:
            for keys, lines, first in zip(found, _sections(packed), cls.first(), strict=True):
                for line, row in zip(lines, remaining, strict=False):
                    shift += 0 if line.startswith(_SPELT) else int(line)
                    keys.append(line[1:] if line.startswith(_SPELT) else first[row + shift])
        except (lzma.LZMAError, ValueError, IndexError):
            raise TableError(f"{path} is damaged; install or build the language again") from None
        return found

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


def packed_keys(english: StoredTable, rows: Array) -> bytes:
    """A key's place in the first table is nearly as far from its row as the last key's was, so only the change in that
    distance is stored. Spelt out, the keys would make a language a third larger."""
    used, start, shift, sections = np.unique(rows), 0, 0, []
    for name, first in zip(EnglishKeys._fields, EnglishKeys.first(), strict=True):
        keys, places, lines = _keys(english, name), {key: place for place, key in enumerate(first)}, []
        for row in used[(used >= start) & (used < start + len(keys))].tolist():
            if (place := places.get(key := keys[row - start])) is None:
                lines.append(f"{_SPELT}{key}\n")
            else:
                lines.append(f"{place - row - shift}\n")
                shift = place - row
        sections.append("".join(lines))
        start += len(keys)
    return lzma.compress("\n".join(sections).encode())


def _sections(packed: Buffer) -> tuple[list[str], list[str]]:
    inflater = lzma.LZMADecompressor(memlimit=MAX_COMPACT_TEXT_BYTES)
    lines = inflater.decompress(packed, MAX_COMPACT_TEXT_BYTES).decode().split("\n")[:-1]
    if not inflater.eof:
        raise lzma.LZMAError
    return lines[: (gap := lines.index(""))], lines[gap + 1 :]


def _keys(english: StoredTable, name: str) -> list[str]:
    return [] if (part := english.optional_part(name)) is None else list(part.keys)
