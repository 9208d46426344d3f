"""The vector files' side of converting: the formats, which one a target implies, and what an import records."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from staticlookup._errors import InputError
from staticlookup._exchange.notice import is_own_notice, notice_path
from staticlookup._exchange.text import count_numbers
from staticlookup._exchange.writing import (
    Level,
    are_labels_of,
    is_parquet_export,
    labels_path,
    write_keyed,
    write_parquet,
    write_projector,
)
from staticlookup._userfiles import compression
from staticlookup._userfiles.outputs import Recogniser, check_outputs, start_of

WRITERS: dict[str, Callable[[Path, Level], list[str]]] = {
    "word2vec": partial(write_keyed, header=True, binary=False),
    "word2vec-binary": partial(write_keyed, header=True, binary=True),
    "glove": partial(write_keyed, header=False, binary=False),
    "fasttext": partial(write_keyed, header=True, binary=False),
    "projector": write_projector,
    "parquet": write_parquet,
}
FORMATS = ("table", *WRITERS, "model2vec")
_BY_SUFFIX = {
    ".txt": "word2vec",
    ".bin": "word2vec-binary",
    ".vec": "fasttext",
    ".tsv": "projector",
    ".parquet": "parquet",
}


def target_format(target: Path, to: str | None) -> str:
    if to is not None:
        if to.lower() not in FORMATS:
            raise InputError(f"unknown format {to!r}; the formats are {', '.join(FORMATS)}")
        return to.lower()
    if target.is_dir():
        return "table"
    implied = _BY_SUFFIX.get(compression.plain_suffix(target))
    if implied is None and (compression.is_compressed(target) or target.suffix.lower() == ".csv"):
        raise InputError(f"{target} does not tell its format; give --to with one of {', '.join(FORMATS)}")
    return implied or "table"


def check_export(target: Path, to: str, inputs: Sequence[Path], *, is_named: bool, overwrite: bool) -> None:
    """`is_named` says that the user named the format, and so meant to write a file of it."""
    outputs: list[tuple[Path, Recogniser]] = [
        (target, partial(_has_format, to=to)),
        (notice_path(target), is_own_notice),
    ]
    if to == "projector":
        outputs.append((labels_path(target), partial(are_labels_of, target)))
    check_outputs(outputs, inputs, overwrite)
    # Swapping the two arguments must not cost anyone their original file.
    if target.exists() and not (is_named or overwrite):
        raise InputError(f"{target} exists; to replace it, give --to {to} or --overwrite")


def _has_format(path: Path, to: str) -> bool:
    """The three forms of a key and its numbers count as one."""
    start = start_of(path)
    if to == "parquet":
        return start.startswith(b"PAR1") and is_parquet_export(path)
    first, _, rest = start.partition(b"\n")
    if to == "projector":
        return bool(np.array(first.split(b"\t"), float).size) and b"." in first
    if header := re.fullmatch(rb"\d+ (\d+)", first):
        key, _, values = rest.partition(b" ")
        is_binary = values[4 * int(header[1]) :].startswith(b"\n") and b"\n" not in key
        return is_binary or count_numbers(rest.partition(b"\n")[0]) == int(header[1])
    # A list of words with a count or a rating each is no vector file.
    return count_numbers(first) == first.count(b" ") > 1


def imported_from(path: Path) -> dict[str, Any]:
    """All that a table made from this vector file knows of its origin."""
    return {"imported": {"name": path.name, "bytes": path.stat().st_size}}
