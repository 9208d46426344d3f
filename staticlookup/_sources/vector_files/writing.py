"""Writing one level as a vector file, a block of rows at a time, with its licence and credits beside it."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._errors import InputError, TableError
from staticlookup._files import decoding
from staticlookup._files.outputs import Recogniser, check_outputs, start_of
from staticlookup._files.sheets import without_formula
from staticlookup._maths.linalg import Floats
from staticlookup._sources.vector_files.columns import TYPES, Columns, columns_of
from staticlookup._sources.vector_files.word2vec import count_numbers
from staticlookup._store.card import render_notice
from staticlookup._store.read import StoredPart
from staticlookup._text.normalise import printable

LABELS = ("synset", "lemmas", "gloss")
_BLOCK_VALUES = 1 << 18
_ROW_GROUP_VALUES = 1 << 22
_SPACE = re.compile("[ \t\v\f]|^\ufeff")  # readers drop a leading byte-order mark

_HEADING = "# Licence and credits of the vectors\n\n"


class Level(NamedTuple):
    keys: Sequence[str]
    dimensions: int
    take: Callable[[slice], Floats]
    labels: Mapping[str, Sequence[str]]
    notice: str = ""  # the licence and credits
    columns: Callable[[], Columns] = dict  # for Parquet alone, since they may need the table's other parts


def write_keyed(path: Path, level: Level, *, header: bool, binary: bool) -> list[str]:
    """Writes word2vec's, GloVe's or fastText's form, and returns notes on what changed."""
    keys = without_spaces(level.keys)
    with decoding.writing(path) as stream:
        if header:
            stream.write(b"%d %d\n" % (len(keys), level.dimensions))
        for rows, vectors in _blocks(level):
            values = [row.tobytes() + b"\n" for row in vectors.astype("<f4")] if binary else _text_lines(vectors, b" ")
            stream.write(b"".join(key.encode() + b" " + line for key, line in zip(keys[rows], values, strict=True)))
    renamed = [(old, new) for old, new in zip(level.keys, keys, strict=True) if old != new]
    if not renamed:
        return []
    old, new = renamed[0]
    return [f"renamed {len(renamed):,} key(s), since a space would end a key: {old!r} is now {new!r}"]


def _text_lines(vectors: Floats, separator: bytes) -> list[bytes]:
    # Nine digits give back the same float32, and `#` keeps the point, so that no row can pass for a header.
    template = separator.join([b"%#.9g"] * vectors.shape[1]) + b"\n"
    return [template % tuple(row) for row in vectors.tolist()]


def write_projector(path: Path, level: Level) -> list[str]:
    """The embedding projector takes two files, and a header on the labels only if they have several columns."""
    if decoding.is_compressed(path):
        raise InputError(f"cannot write {path}: the embedding projector does not read compressed files")
    with decoding.writing(path) as stream, decoding.writing(labels_path(path)) as labels:
        for _, vectors in _blocks(level):
            stream.write(b"".join(_text_lines(vectors, b"\t")))
        stream.flush()  # the labels are put in place first, so the vectors must be known to fit
        if level.labels:
            labels.write("\t".join(["key", *level.labels]).encode() + b"\n")
        for cells in zip(level.keys, *level.labels.values(), strict=True):
            labels.write("\t".join(map(_label, cells)).encode() + b"\n")
    return [f"the labels are in {labels_path(path)}"]


def labels_path(vectors: Path) -> Path:
    return vectors.with_name(f"{vectors.stem}.metadata.tsv")


def _label(text: str) -> str:
    """The projector skips a blank line, which would shift every later label. A spreadsheet may open the file too."""
    cell = printable(text.replace("\t", ", ").strip()) or "_"
    unquoted = cell.lstrip('"')
    return cell if without_formula(unquoted) == unquoted else f"'{cell}"


def write_parquet(path: Path, level: Level) -> list[str]:
    """Writes a row for each key: `key`, as it is; `vector`, a list of float32; and the level's columns."""
    try:
        import pyarrow
        from pyarrow.parquet import ParquetWriter
    except ImportError:
        raise InputError(f"writing {path} needs `pip install 'staticlookup[parquet]'`") from None
    if decoding.is_compressed(path):
        raise InputError(f"cannot write {path}: Parquet compresses itself; end the name in .parquet")
    types = {str: pyarrow.string(), int: pyarrow.int64(), bool: pyarrow.bool_(), list: pyarrow.list_(pyarrow.string())}
    described = level.columns()
    fields = [("key", pyarrow.string()), ("vector", pyarrow.list_(pyarrow.float32(), level.dimensions))]
    fields += [(name, types[TYPES[name]]) for name in described]
    schema = pyarrow.schema(fields, {"license": level.notice} if level.notice else None)
    with decoding.writing(path) as stream, ParquetWriter(stream, schema) as writer:
        for rows, vectors in _blocks(level, _ROW_GROUP_VALUES):
            columns: dict[str, object] = {name: cells[rows] for name, cells in described.items()}
            columns["key"] = level.keys[rows]
            columns["vector"] = pyarrow.FixedSizeListArray.from_arrays(vectors.ravel(), level.dimensions)
            writer.write_table(pyarrow.table(columns, schema))
    return []


