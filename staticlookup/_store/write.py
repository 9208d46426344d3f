"""Writing a table: checked first, put together beside its destination, and moved into place whole."""

import gzip
import os
import shutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from staticlookup._errors import InputError, TableError
from staticlookup._files.atomic import clear_leftovers, replacing
from staticlookup._files.disk import lies_within, names_in, sha256
from staticlookup._maths.linalg import Array
from staticlookup._search.ivf import build_indexes
from staticlookup._store.card import write_new_card
from staticlookup._store.data import LETTERS, LEVELS, PARTS, Part, TableData
from staticlookup._store.english_keys import packed_keys
from staticlookup._store.language import LANGUAGE_KEYS, RUNNING_WORDS, Mixtures
from staticlookup._store.manifest import (
    CARD,
    ENGLISH_KEYS,
    MANIFEST,
    MAX_COMPACT_TEXT_BYTES,
    MAX_DIMENSIONS,
    MAX_KEY_BYTES,
    MAX_KEYS,
    MIXTURES,
    Manifest,
)
from staticlookup._store.provenance import NO_CREDITS, NOTICES, Credits, notices_file
from staticlookup._store.read import StoredTable
from staticlookup._store.tensors import check_dtype, largest_value, pack_rows, save_tensors, unsound_tensor
from staticlookup._store.text import build_index, line_offsets

if TYPE_CHECKING:
    from staticlookup._store.adapted import StoredAdapted


def check_target(target: Path, *sources: Path) -> None:
    """This comes before any long work. It also restores the table that a killed writer had moved aside."""
    for source in sources:
        check_outside(target, source)
    clear_leftovers(target)
    _check_replaceable(target)


def check_outside(target: Path, source: Path) -> None:
    if lies_within(target, source):
        raise InputError(f"{target} is the source or lies inside it; the source is never changed, so choose another")


