"""What a release will hold, checked before anything is sent."""

from dataclasses import dataclass, replace
from pathlib import Path

from staticlookup import InputError
from staticlookup._editing import without_paths
from staticlookup._format import CARD, MANIFEST, Manifest
from staticlookup._sources import REVISION, Repository, parse_repository
from staticlookup._verify import verify
from staticlookup_builder.publish.card import open_folder, revised_card
from staticlookup_builder.publish.measured import measured_sections
from staticlookup_builder.publish.scores import read_scores


@dataclass(frozen=True)
class Release:
    """What `upload` sends: the files by name, the card and the repository."""

    repository: Repository  # its revision is the release's tag
    card: str
    files: dict[str, Path | bytes]
    with_corpus_text: tuple[str, ...] = ()  # the files that hold sentences of the corpus

    @property
    def sizes(self) -> dict[str, int]:
        """Each file's size in bytes."""
        return {
            name: len(file) if isinstance(file, bytes) else file.stat().st_size for name, file in self.files.items()
        }


def prepare(
    table: Path, repository: str, *, tag: str | None = None, licence: str | None = None, scores: Path | None = None
) -> Release:
    """The release of a table: the files that its manifest lists, whatever else lies in the folder. Raises `InputError`
    for a bad name, tag, licence or file of scores, and `TableError` if the table is not sound."""
    name, revision = parse_repository(repository)
    if revision:
        raise InputError(f"{repository}: publish to {name}, and name the release with --tag {revision}")
    if tag is not None and (not REVISION.fullmatch(tag) or tag == "main" or tag.endswith((".", ".lock"))):
        raise InputError(f"{tag!r} cannot be a tag; use a name such as v1.0")
    stored = open_folder(table)
    measured = measured_sections(read_scores(scores, stored.manifest), stored.manifest.about) if scores else None
    manifest = replace(stored.manifest, about=without_paths(stored.manifest.about))
    card = revised_card(stored.folder, manifest, Repository(name, tag), licence=licence, measured=measured)
    verify(stored)
    written = {MANIFEST: manifest.to_json().encode(), CARD: card.encode()}
    files: dict[str, Path | bytes] = {**{file: stored.folder / file for file in manifest.files}, **written}
    return Release(Repository(name, tag), card, files, _with_corpus_text(manifest))


def _with_corpus_text(manifest: Manifest) -> tuple[str, ...]:
    owners = ["contexts.", "sentences."]
    if any(isinstance(step, dict) and step.get("name") == "prototypes" for step in manifest.about.get("steps", [])):
        owners.append("senses.gloss.")
    return tuple(file for file in manifest.files if file.startswith(tuple(owners)))