WRITERS: dict[str, Callable[[Path, Level], list[str]]] = {
    "word2vec": partial(write_keyed, header=True, binary=False),
    "word2vec-binary": partial(write_keyed, header=True, binary=True),
    "glove": partial(write_keyed, header=False, binary=False),
    "fasttext": partial(write_keyed, header=True, binary=False),
    "projector": write_projector,
    "parquet": write_parquet,
}


def check_export(target: Path, to: str, inputs: Sequence[Path], *, is_named: bool, overwrite: bool) -> None:
    """`is_named` says that the user named the format, and so meant to write a file of it."""
    outputs: list[tuple[Path, Recogniser]] = [
        (target, partial(_has_format, to=to)),
        (notice_path(target), is_own_notice),
    ]
    if to == "projector":
        outputs.append((labels_path(target), partial(_are_labels_of, target)))
    check_outputs(outputs, inputs, overwrite)
    # Swapping the two arguments must not cost anyone their original file.
    if target.exists() and not (is_named or overwrite):
        raise InputError(f"{target} exists; to replace it, give --to {to} or --overwrite")


def _has_format(path: Path, to: str) -> bool:
    """The three forms of a key and its numbers count as one."""
    start = start_of(path)
    if to == "parquet":
        if not (start.startswith(b"PAR1") and find_spec("pyarrow")):
            return False
        from pyarrow.parquet import read_schema

        names = read_schema(path).names
        return names[:2] == ["key", "vector"] and set(names[2:]) <= set(TYPES)
    first, _, rest = start.partition(b"\n")
    if to == "projector":
        return bool(np.array(first.split(b"\t"), float).size) and b"." in first
    if header := re.fullmatch(rb"\d+ (\d+)", first):
        key, _, values = rest.partition(b" ")
        is_binary = values[4 * int(header[1]) :].startswith(b"\n") and b"\n" not in key
        return is_binary or count_numbers(rest.partition(b"\n")[0]) == int(header[1])
    # A list of words with a count or a rating each is no vector file.
    return count_numbers(first) == first.count(b" ") > 1


def _are_labels_of(vectors: Path, labels: Path) -> bool:
    """Tells whether they are as `write_projector` left them: a line to each vector, and no column of the user's."""
    if not vectors.is_file():
        return False
    with vectors.open("rb") as rows, labels.open("rb") as lines:
        first, *others = lines.readline().decode().removesuffix("\n").split("\t")
        is_ours = not others or (first == "key" and set(others) <= set(LABELS))
        return is_ours and sum(1 for _ in rows) == sum(1 for _ in lines) + (not others)


def without_spaces(keys: Sequence[str]) -> list[str]:
    """Each space becomes an underscore; where that gives another row's key, underscores are added at the end."""
    taken = set(keys)
    names = []
    for key in keys:
        if (name := _SPACE.sub("_", key)) != key:
            while name in taken:
                name += "_"
            taken.add(name)
        names.append(name)
    return names


def _blocks(level: Level, values: int = _BLOCK_VALUES) -> Iterator[tuple[slice, Floats]]:
    step = values // level.dimensions
    for start in range(0, len(level.keys), step):
        rows = slice(start, start + step)
        vectors = level.take(rows)
        if not (finite := np.isfinite(vectors).all(axis=1)).all():
            raise TableError(f"the vector of {level.keys[start + int(finite.argmin())]!r} holds NaN or infinity")
        yield rows, vectors


def notice_path(vectors: Path) -> Path:
    return vectors.with_name(f"{vectors.name}.LICENSE.md")


def is_own_notice(path: Path) -> bool:
    return _HEADING.encode() in start_of(path)[:200].replace(b"\r\n", b"\n")


def read_notice(vectors: Path) -> str:
    path = notice_path(vectors)
    return path.read_text(encoding="utf-8-sig", errors="replace") if os.path.isfile(path) else ""  # noqa: PTH113


def write_notice(vectors: Path, notice: str) -> list[str]:
    """With nothing to pass on, the notice of the vectors that these replace is removed. Returns notes."""
    path = notice_path(vectors)
    if notice:
        with decoding.writing(path) as stream:
            stream.write(notice.encode())
        return [f"the licence and credits are in {path}; pass that file on with the vectors"]
    if path.is_file() and is_own_notice(path):
        path.unlink()
    return []


def level_of(part: StoredPart) -> Level:
    table = part.table
    table.check_checksums()
    credits = table.credits()
    # It has a card's form, so that a table made from the file inherits them.
    front_matter = f'---\nlicense: "{credits.licence}"\n---\n' if credits.licence else ""
    terms = render_notice(table.manifest, credits)
    notice = terms and front_matter + _HEADING + terms
    labels = {column: list(lines) for column in LABELS if (lines := part.texts(column))}
    return Level(list(part.keys), table.manifest.dimensions, part.take, labels, notice, partial(columns_of, part))
