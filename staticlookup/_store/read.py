"""Opening a stored table. Files are mapped and their sizes checked; contents are read only when used."""

import os
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from staticlookup._errors import TableError
from staticlookup._forking import cached_property
from staticlookup._maths.linalg import Array, Floats
from staticlookup._store.data import ENCODER, PARTS, Part, SentenceRows, TableData
from staticlookup._store.manifest import (
    BUNDLED_DIGESTS,
    CARD,
    MANIFEST,
    MAX_COMPACT_TEXT_BYTES,
    MAX_KEY_BYTES,
    Manifest,
)
from staticlookup._store.provenance import Credits, Supervision
from staticlookup._store.tensors import (
    SCALED_DTYPES,
    Buffer,
    check_dtype,
    int4_levels,
    map_file,
    stored_form,
    unpack_rows,
    unsound_tensor,
    view_tensors,
)
from staticlookup._store.text import Keys, LeadingKeys, Lines, count_lines, line_offsets

# Tensors that serve the storage itself, unlike the columns of numbers that belong to the keys.
_STORAGE_TENSORS = ("vectors", "scales", "rows")
_LARGEST_VALUE = 1e17  # the writer's bound, with room for rounding
_SENTENCE_ROW_TYPES = [
    {"keys": ("uint8", 1), "codes": (codes, 2), "scales": ("float32", 1)} for codes in ("int8", "uint8")
]
_LARGEST_SCALE = 1e6  # of a sentence row
_BLOCK_VALUES = 1 << 22
_PACKED_AT_ONCE = 1 << 15

Fetch = Callable[[list[str]], None]
Positions = Array | list[int] | slice


