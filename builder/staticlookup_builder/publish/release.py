"""What a release will hold, checked before anything is sent."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from staticlookup._card import END_OF_CARD, render_card, without_paths
from staticlookup._errors import InputError
from staticlookup._format.manifest import CARD, MANIFEST
from staticlookup._load import open_stored
from staticlookup._source import REVISION, Repository, parse_repository
from staticlookup._verify import verify
from staticlookup_builder.publish.scores import read_scores

_LICENCE = re.compile(r"[a-z0-9][a-z0-9.+-]*")


@dataclass(frozen=True)
class Release:
    repository: Repository  # its revision is the release's tag
    card: str
    files: dict[str, Path | bytes]

    @property
    def sizes(self) -> dict[str, int]:
        return {
            name: len(file) if isinstance(file, bytes) else file.stat().st_size for name, file in self.files.items()
        }


def prepare(
    table: Path, repository: str, *, tag: str | None = None, licence: str | None = None, scores: Path | None = None
) -> Release:
    """Only the files that the manifest lists are released, whatever else lies in the folder."""
    name, revision = parse_repository(repository)
    if revision:
        raise InputError(f"{repository}: publish to {name}, and name the release with --tag {revision}")
    if tag is not None and (not REVISION.fullmatch(tag) or tag == "main" or tag.endswith((".", ".lock"))):
        raise InputError(f"{tag!r} cannot be a tag; use a name such as v1.0")
    if licence is not None and not _LICENCE.fullmatch(licence := licence.lower()):
        raise InputError(f"{licence!r} is not one of the Hub's licence identifiers, such as cc-by-4.0 or apache-2.0")
    if table.is_file():
        raise InputError(f"{table} is a file; make a table of it with `staticlookup convert`, and publish that")
    stored = open_stored(table)
    results = read_scores(scores, stored.manifest) if scores else []
    verify(stored)
    manifest = replace(stored.manifest, about=without_paths(stored.manifest.about))
    _, marker, kept = (own := _read_card(stored.folder / CARD)).partition(END_OF_CARD)
    if marker or not own.strip():
        card = render_card(manifest, repository=name, tag=tag, licence=licence, scores=results) + kept.removeprefix(
            "\n"
        )
    elif licence or scores:
        raise InputError(f"{stored.folder / CARD} is your own card; add the licence and scores to it, or delete it")
    else:
        card = own
    written = {MANIFEST: manifest.to_json().encode(), CARD: card.encode()}
    return Release(Repository(name, tag), card, {**{file: stored.folder / file for file in manifest.files}, **written})


def _read_card(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text") from None
