"""Which files a name means, where the shell expands no wildcards or the file system ignores case."""

import glob
import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from staticlookup._userfiles.disk import is_litter


def expand_wildcards(names: Iterable[str | Path] | None) -> list[str]:
    """As a Unix shell does, and those of Windows do not. A name that exists, or that matches nothing, stays."""
    return [match for name in names or () for match in _matches(os.fspath(name))]


def is_same_place(first: Path, second: Path) -> bool:
    """New names that differ only in case count as one, since on Windows and macOS they will be."""
    first, second = first.resolve(), second.resolve()
    if first.exists() or second.exists():
        return first.exists() and second.exists() and first.samefile(second)
    if _blind(first.name) != _blind(second.name):
        return False
    return is_same_place(first.parent, second.parent) if first.name else first == second


def lies_within(path: Path, folder: Path) -> bool:
    """Whether it is `folder`, or anywhere below."""
    path = path.resolve()
    return any(is_same_place(each, folder) for each in (path, *path.parents))


def _matches(name: str) -> list[str]:
    if os.path.exists(name):  # noqa: PTH110 (pathlib raises on names that are no paths)
        return [name]
    found = sorted(glob.glob(name, recursive=True))  # noqa: PTH207
    return [match for match in found if not is_litter(Path(match).name)] or [name]


def _blind(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
