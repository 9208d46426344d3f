"""Sending a release to the Hub: checked before anything is sent, then one commit and its tag."""

from dataclasses import dataclass
from pathlib import Path

from staticlookup import InputError
from staticlookup._sources.hub.upload import upload_table
from staticlookup._sources.names import Repository
from staticlookup._store.card import revised_card
from staticlookup._store.manifest import MANIFEST, Manifest
from staticlookup_builder.publish.card import open_folder, scores_text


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
    place = Repository.parse(repository).tagged(tag)
    stored = open_folder(table)
    measured = scores_text(stored, scores) if scores else None
    card = revised_card(stored, repository=place.name, tag=tag, licence=licence, scores=measured)
    stored.verify()
    manifest = stored.manifest.without_paths()
    written = {MANIFEST: manifest.to_json().encode(), "README.md": card.encode()}
    files: dict[str, Path | bytes] = {**{file: stored.folder / file for file in manifest.files}, **written}
    return Release(place, card, files, _with_corpus_text(manifest))


def _with_corpus_text(manifest: Manifest) -> tuple[str, ...]:
    owners = ["contexts.", "sentences."]
    if any(isinstance(step, dict) and step.get("name") == "prototypes" for step in manifest.about.get("steps", [])):
        owners.append("senses.gloss.")
    return tuple(file for file in manifest.files if file.startswith(tuple(owners)))


def upload(release: Release, *, private: bool = False, with_sentences: bool = False) -> str:
    """Publish, and return the commit. An earlier table in the repository is replaced; other files there are left alone.
    Sentences of the corpus that the table keeps go only with `private` or `with_sentences`. Raises `InputError` for
    those, with no token or if the repository does not suit, and `TableError` if the Hub fails."""
    if release.with_corpus_text and not (private or with_sentences):
        raise InputError(
            f"the table keeps sentences of its corpus, in {', '.join(release.with_corpus_text)}. Build it without "
            "keep_contexts and keep_sentences, or give --private, or --with-sentences if anyone may read them"
        )
    return upload_table(release.repository, release.files, release.card, private=private)
