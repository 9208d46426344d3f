"""manifest.json: what a table holds, where it came from, and the size and checksum of each file."""

import json
import math
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from staticlookup._errors import InputError, TableError
from staticlookup._store.data import ENCODER, PARTS, SENTENCE_DTYPE
from staticlookup._store.provenance import without_paths, wordnet_version
from staticlookup._store.tensors import DTYPES

BUNDLED = Path(__file__).parents[1] / "_bundled"
MANIFEST = "manifest.json"
CARD = "README.md"
FORMAT = "staticlookup"
NEWEST_VERSION = 5
MIXTURES = "words.mixtures.safetensors.gz"  # only a language has this file
ENGLISH_KEYS = "words.english.txt.xz"
CHANGED_KEYS, CHANGED_ROWS = "words.changes.json.gz", "words.changes.safetensors.gz"  # an adapted table's files
ADAPTATION = "adaptation"  # in `about`
# The digest of every table that was ever bundled. A language of any of them opens beside all the others.
BUNDLED_DIGESTS = ("336ffc36ffb71c4d", "06ae1f570a66b3b8")

MAX_KEYS = 100_000_000
MAX_DIMENSIONS = 65_536
MAX_KEY_BYTES = 4_096
MAX_COMPACT_TEXT_BYTES = 256 << 20
MAX_MANIFEST_BYTES = 64 << 20
_FIELD_TYPES = {"dimensions": int, "dtype": str, "compact": bool, "parts": dict, "files": dict, "about": dict}
# The fields of `about` that a table derived from this one reads or adds to.
_ABOUT_TYPES = {
    **dict.fromkeys(["recipe", "model", "wordnet", "coverage", "language", ADAPTATION], dict),
    **dict.fromkeys(["knowledge", "steps", "evidence"], list),
}
_FILE_NAME = re.compile(r"[a-z0-9_]{1,60}(\.[a-z0-9_]{1,60}){1,3}")


@dataclass(frozen=True)
class Manifest:
    dimensions: int
    dtype: str
    compact: bool
    parts: dict[str, int]  # the number of keys in each
    files: dict[str, dict[str, Any]]  # "bytes" and "sha256" of each
    about: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        if not path.is_file():
            raise TableError(f"{folder} is not a table: it has no {MANIFEST}")
        if path.stat().st_size > MAX_MANIFEST_BYTES:
            raise TableError(f"{path} is larger than the limit of {MAX_MANIFEST_BYTES:,} bytes")
        try:
            fields = json.loads(path.read_bytes(), parse_float=_finite, parse_constant=_finite)
        except (ValueError, RecursionError) as error:
            raise TableError(f"{path} is not valid JSON: {error}") from None
        if not isinstance(fields, dict) or fields.get("format") != FORMAT:
            raise TableError(f"{path} is not the manifest of a staticlookup table")

        def checked(name: str, kind: type) -> Any:
            if type(fields.get(name)) is not kind:
                raise TableError(f"{path}: {name!r} should be of type {kind.__name__}, found {fields.get(name)!r:.80}")
            return fields[name]

        if not 1 <= (version := checked("format_version", int)) <= NEWEST_VERSION:
            cure = "upgrade staticlookup" if version > NEWEST_VERSION else "fetch or build the table again"
            raise TableError(
                f"{path}: the table has format version {version}, and this release reads 1 to {NEWEST_VERSION}; {cure}"
            )
        manifest = cls(**{name: checked(name, kind) for name, kind in _FIELD_TYPES.items()})
        _check(manifest, path)
        return manifest

    @classmethod
    def is_in(cls, folder: Path) -> bool:
        try:
            return bool(cls.read(folder))
        except TableError:
            return False

    @property
    def version(self) -> int:
        """The oldest format that can hold the table, so that earlier releases go on opening all that they can."""
        if CHANGED_ROWS in self.files:
            return 5
        if MIXTURES in self.files:
            return 4 if ENGLISH_KEYS in self.files else 3
        if SENTENCE_DTYPE in self.about and self.files_of(ENCODER):
            return 4
        return 2 if self.dtype == "int4" else 1

    @property
    def digest(self) -> str:
        """It covers the stored keys, rows and columns. The search index and the other extras change no vector."""
        import hashlib

        names = [name for part in (*self.parts, ENCODER) for name in self.files_of(part) if ".search." not in name]
        checksums = " ".join(f"{name} {self.files[name]['sha256']}" for name in sorted(names))
        return hashlib.sha256(checksums.encode(errors="replace")).hexdigest()[:16]

    @property
    def wordnet_version(self) -> str | None:
        return wordnet_version(self.about)

    def without_paths(self) -> "Manifest":
        return replace(self, about=without_paths(self.about))

    def files_of(self, owner: str) -> list[str]:
        """The files of a part or an extra, which all start with its name."""
        return [name for name in self.files if name.partition(".")[0] == owner]

    def to_json(self) -> str:
        fields = {"format": FORMAT, "format_version": self.version, **asdict(self)}
        try:
            text = json.dumps(fields, indent=2, allow_nan=False) + "\n"
        except (ValueError, TypeError) as error:
            raise InputError(f"the table's description cannot be stored as JSON: {error}") from None
        if len(text) > MAX_MANIFEST_BYTES:
            raise InputError(f"the table's description is larger than the limit of {MAX_MANIFEST_BYTES:,} bytes")
        return text


def digest_beside(written: str, base: str) -> str:
    """The digest of files whose vectors come from another table's."""
    from hashlib import sha256

    return sha256(f"{written} {base}".encode()).hexdigest()[:16]


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text:.40} is not a finite number")
    return number


def _check(manifest: Manifest, path: Path) -> None:
    if not 0 < manifest.dimensions <= MAX_DIMENSIONS:
        raise TableError(f"{path}: {manifest.dimensions:,} dimensions; the limit is 1 to {MAX_DIMENSIONS:,}")
    if manifest.dtype not in DTYPES:
        raise TableError(f"{path}: dtype {manifest.dtype!r:.80} is not one of {', '.join(DTYPES)}")
    if not manifest.parts:
        raise TableError(f"{path}: the table has no parts")
    for name, count in manifest.parts.items():
        if name not in PARTS:
            raise TableError(f"{path}: unknown part {name!r:.80}")
        if type(count) is not int or not 0 <= count <= MAX_KEYS:
            raise TableError(f"{path}: {name} claims {count!r:.80} keys; the limit is {MAX_KEYS:,}")
    for name, kind in _ABOUT_TYPES.items():
        if not isinstance(value := manifest.about.get(name, kind()), kind):
            raise TableError(f"{path}: {name!r} in 'about' should be of type {kind.__name__}, found {value!r:.80}")
    for name, entry in manifest.files.items():
        if not _FILE_NAME.fullmatch(name):
            raise TableError(f"{path}: {name!r:.80} is not a plain file name; a table never points outside its folder")
        if not (isinstance(entry, dict) and type(entry.get("bytes")) is int and type(entry.get("sha256")) is str):
            raise TableError(f"{path}: the entry for {name} needs 'bytes' and 'sha256'")
