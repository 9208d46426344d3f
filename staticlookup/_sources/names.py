"""What a source names: the bundled table, a table's folder, a vector file, or a repository on the Hub."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from staticlookup._errors import InputError, TableError
from staticlookup._store.manifest import BUNDLED
from staticlookup._store.read import find_folder
from staticlookup._text.patterns import lazy_pattern

Source = str | os.PathLike[str] | None

BUNDLED_NAME = "bundled"
_NAME = r"(?![\w.-]*(?:--|\.\.))\w(?:[\w.-]{0,94}\w)?"
_REVISION = lazy_pattern(r"(?!.*\.\.)\w[\w.+-]{0,99}(?:/\w[\w.+-]{0,99}){0,3}", re.ASCII)
_REPOSITORY = lazy_pattern(rf"({_NAME}/{_NAME})(?<!\.git)(?:@({_REVISION.pattern}))?", re.ASCII)
_FILE_SUFFIX = lazy_pattern(r"\.(txt|vec|bin|csv|tsv|gz|bz2|xz|zip|kv|model|json|npz|xlsx|parquet)", re.IGNORECASE)


class Repository(NamedTuple):
    name: str
    revision: str | None

    def __str__(self) -> str:
        return f"{self.name}@{self.revision}" if self.revision else self.name

    @classmethod
    def parse(cls, text: str) -> "Repository":
        if not (found := _REPOSITORY.fullmatch(text)):
            raise InputError(
                f"{text!r} does not name a Hub repository; write OWNER/NAME or OWNER/NAME@REVISION, "
                "in letters, digits, '-', '_' and '.'"
            )
        return cls(found[1], found[2])

    def tagged(self, tag: str | None) -> "Repository":
        """Returns the place of a new release, whose revision is its tag."""
        if self.revision:
            raise InputError(f"{self}: publish to {self.name}, and name the release with --tag {self.revision}")
        if tag is not None and (not _REVISION.fullmatch(tag) or tag == "main" or tag.endswith((".", ".lock"))):
            raise InputError(f"{tag!r} cannot be a tag; use a name such as v1.0")
        return Repository(self.name, tag)

    def upload(self, files: Mapping[str, Path | bytes], card: str, *, private: bool) -> str:
        """Replaces the repository's table and returns the commit. The revision, if any, becomes its tag."""
        from staticlookup._sources.hub.upload import upload_table  # the Hub's client is slow to import

        return upload_table(self, files, card, private=private)


def locate(source: Source) -> Path | Repository:
    """Returns a path that exists, or else a repository. What looks like a mistyped path is never sent to the Hub."""
    if source is None or (source == BUNDLED_NAME and not Path(BUNDLED_NAME).exists()):
        if not BUNDLED.is_dir():
            raise TableError(
                "this installation has no bundled table; name one (a folder, a vector file or OWNER/NAME on the Hub), "
                "or make one with `builder build`"
            )
        return BUNDLED
    if not (text := os.fspath(source)):
        raise TableError("the table's name is empty; give a folder, a vector file or OWNER/NAME on the Hub")
    # os.path takes any text, where pathlib raises on a name that is too long or an unknown `~user`.
    path = Path(os.path.expanduser(text))  # noqa: PTH111
    if os.path.exists(path) or find_folder(path):  # noqa: PTH110
        return path
    siblings = None
    with suppress(OSError, ValueError):
        siblings = [each.name for each in path.parent.iterdir()]
    hint = f"give a table's folder, a vector file, OWNER/NAME on the Hub, or {BUNDLED_NAME!r}"
    if isinstance(source, str) and _REPOSITORY.fullmatch(text):
        if "@" in text or (siblings is None and not _FILE_SUFFIX.fullmatch(path.suffix)):
            return Repository.parse(text)
        hint = f"if you mean the repository on the Hub, write {text}@main"

    import difflib

    if close := difflib.get_close_matches(path.name, siblings or [], n=1, cutoff=0.7):
        hint = f"did you mean {path.with_name(close[0])}? Otherwise, {hint}"
    raise TableError(f"{path}: no such file or folder; {hint}")