def _check_replaceable(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file; a table needs a new or empty folder")
    ours = set()
    if (folder / MANIFEST).exists():
        try:
            manifest = Manifest.read(folder)
        except TableError as error:
            raise InputError(
                f"{folder} holds {MANIFEST!r} but cannot be read as a table, so it is not replaced; remove it, or "
                f"choose a new or empty folder ({error})"
            ) from None
        ours = {MANIFEST, CARD, *manifest.files}
        written = notices_file(manifest.about).encode().split()
        if (folder / NOTICES).is_file() and (folder / NOTICES).read_bytes().split() == written:
            ours.add(NOTICES)
    if foreign := [name for name in names_in(folder) if name not in ours]:
        raise InputError(f"{folder} holds {foreign[0]!r}, which is no part of a table; choose a new or empty folder")


def write_table(
    folder: Path, data: TableData, *, dtype: str = "float32", compact: bool = False, credits: Credits = NO_CREDITS
) -> Manifest:
    """Stores `data`, and replaces any table at `folder`. `compact` compresses text and stores equal rows once.

    `credits` are those of the tables that it was made from.
    """
    check_dtype(dtype)
    check_target(folder)
    dimensions = _check_data(data, dtype)
    folder = folder.resolve()
    with replacing(folder, folder=True) as temporary:
        for name, part in data.parts.items():
            _write_part(temporary, name, part, dtype, compact, data.parts.get("synsets"))
        if not compact and dtype != "int4":
            levels = {name: part.matrix for name, part in data.parts.items() if name in LEVELS.values()}
            for name, index in build_indexes(levels):
                save_tensors(temporary / f"{name}.search.safetensors", index.to_tensors(), aligned=True)
        for name, tensors in data.extras.items():
            save_tensors(temporary / f"{name}.safetensors", tensors)
        counts = {name: len(part.keys) for name, part in data.parts.items()}
        manifest = Manifest(dimensions, dtype, compact, counts, _described(temporary), data.about)
        return _finish(temporary, folder, manifest, credits)


def write_with_extra(folder: Path, source: StoredTable, data: TableData, name: str, credits: Credits) -> Manifest:
    """Stores `data`, which differs from `source` only in `about` and the extra `name`. The other files are copied, so
    the digest stays whichever release wrote them."""
    check_target(folder)
    if fault := unsound_tensor(data.extras[name]):
        raise InputError(f"{name}: {fault!r} holds NaN or infinity")
    folder = folder.resolve()
    with replacing(folder, folder=True) as temporary:
        for file in source.manifest.files:
            (temporary / file).write_bytes(source.buffer(file))
        save_tensors(temporary / f"{name}.safetensors", data.extras[name])
        manifest = replace(source.manifest, files=_described(temporary), about=data.about)
        return _finish(temporary, folder, manifest, credits)


def write_language(
    folder: Path,
    english: StoredTable,
    keys: Sequence[str],
    *,
    shares: Sequence[float],
    minor: Sequence[bool],
    lemmas: Array,
    weights: Sequence[Mapping[int, float]],
    priors: Sequence[Collection[int]],
    letters: Mapping[str, str],
    about: dict[str, Any],
    credits: Credits,
) -> None:
    """Stores a language of `english`, and replaces any table at `folder`.

    Each key has its share of running text, its lemma's position or -1, and a weight for each of its English rows. Its
    synsets come first among those, and each has a prior. `letters` maps a character to the one that stands for it.
    """
    mixtures = Mixtures.of(english.manifest.digest, shares, minor, lemmas, weights, priors)
    check_target(folder)
    _check_keys("words", keys)
    counts, held = {"words": len(keys)}, english.manifest.parts
    if len(mixtures.priors):
        counts["senses"] = len(mixtures.priors)
        counts |= {name: held[name] for name in ("concepts", "synsets") if name in held}
    folder = folder.resolve()
    with replacing(folder, folder=True) as temporary:
        (temporary / LANGUAGE_KEYS).write_bytes(gzip.compress("\n".join([*keys, ""]).encode(), mtime=0))
        (temporary / MIXTURES).write_bytes(mixtures.packed())
        (temporary / ENGLISH_KEYS).write_bytes(packed_keys(english, mixtures.rows))
        if pairs := "".join(map("".join, letters.items())).encode():
            save_tensors(temporary / f"{LETTERS}.safetensors", {"pairs": np.frombuffer(pairs, np.uint8)})
        about = about | {"corpus_words": RUNNING_WORDS}
        manifest = Manifest(english.manifest.dimensions, "float32", False, counts, _described(temporary), about)
        _finish(temporary, folder, manifest, credits | english.credits())


def write_changes(folder: Path, table: "StoredAdapted", about: dict[str, Any]) -> None:
    """Stores an adapted table without its base, and replaces any table at `folder`."""
    check_target(folder)
    folder, own = folder.resolve(), table.manifest
    with replacing(folder, folder=True) as temporary:
        for name, content in table.changes.packed(table.rows).items():
            (temporary / name).write_bytes(content)
        manifest = Manifest(own.dimensions, own.dtype, own.compact, own.parts, _described(temporary), about)
        _finish(temporary, folder, manifest, table.credits())


def _described(temporary: Path) -> dict[str, dict[str, Any]]:
    return {path.name: {"bytes": path.stat().st_size, "sha256": sha256(path)} for path in sorted(temporary.iterdir())}


def _finish(temporary: Path, folder: Path, manifest: Manifest, credits: Credits) -> Manifest:
    (temporary / MANIFEST).write_text(manifest.to_json(), encoding="utf-8", newline="\n")
    Credits.add_notices(temporary, manifest.about)
    for path in temporary.iterdir():
        # safetensors makes its files private; a table is for sharing, like any other file of the user's.
        shutil.copymode(temporary / MANIFEST, path)
        with path.open("r+b") as file:
            os.fsync(file.fileno())
    _check_replaceable(folder)  # again, since writing may have taken minutes
    write_new_card(temporary, folder, manifest, credits)
    return manifest


def _check_data(data: TableData, dtype: str) -> int:
    widths = {part.vectors.shape[1] for part in data.parts.values() if part.vectors is not None}
    if len(widths) != 1 or not 0 < min(widths) <= MAX_DIMENSIONS:
        raise InputError(f"a table needs vectors of one width from 1 to {MAX_DIMENSIONS:,}, found {sorted(widths)}")
    largest = largest_value(dtype)
    for name, part in data.parts.items():
        assert name in PARTS
        _check_keys(name, part.keys)
        for column in (*part.numbers.values(), *part.texts.values(), *([] if name == "forms" else [part.matrix])):
            if len(column) != len(part.keys):
                raise InputError(f"{name}: {len(part.keys):,} keys but {len(column):,} rows")
        if part.vectors is not None:
            sound = (part.vectors.max(axis=1) <= largest) & (part.vectors.min(axis=1) >= -largest)
            if not sound.all():
                key = part.keys[int(sound.argmin())]
                raise InputError(f"{name}: the vector of {key!r} holds NaN, infinity or a value too large for {dtype}")
        if fault := unsound_tensor(part.numbers):
            raise InputError(f"{name}: the column {fault!r} holds NaN or infinity")
    for name, tensors in data.extras.items():
        if fault := unsound_tensor(tensors):
            raise InputError(f"{name}: {fault!r} holds NaN or infinity")
    return int(widths.pop())


def _check_keys(name: str, keys: Sequence[str]) -> None:
    if len(keys) > MAX_KEYS:
        raise InputError(f"{name}: {len(keys):,} keys; the limit is {MAX_KEYS:,}")
    seen = set()
    for key in keys:
        if key in seen:
            raise InputError(f"{name}: the key {key!r} appears twice")
        if not key or "\n" in key or "\r" in key or len(_encoded(key, name)) > MAX_KEY_BYTES:
            raise InputError(f"{name}: the key {key[:80]!r} is empty, spans lines or is over {MAX_KEY_BYTES:,} bytes")
        seen.add(key)


def _encoded(text: str, name: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        place = text[max(0, error.start - 40) : error.end + 40]
        raise InputError(f"{name}: {place!r} holds a lone surrogate, which UTF-8 cannot store") from None


def _write_part(folder: Path, name: str, part: Part, dtype: str, compact: bool, synsets: Part | None) -> None:
    tensors = {column: _narrowed(values) for column, values in part.numbers.items()}
    for column, lines in {"keys": part.keys, **part.texts}.items():
        text = _encoded("".join(line.replace("\n", " ").replace("\r", " ") + "\n" for line in lines), name)
        if column == "keys":
            tensors |= build_index(text, by_lemma=name == "senses")
        if compact:
            if len(text) > MAX_COMPACT_TEXT_BYTES:
                raise InputError(f"{name}: over {MAX_COMPACT_TEXT_BYTES:,} bytes of {column} is too much to be compact")
            (folder / f"{name}.{column}.txt.gz").write_bytes(gzip.compress(text, mtime=0))
        else:
            (folder / f"{name}.{column}.txt").write_bytes(text)
            tensors[f"{column}.offsets"] = line_offsets(text)
    if part.vectors is not None:
        vectors = np.asarray(part.vectors, dtype=np.float32)
        if compact and name != "synsets":
            vectors, tensors["rows"] = _share_rows(vectors, synsets)
        tensors |= pack_rows(vectors, dtype)
    save_tensors(folder / f"{name}.safetensors", tensors)


def _narrowed(values: Array) -> Array:
    """Whole numbers in the smallest type that holds them."""
    if values.dtype.kind not in "iu" or not len(values):
        return values
    low, high = int(values.min()), int(values.max())
    widest = min(low, -high - 1) if low < 0 else high
    return values.astype(np.min_scalar_type(widest))


def _share_rows(vectors: Array, synsets: Part | None) -> tuple[Array, Array]:
    """The distinct rows, and each key's row among them; row `~n` is row n of the synsets."""
    shared = () if synsets is None else np.asarray(synsets.matrix, np.float32)
    known = {row.tobytes(): ~i for i, row in enumerate(shared)}
    own: list[int] = []
    rows = np.empty(len(vectors), np.int32)
    for position, vector in enumerate(vectors):
        rows[position] = known.setdefault(vector.tobytes(), len(own))
        if rows[position] == len(own):
            own.append(position)
    return vectors[own], rows