class StoredTable:
    """`fetch`, where given, is called with the names of needed files that are not in the folder yet."""

    english: "StoredTable | None" = None  # the table whose rows a language mixes

    def __init__(self, folder: Path, fetch: Fetch | None = None) -> None:
        self.folder = folder
        self._home = folder.absolute()
        self._fetch = fetch
        self._parts: dict[str, StoredPart] = {}
        self._checked: set[str] = set()
        while True:
            # A writer may swap the folder during these few lines, which would pair old keys with new vectors.
            self._place, self._identity = before = _state(folder)
            try:
                self._open()
            except (TableError, FileNotFoundError):
                if _state(folder) == before:
                    raise
            else:
                if _identity(self._place) == self._identity:
                    return

    @cached_property
    def language(self) -> str | None:
        """The code of the language whose rules the words follow, unless they are English's."""
        code = self.manifest.about.get("language", {}).get("code")
        return code if isinstance(code, str) and code != "en" else None

    @property
    def base(self) -> "StoredTable":
        """The table that it is an adaptation of, or else itself."""
        return self

    @property
    def digests(self) -> set[str]:
        """Those that a table made from it may have been made from: its own, or that of any bundled table."""
        return {self.manifest.digest, *BUNDLED_DIGESTS}

    @property
    def supervision(self) -> Supervision:
        return Supervision.of(self.manifest.about, self.folder / MANIFEST)

    @property
    def folders(self) -> list[Path]:
        """The folders that its rows are read from."""
        return [self.folder]

    @property
    def card_path(self) -> Path:
        return self.folder / CARD

    def credits(self) -> Credits:
        """The terms that its card states."""
        if self._fetch and not self.card_path.is_file():
            self._fetch([CARD])
        return Credits.read(self.card_path)

    @property
    def storage(self) -> tuple[str, bool]:
        """The dtype that suits a copy, and whether it is compact."""
        return self.manifest.dtype, self.manifest.compact

    def dtype_of_copy(self, chosen: str | None, *, moved: bool = False) -> str:
        """Rows that were `moved` take 8 bits in place of 4, since rounding them again would double the error."""
        check_dtype(chosen)
        return chosen or ("int8" if moved and self.storage[0] == "int4" else self.storage[0])

    def address(self) -> tuple[Path, Fetch | None]:
        """The arguments that open this very table in another process."""
        place, identity = _state(self._home)
        if identity != self._identity and (identity is None or Manifest.read(place).files != self.manifest.files):
            raise TableError(
                f"{self.folder} was replaced or removed after it was opened, so another process would not get these "
                "vectors; load it again, or `save` the open table to a new folder"
            )
        return self._home, self._fetch

    def is_at_hand(self, part: str) -> bool:
        """Whether the table has this part, and using it would fetch nothing."""
        return part in self.manifest.parts and f"{part}.safetensors" in self._buffers

    def part(self, name: str) -> "StoredPart":
        if name not in self._parts:
            if name not in self.manifest.parts:
                raise TableError(f"{self.folder} has no {name}; it holds {', '.join(self.manifest.parts)}")
            self._parts.setdefault(name, self._new_part(name))
        return self._parts[name]

    def optional_part(self, name: str) -> "StoredPart | None":
        return self.part(name) if name in self.manifest.parts else None

    @property
    def extras(self) -> list[str]:
        return sorted({name.partition(".")[0] for name in self.manifest.files} - set(PARTS))

    def tensors(self, stem: str) -> dict[str, Array]:
        """The tensors of `<stem>.safetensors`: a part, a part's search index, or an extra."""
        name = f"{stem}.safetensors"
        return view_tensors(self.buffer(name), self.folder / name)

    def buffer(self, name: str) -> Buffer:
        if name not in self._buffers:
            if name not in self.manifest.files or self._fetch is None:
                raise TableError(f"{self.folder / MANIFEST} does not list {name}")
            self._fetch(self.manifest.files_of(name.partition(".")[0]))
            self._buffers[name] = self._map(name)
        return self._buffers[name]

    def check_checksums(self) -> None:
        """This comes before the table is copied, since the copy's new checksums would vouch for any damage.

        A file that is yet to be fetched is checked as it arrives.
        """
        from hashlib import sha256

        unchecked = [name for name in self._buffers if name not in self._checked]
        files = self.manifest.files
        if altered := [name for name in unchecked if sha256(self._buffers[name]).hexdigest() != files[name]["sha256"]]:
            raise TableError(
                f"{self.folder}: the checksum of {', '.join(altered)} does not match the manifest, so the table was "
                "altered or damaged; fetch or build it again"
            )
        self._checked.update(unchecked)

    def sentence_rows(self) -> SentenceRows | None:
        if ENCODER not in self.extras:
            return None
        tensors = self.tensors(ENCODER)
        if {name: (str(each.dtype), each.ndim) for name, each in tensors.items()} in _SENTENCE_ROW_TYPES:
            rows = SentenceRows.from_tensors(tensors)
            count = rows.keys.count(b"\n")
            is_whole = rows.codes.shape == (count, self.manifest.dimensions) and rows.scales.shape == (count,)
            if is_whole and rows.HASHED <= count <= rows.MOST and (abs(rows.scales) < _LARGEST_SCALE).all():
                return rows
        raise TableError(f"{self.folder / ENCODER}.safetensors is damaged; fetch or build the table again")

    def verify(self) -> None:
        """Reads everything, to find what opening does not: altered bytes, NaN, duplicate keys or a wrong index."""
        from staticlookup._search.ivf import read_index

        for name in self.manifest.files:
            self.buffer(name)
        self.check_checksums()
        for name, count in self.manifest.parts.items():
            if fault := next(self.part(name).faults(), None):
                raise TableError(f"{self.folder}, {name}: {fault}")
            if (index := f"{name}.search.safetensors") in self.manifest.files:
                read_index(self.tensors(f"{name}.search"), count, self.manifest.dimensions, self.folder / index)
        self.sentence_rows()
        for name in self.extras:
            if label := unsound_tensor(self.tensors(name)):
                raise TableError(f"{self.folder}: {label!r} in {name}.safetensors holds NaN or infinity")

    def read(self) -> TableData:
        """The whole table in memory as float32, to derive another from."""
        self.check_checksums()
        parts = {name: self.part(name).read() for name in self.manifest.parts}
        return TableData(parts, self.manifest.about, {name: self.tensors(name) for name in self.extras})

    def _new_part(self, name: str) -> "StoredPart":
        return StoredPart(self, name)

    def _open(self) -> None:
        self.manifest = Manifest.read(self._place)
        # Mapping everything now keeps this table whole if the folder is replaced while it is open.
        self._buffers = {
            name: self._map(name)
            for name in self.manifest.files
            if self._fetch is None or (self._place / name).is_file()
        }

    def _map(self, name: str) -> Buffer:
        path = self._place / name
        if not path.is_file():
            raise TableError(f"{path} is missing; fetch or build the table again")
        if path.is_symlink() and not _stays_with_table(path):
            raise TableError(
                f"{path} is a link to {path.resolve()}; a table never points outside its folder, "
                "so put the file itself there"
            )
        buffer = map_file(path)
        if len(buffer) != (expected := self.manifest.files[name]["bytes"]):
            raise TableError(
                f"{path} has {len(buffer):,} bytes, but the manifest says {expected:,}: "
                + _size_mismatch_cause(buffer, name)
            )
        return buffer


