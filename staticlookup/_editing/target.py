"""Where a table may be written. Writing replaces the whole folder, so it must hold nothing else of the user's."""

from pathlib import Path

from staticlookup._errors import InputError, TableError
from staticlookup._format.manifest import CARD, MANIFEST, read_manifest
from staticlookup._userfiles.disk import names_in
from staticlookup._userfiles.drafts import clear_leftovers
from staticlookup._userfiles.places import lies_within


def check_target(target: Path, *sources: Path) -> None:
    """Before any long work. It also restores the table that a killed writer had moved aside."""
    for source in sources:
        check_outside(target, source)
    clear_leftovers(target)
    check_replaceable(target)


def check_outside(target: Path, source: Path) -> None:
    if lies_within(target, source):
        raise InputError(f"{target} is the source or lies inside it; the source is never changed, so choose another")


def check_replaceable(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file; a table needs a new or empty folder")
    ours = set()
    if (folder / MANIFEST).exists():
        try:
            ours = {MANIFEST, CARD, *read_manifest(folder / MANIFEST).files}
        except TableError as error:
            raise InputError(
                f"{folder} holds {MANIFEST!r} but cannot be read as a table, so it is not replaced; remove it, or "
                f"choose a new or empty folder ({error})"
            ) from None
    if foreign := [name for name in names_in(folder) if name not in ours]:
        raise InputError(f"{folder} holds {foreign[0]!r}, which is no part of a table; choose a new or empty folder")
