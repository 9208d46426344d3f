"""A saved index: one uncompressed zip file, described in docs/format.md, which records the table that made it.

One file is replaced in one step, so no kill can leave half an index, and zip keeps a checksum of each member.
"""

import json
import os
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from staticlookup._errors import InputError, TableError
from staticlookup._files.atomic import replacing
from staticlookup._files.disk import names_in
from staticlookup._sources.opening import pickled
from staticlookup._store.language import StoredLanguage
from staticlookup._table import Table, load, stored_of
from staticlookup.documents._rows import BLOCK_ROWS, Block, TextVectors

FILE_NAME = "index.zip"
VERSION = 1
_FORMAT = "staticlookup-documents"
_ABOUT = "index.json"

Stamp = tuple[tuple[int, int], ...]


class Origin(NamedTuple):
    """The table that made the vectors. `places` are where it was, from the root and from the index's folder; the
    bundled table has none. For a language they are its English table's, and `language` has its code or its own."""

    digest: str
    dimensions: int
    places: list[str]
    language: tuple[str, ...] = ()


class Input(NamedTuple):
    """A file or folder that the command read texts from. Its `places` are as those of `Origin`."""

    places: list[str]
    worksheet: str | None


class Contents(NamedTuple):
    texts: list[str]
    sources: list[str | None]
    wholes: TextVectors
    passages: TextVectors


def is_index(folder: Path) -> bool:
    try:
        with zipfile.ZipFile(folder / FILE_NAME) as archive:
            return _ABOUT in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def is_lone_file(folder: Path) -> bool:
    """Whether the folder holds only a file with an index's name, as a damaged index does."""
    return folder.is_dir() and [name for name in names_in(folder) if not name.startswith(".")] == [FILE_NAME]


def check_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; an index needs a folder")
    if (folder / FILE_NAME).exists() and not is_index(folder):
        raise InputError(
            f"{folder / FILE_NAME} is damaged or no index, so it is not replaced; move it, or save elsewhere"
        )


@contextmanager
def taking_turns(folder: Path) -> Iterator[None]:
    """One writer at a time. Readers need none."""
    from filelock import FileLock

    check_folder(folder)
    path = folder.resolve() / ".adding.lock"
    is_new = not folder.exists()
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file, FileLock(path):
            try:
                if not os.path.samestat(os.fstat(file.fileno()), path.stat()):
                    continue
            except FileNotFoundError:  # the last writer removed the file that this one waited for
                continue
            try:
                yield
            finally:
                with suppress(OSError):  # Windows removes no open file
                    path.unlink()
                    if is_new:
                        path.parent.rmdir()  # only if nothing was saved
            return