class StoredPart:
    _tensors: Mapping[str, Array] = {}  # a part that is derived from others has none

    def __init__(self, table: StoredTable, name: str) -> None:
        self.table = table
        self.name = name
        self._count = table.manifest.parts[name]
        self.path = table.folder / f"{name}.safetensors"
        self.searched = self  # the part whose stored rows a search reads
        self._tensors = table.tensors(name)
        self._texts: dict[str, Lines] = {}
        if name != "forms":
            self._check_vectors()

    def __len__(self) -> int:
        return self._count

    @cached_property
    def keys(self) -> Keys:
        return Keys(*self._lines("keys"), *self._key_index, by_lemma=self.name == "senses")

    def leading_keys(self, count: int) -> Keys:
        """At least the first `count` keys. Unpacking no more than those shortens a first query."""
        if "keys" in vars(self) or not self.table.manifest.compact:
            return self.keys
        name = f"{self.name}.keys.txt.gz"
        text = _first_lines(self.table.buffer(name), count)
        if not count <= count_lines(text) <= self._count:
            return self.keys
        return LeadingKeys(text, line_offsets(text), self.table.folder / name, *self._key_index, self.name == "senses")

    @property
    def _key_index(self) -> tuple[Array, Array]:
        starts = self._tensor("index.starts", (self._count // 2 + 2,), "u")
        return starts, self._tensor("index.members", (self._count,), "u")

    def numbers(self, column: str) -> Array | None:
        return self._tensor(column, (self._count,), "iuf") if column in self._tensors else None

    def texts(self, column: str) -> Lines | None:
        if column not in self._texts and column in self._text_names:
            self._texts[column] = Lines(*self._lines(column))
        return self._texts.get(column)

    def number_at(self, column: str, position: int) -> int | None:
        numbers = self.numbers(column)
        return None if numbers is None or numbers[position] < 0 else int(numbers[position])

    def text_at(self, column: str, position: int) -> str:
        texts = self.texts(column)
        return "" if texts is None else texts[position]

    def number_columns(self) -> dict[str, Array]:
        names = [name for name in self._tensors if "." not in name and name not in _STORAGE_TENSORS]
        return {name: self._tensor(name, (self._count,), "iuf") for name in names}

    def text_columns(self) -> dict[str, Lines]:
        return {name: lines for name in self._text_names if (lines := self.texts(name)) is not None}

    def take(self, positions: Positions) -> Floats:
        """float32 vectors of the keys at `positions`.

        A slice of a plain float32 table is a read-only view. Slices are not searched for NaN, as that would read them.
        """
        vectors = self.take_unchecked(positions)
        if not isinstance(positions, slice) and not np.isfinite(vectors).all():
            raise TableError(f"{self.path}: a vector holds NaN or infinity; fetch or build the table again")
        return vectors

    def vector(self, position: int) -> Floats:
        """Does as `take` does for one key, and sooner if its row is its own and in 4 bits."""
        if self.table.manifest.dtype == "int4" and (tensors := self._tensors):
            row = tensors["rows"].item(position) if "rows" in tensors else position
            if 0 <= row < len(tensors["scales"]) and abs(scale := tensors["scales"].item(row)) < _LARGEST_VALUE:
                vector: Floats = int4_levels(tensors["vectors"][row])[: self.table.manifest.dimensions] * scale
                return vector
        vector = np.asarray(self.take([position])[0])
        return vector

    def take_checked(self, positions: slice) -> Floats:
        """This serves arithmetic over all these rows, which one damaged value would spoil."""
        vectors = self.take_unchecked(positions)
        if not -_LARGEST_VALUE < vectors.min(initial=0) <= vectors.max(initial=0) < _LARGEST_VALUE:
            raise TableError(
                f"{self.path}: a vector holds NaN, infinity or a value too large to have been written; "
                "fetch or build the table again"
            )
        return vectors

    def take_unchecked(self, positions: Positions) -> Floats:
        """This serves search, which finds NaN as it measures the rows."""
        manifest = self.table.manifest
        if manifest.dtype not in SCALED_DTYPES:
            return unpack_rows(self.stored(positions, "vectors")[0], None, manifest.dimensions)
        vectors, scales = self.stored(positions, "vectors", "scales")
        return unpack_rows(vectors, scales, manifest.dimensions)

    def stored(self, positions: Positions, *names: str) -> list[Array]:
        """These keys' `vectors` or `scales` as they are stored. Rows that lie in order are not copied."""
        tensors, is_slice = [self._tensors[name] for name in names], isinstance(positions, slice)
        if "rows" not in self._tensors:
            return [own[positions] if isinstance(positions, slice) else own.take(positions, axis=0) for own in tensors]
        rows = self._tensors["rows"][positions]
        if is_slice and len(rows) and 0 <= rows[0] <= rows[-1] < len(tensors[0]) and (np.diff(rows) == 1).all():
            return [own[rows[0] : rows[-1] + 1] for own in tensors]
        try:
            if not np.count_nonzero(borrowed := rows < 0):
                return [own.take(rows, axis=0) for own in tensors]
            synsets, places = self.table.part("synsets")._tensors, np.where(borrowed, ~rows, 0)
            gathered = [synsets[name].take(places, axis=0) for name in names]
            for each, own in zip(gathered, tensors, strict=True):
                each[~borrowed] = own.take(rows[~borrowed], axis=0)
        except IndexError:
            raise TableError(f"{self.path}: a key points to a row that does not exist") from None
        return gathered

    def read(self) -> Part:
        return Part(
            list(self.keys),
            None if self.name == "forms" else self.take_checked(slice(None)),
            self.number_columns(),
            {name: list(lines) for name, lines in self.text_columns().items()},
        )

    def faults(self) -> Iterator[str]:
        """What is wrong with the keys, the columns and the vectors."""
        seen = set()
        for position, key in enumerate(self.keys):
            if key in seen:
                yield f"duplicate key {key!r}"
            if self.keys.find(key) != position:
                yield f"the key index does not lead to {key!r}"
            seen.add(key)
        if column := unsound_tensor(self.number_columns()):
            yield f"the column {column!r} holds NaN or infinity"
        for column, lines in self.text_columns().items():
            if any(lines[position] != line for position, line in enumerate(lines)):
                yield f"the column {column!r} does not match its offsets"
        step = _BLOCK_VALUES // self.table.manifest.dimensions
        for start in range(0, len(self), step) if self.name != "forms" else ():
            finite = np.isfinite(self.take(slice(start, start + step))).all(axis=1)
            if not finite.all():
                yield f"the vector of {self.keys[start + int(finite.argmin())]!r} holds NaN or infinity"

    def _check_vectors(self) -> None:
        manifest = self.table.manifest
        rows = self._count
        if "rows" in self._tensors:
            self._tensor("rows", (self._count,), "i")
            rows = len(np.atleast_1d(self._tensors.get("vectors", [])))
        expected, width = stored_form(manifest.dtype, manifest.dimensions)
        if (dtype := self._tensor("vectors", (rows, width), "iuf").dtype) != expected:
            raise TableError(f"{self.path}: the vectors are {dtype}, but the manifest says {manifest.dtype}")
        if manifest.dtype in SCALED_DTYPES:
            self._tensor("scales", (rows,), "f")

    def _tensor(self, name: str, shape: tuple[int, ...], kinds: str) -> Array:
        tensor = self._tensors.get(name)
        if tensor is None or tensor.shape != shape or tensor.dtype.kind not in kinds:
            found = "no such tensor" if tensor is None else f"{tensor.dtype} of shape {tensor.shape}"
            raise TableError(f"{self.path}: the manifest calls for {name!r} of shape {shape}, found {found}")
        return tensor

    @cached_property
    def _text_names(self) -> list[str]:
        files = (name.split(".") for name in self.table.manifest.files_of(self.name))
        return [name[1] for name in files if name[2:3] == ["txt"] and name[1] != "keys"]

    def _lines(self, column: str) -> tuple[Buffer, Array, Path]:
        name = f"{self.name}.{column}.txt{'.gz' if self.table.manifest.compact else ''}"
        text, path = self.table.buffer(name), self.table.folder / name
        if self.table.manifest.compact:
            text = inflate(text, path)
            offsets = line_offsets(text) if count_lines(text) == self._count else None
        else:
            offsets = self._tensor(f"{column}.offsets", (self._count + 1,), "u")
        if offsets is None or offsets[-1] != len(text):
            raise TableError(f"{path} does not hold the {self._count:,} lines that the manifest promises")
        return text, offsets, path


def _size_mismatch_cause(buffer: Buffer, name: str) -> str:
    if buffer[:200].startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer; run `git lfs pull`"
    if name.endswith(".txt") and b"\r\n" in buffer[: 2 * MAX_KEY_BYTES]:
        return "its line endings were changed to CRLF; fetch the table again, in Git with core.autocrlf=false"
    return "it is cut short or belongs to another table; fetch or build the table again"


def find_folder(folder: Path) -> Path | None:
    """Where its files are, if it is a folder. A writer that replaces it moves it aside for a moment."""
    # os.path takes any text, where pathlib raises on a name that is too long.
    for _ in range(2):  # the writer may finish between the two looks
        if os.path.isdir(folder):  # noqa: PTH112
            return folder
        from staticlookup._files.atomic import moved_aside

        with suppress(OSError, ValueError, RuntimeError):
            if not folder.is_file() and (aside := moved_aside(folder)):
                return aside
    return None


def has_manifest(folder: Path) -> bool:
    return _state(folder)[1] is not None


def _state(folder: Path) -> tuple[Path, tuple[int, int] | None]:
    for _ in range(3):  # it may move between being found and being looked into
        place = find_folder(folder) or folder
        if identity := _identity(place):
            break
    return place, identity


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        status = (folder / MANIFEST).stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_mtime_ns


def _stays_with_table(link: Path) -> bool:
    """A link may lead to a file in the folder or, as in the Hub's cache, to the store that the manifest links to."""
    home, manifest = link.resolve().parent, link.with_name(MANIFEST)
    if home.is_relative_to(link.parent.resolve()):
        return True
    if not manifest.is_symlink():
        return False
    store = (link.parent / manifest.readlink()).parent.resolve()
    # The cache keeps large files in CACHE/blobs/XX, to share them among its CACHE/REPOSITORY/blobs.
    return home == store or home.parent == (store.parent.parent / "blobs").resolve()


def _first_lines(packed: Buffer, count: int) -> bytes:
    """Gives fewer if the file is damaged."""
    inflater, pieces, size = zlib.decompressobj(wbits=31), [], 0
    with suppress(zlib.error):
        for start in range(0, len(packed), _PACKED_AT_ONCE):
            if count <= 0 or size > MAX_COMPACT_TEXT_BYTES:
                break
            pieces.append(piece := inflater.decompress(packed[start : start + _PACKED_AT_ONCE]))
            count, size = count - count_lines(piece), size + len(piece)
    return b"".join(pieces)


def inflate(packed: Buffer, path: Path) -> bytes:
    inflater = zlib.decompressobj(wbits=31)
    try:
        text = inflater.decompress(packed, MAX_COMPACT_TEXT_BYTES + 1)
    except zlib.error as error:
        raise TableError(f"{path} is damaged: {error}") from None
    if len(text) > MAX_COMPACT_TEXT_BYTES:
        raise TableError(f"{path} unpacks to more than the limit of {MAX_COMPACT_TEXT_BYTES:,} bytes")
    if not inflater.eof:
        raise TableError(f"{path} is cut short; fetch or build the table again")
    return text
