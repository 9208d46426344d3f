"""Fetching a table's files into the Hub client's cache: all from one commit, and each checked as it arrives."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

from staticlookup._errors import TableError
from staticlookup._files.disk import sha256
from staticlookup._sources.hub.client import explaining, retrying
from staticlookup._sources.names import Repository
from staticlookup._store.data import ENCODER, TRANSFORM, WORD_PARTS, parts_named
from staticlookup._store.manifest import CARD, MANIFEST, MAX_MANIFEST_BYTES, Manifest
from staticlookup._store.read import StoredTable

_log = logging.getLogger("staticlookup")


class Download(NamedTuple):
    source: str  # names the commit, so it always loads these files
    folder: Path
    parts: list[str]
    files: int
    bytes: int


def open_repository(repository: Repository) -> StoredTable:
    snapshot = Snapshot(repository)
    if snapshot.is_update:
        snapshot.fetch(snapshot.manifest.files_of("words"))
        snapshot.adopt()
    return StoredTable(snapshot.folder, snapshot.fetch)


def download(repository: Repository, levels: Sequence[str] = ()) -> Download:
    """Makes `levels`, or all, usable offline. Files that are in the cache already are checked too, and mended."""
    snapshot = Snapshot(repository)
    manifest = snapshot.manifest
    # `load` opens the words, and every level's lookups fall back on them.
    wanted = {*parts_named(levels, manifest.parts, repository), *WORD_PARTS}
    # Senses and concepts take glosses from the synsets, and any level of a compact table may borrow their rows.
    if manifest.compact or wanted & {"senses", "concepts"}:
        wanted.add("synsets")
    names = [name for name in manifest.files if not levels or name.partition(".")[0] in {*wanted, TRANSFORM, ENCODER}]
    snapshot.fetch([*names, CARD])
    if snapshot.is_update:
        snapshot.adopt()
    return Download(
        f"{repository.name}@{snapshot.commit}",
        snapshot.folder,
        [part for part in manifest.parts if part in wanted],
        len(names),
        sum(manifest.files[name]["bytes"] for name in names),
    )


class Snapshot:
    """The commit that a revision names now or, if the Hub does not answer, the one that it named last.

    The client points a revision at a new commit as soon as it fetches one file by that name. An update is therefore
    fetched by its commit and adopted afterwards, so that one cut short leaves the old table usable offline.
    """

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        known = self._cached(MANIFEST, repository.revision)
        revision = self._newest(known.parent.name) if known else repository.revision
        self.folder = self._download(MANIFEST, revision, MAX_MANIFEST_BYTES).parent
        self.commit = self.folder.name
        self.is_update = known is not None and known.parent.name != self.commit
        self.manifest = self._read_manifest()

    def adopt(self) -> None:
        self._download(MANIFEST, self._repository.revision, MAX_MANIFEST_BYTES)

    def fetch(self, names: Sequence[str]) -> None:
        # Largest first, so that a missing or altered tensor file is the one reported.
        for name in sorted(set(names) - {CARD}, key=lambda name: (-self.manifest.files[name]["bytes"], name)):
            self._fetch(name)
        if CARD in names:
            self._fetch_card()

    def _fetch_card(self) -> None:
        """A table needs none, and one that is in the cache stays usable offline without it."""
        try:
            self._download(CARD, self.commit, MAX_MANIFEST_BYTES)
        except TableError as error:
            if not isinstance(error.__cause__, errors.RemoteEntryNotFoundError):
                _log.warning("A copy will lack the table's licence and credits: %s", error)

    def _newest(self, known: str) -> str:
        name, revision = self._repository
        if revision == known:
            return known
        with explaining(f"fetch {MANIFEST} of {self._repository}", self._repository):
            try:
                url = hf_hub_url(name, MANIFEST, repo_type="dataset", revision=revision)
                return get_hf_file_metadata(url).commit_hash or known
            except (errors.RevisionNotFoundError, errors.RemoteEntryNotFoundError):
                raise
            except Exception:  # noqa: BLE001 (its HTTP library's, which differs between the client's releases)
                return known

    def _read_manifest(self) -> Manifest:
        """Nothing holds the manifest's checksum, so one that cannot be read is fetched once more."""
        try:
            return Manifest.read(self.folder)
        except TableError:
            with suppress(TableError):
                self._download(MANIFEST, self.commit, MAX_MANIFEST_BYTES, again=True)
            return Manifest.read(self.folder)

    def _cached(self, name: str, revision: str | None) -> Path | None:
        found = try_to_load_from_cache(self._repository.name, name, revision=revision, repo_type="dataset")
        return Path(found) if isinstance(found, str) else None

    def _fetch(self, name: str) -> None:
        entry = self.manifest.files[name]
        for again in (False, True):
            path = self._download(name, self.commit, entry["bytes"], again=again)
            sound = False
            try:
                sound = path.stat().st_size == entry["bytes"] and sha256(path) == entry["sha256"]
            finally:
                # Opening trusts whatever is in the snapshot, so nothing unchecked may stay there.
                if not sound:
                    path.unlink(missing_ok=True)
            if sound:
                return
        raise TableError(
            f"{name} of {self._repository} does not match the checksum in its manifest: "
            "it was altered or cut short after the table was written"
        )

    def _download(self, name: str, revision: str | None, limit: int, *, again: bool = False) -> Path:
        repository = self._repository
        cached = self._cached(name, revision)
        state = "does not match its checksum" if again else "is not in the cache"
        with explaining(f"fetch {name} of {repository}" + ("" if cached else f", which {state}"), repository):
            if not cached:
                # With no Hub in reach this fails at once, where the download would retry for half a minute.
                url = hf_hub_url(repository.name, name, repo_type="dataset", revision=revision)
                if (size := retrying(partial(get_hf_file_metadata, url)).size or 0) > limit:
                    raise TableError(f"{name} of {repository} has {size:,} bytes, and should have at most {limit:,}")
            get = partial(hf_hub_download, repository.name, name, repo_type="dataset", revision=revision)
            return Path(retrying(lambda: get(force_download=again)))