def write_index(
    folder: Path, origin: Origin, contents: Contents, inputs: list[Input] | None, expected: Stamp | None
) -> Stamp:
    """Within `taking_turns`. With `expected`, no other index than the one with that stamp is replaced."""
    table = {name: value for name, value in origin._asdict().items() if value != ()}
    about = {"format": _FORMAT, "version": VERSION, "table": table}
    if inputs is not None:
        about["inputs"] = [each._asdict() for each in inputs]
    target = folder.resolve() / FILE_NAME
    with replacing(target) as temporary:
        with temporary.open("wb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                _write(archive, _ABOUT, [_as_json(about)])
                _write(archive, "texts.json", _json_list(contents.texts))
                _write(archive, "sources.json", _json_list(contents.sources))
                for name, rows in (("wholes", contents.wholes), ("passages", contents.passages)):
                    _write(archive, f"{name}.vectors", (each.vectors.astype("<f4").tobytes() for each in rows.blocks))
                    _write(archive, f"{name}.spans", (each.spans.astype("<i8").tobytes() for each in rows.blocks))
            file.flush()
            os.fsync(file.fileno())
        stamp = stamp_of(archive)
        if expected is not None and target.exists():
            with opened_index(folder) as current:
                if stamp_of(current) not in (expected, stamp):
                    raise InputError(
                        f"{folder} has changed since this index was opened or saved, so it is not replaced; open it "
                        "again and add the new texts to that, save elsewhere, or pass `overwrite=True`"
                    )
    return stamp


def stamp_of(archive: zipfile.ZipFile) -> Stamp:
    """Differs if the texts, their sources or the table do."""
    return tuple((each.file_size, each.CRC) for each in archive.infolist() if each.filename.endswith(".json"))


@contextmanager
def opened_index(folder: Path) -> Iterator[zipfile.ZipFile]:
    """All that is read through it is of one index, even if another is saved meanwhile."""
    check_exists(folder)
    path = folder / FILE_NAME
    with path.open("rb") as file:
        with _reporting_damage(path):
            archive = zipfile.ZipFile(file)
        size = os.fstat(file.fileno()).st_size
        if any(each.compress_type != zipfile.ZIP_STORED or each.file_size > size for each in archive.infolist()):
            raise InputError(f"{path} is compressed or damaged; index the texts again")
        yield archive


def read_origin(archive: zipfile.ZipFile) -> Origin:
    with _reporting_damage(archive.filename):
        about = json.loads(archive.read(_ABOUT))
        _require(about["format"] == _FORMAT, "it names another format")
        if about["version"] > VERSION:
            raise InputError(
                f"{archive.filename} is an index of version {about['version']}, and this release reads up to version "
                f"{VERSION}; upgrade with `pip install -U staticlookup`"
            )
        table = about["table"]
        places, language = list(map(str, table["places"])), tuple(map(str, table.get("language", ())))
        return Origin(str(table["digest"]), int(table["dimensions"]), places, language)


def read_inputs(archive: zipfile.ZipFile) -> list[Input] | None:
    with _reporting_damage(archive.filename):
        if (inputs := json.loads(archive.read(_ABOUT)).get("inputs")) is None:
            return None
        _require(all(each["places"] for each in inputs), "an input has no place")
        return [Input(list(map(str, each["places"])), each["worksheet"]) for each in inputs]


def read_texts(archive: zipfile.ZipFile) -> tuple[list[str], list[str | None]]:
    with _reporting_damage(archive.filename):
        texts, sources = (json.loads(archive.read(name)) for name in ("texts.json", "sources.json"))
        are_paired = type(texts) is type(sources) is list and len(texts) == len(sources)
        _require(are_paired, "texts and sources do not pair up")
        _require(set(map(type, texts)) <= {str} and set(map(type, sources)) <= {str, type(None)}, "a text is no string")
        return texts, sources


def read_rows(archive: zipfile.ZipFile, name: str, dimensions: int, texts: list[str]) -> TextVectors:
    with _reporting_damage(archive.filename), archive.open(f"{name}.vectors") as stream:
        spans = np.frombuffer(archive.read(f"{name}.spans"), "<i8").reshape(-1, 3)
        _require(((spans[:, 0] >= 0) & (spans[:, 0] < len(texts))).all(), "a row belongs to no text")
        blocks = []
        for start in range(0, len(spans), BLOCK_ROWS):
            own = spans[start : start + BLOCK_ROWS]
            vectors = np.frombuffer(stream.read(4 * dimensions * len(own)), "<f4").reshape(len(own), dimensions)
            _require(np.isfinite(vectors).all(), "a vector holds NaN or infinity")
            blocks.append(Block(vectors, own))
        _require(not stream.read(1), "it has more vectors than spans")
    return TextVectors(blocks)


def check_exists(folder: Path) -> None:
    if not (folder / FILE_NAME).is_file():
        raise InputError(f"{folder} is no saved index: it has no {FILE_NAME}")


def _write(archive: zipfile.ZipFile, name: str, chunks: Iterable[bytes]) -> None:
    with archive.open(name, "w", force_zip64=True) as stream:
        stream.writelines(chunks)


def _as_json(value: Any) -> bytes:
    # A Python string may hold half an emoji, which comes back as it was.
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace")


def _json_list(items: list[Any]) -> Iterator[bytes]:
    """A block at a time, so that the texts are never in memory twice."""
    yield b"["
    for start in range(0, len(items), BLOCK_ROWS):
        yield (b", " if start else b"") + _as_json(items[start : start + BLOCK_ROWS])[1:-1]
    yield b"]"


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


@contextmanager
def _reporting_damage(path: object) -> Iterator[None]:
    try:
        yield
    except (InputError, PermissionError):
        raise
    except (zipfile.BadZipFile, OSError, EOFError, RuntimeError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error!s:.200}); index the texts again") from None


def origin_of(table: Table, folder: Path) -> Origin:
    place, _, *languages = pickled(stored_of(table))
    language = [name for each in languages for name in ([each] if isinstance(each, str) else places_of(each, folder))]
    return Origin(table.digest, table.vector_size, [] if place is None else places_of(place, folder), tuple(language))


def is_changed_by_release(origin: Origin, table: Table, folder: Path) -> bool:
    """Whether `table` is the recorded one but for what comes with the packages: the bundled table and its languages."""
    own, stored = origin_of(table, folder), stored_of(table)
    if not isinstance(stored, StoredLanguage):
        return not (origin.places or origin.language or own.places)
    is_installed = not Path(own.language[0]).is_absolute()
    return (is_installed and own.language == origin.language) or stored.had_digest(origin.digest)


def places_of(place: Path, folder: Path) -> list[str]:
    """The second still holds when the table and the index in `folder` are moved together."""
    places = [str(place.resolve())]
    with suppress(ValueError):  # on another of Windows' drives
        places.append(Path(os.path.relpath(place.resolve(), folder.resolve())).as_posix())
    return places


def find_table(origin: Origin, folder: Path) -> Table:
    """The recorded table; failing that, whichever table now stands in its place."""
    table = _find_folder(origin, folder) if origin.places else load()
    if not origin.language:
        return table
    places = [folder / place for place in origin.language if Path(origin.language[0]).is_absolute()]
    return table.language(next(filter(Path.is_dir, places), origin.language[0]))


def _find_folder(origin: Origin, folder: Path) -> Table:
    found = []
    for place in origin.places:
        # Not skipped if it is missing: `load` waits for a table that is being replaced.
        if not (folder / place).is_file():
            with suppress(TableError):
                found.append(load((folder / place).resolve()))
    if not found:
        raise TableError(
            f"{folder} was made with the table {origin.places[0]}, which is no longer there; name it where it is now, "
            "with `table` or --table"
        )
    return next((table for table in found if table.digest == origin.digest), found[0])
