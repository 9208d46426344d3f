"""The vector files' side of converting: the formats, which one a target implies, and what an import records."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from staticlookup._errors import InputError
from staticlookup._exchange.writing import Level, write_keyed, write_parquet, write_projector
from staticlookup._userfiles import compression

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
    # Swapping the two arguments must not cost anyone their original file.
    if implied and target.exists():
        raise InputError(f"{target} exists; to replace it, give --to {implied}")
    return implied or "table"


def imported_from(path: Path) -> dict[str, Any]:
    """All that a table made from this vector file knows of its origin."""
    return {"imported": {"name": path.name, "bytes": path.stat().st_size}}
