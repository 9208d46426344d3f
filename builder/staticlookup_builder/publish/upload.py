"""Sending a release to the Hub: checked before anything is sent, then one commit and its tag."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, constants, get_session, get_token
from huggingface_hub.errors import RepositoryNotFoundError
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

from staticlookup import InputError, TableError
from staticlookup._sources.hub.client import SIGN_IN, explaining, once_answered, waiting_while_busy
from staticlookup._sources.names import REVISION, Repository, parse_repository
from staticlookup._store.card import revised_card
from staticlookup._store.manifest import MANIFEST, Manifest
from staticlookup_builder.publish.card import open_folder, scores_text

_CARD = constants.REPOCARD_NAME
_STARTING_FILES = {".gitattributes", _CARD}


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
    measured = scores_text(stored, scores) if scores else None
    card = revised_card(stored, repository=name, tag=tag, licence=licence, scores=measured)
    stored.verify()
    manifest = stored.manifest.without_paths()
    written = {MANIFEST: manifest.to_json().encode(), _CARD: card.encode()}
    files: dict[str, Path | bytes] = {**{file: stored.folder / file for file in manifest.files}, **written}
    return Release(Repository(name, tag), card, files, _with_corpus_text(manifest))


def _with_corpus_text(manifest: Manifest) -> tuple[str, ...]:
    owners = ["contexts.", "sentences."]
    if any(isinstance(step, dict) and step.get("name") == "prototypes" for step in manifest.about.get("steps", [])):
        owners.append("senses.gloss.")
    return tuple(file for file in manifest.files if file.startswith(tuple(owners)))


def upload(release: Release, *, private: bool = False, with_sentences: bool = False) -> str:
    """Publish, and return the commit. An earlier table in the repository is replaced; other files there are left alone.
    Sentences of the corpus that the table keeps go only with `private` or `with_sentences`. Raises `InputError` for
    those, with no token or if the repository does not suit, and `TableError` if the Hub fails."""
    name, tag = repository = release.repository
    if release.with_corpus_text and not (private or with_sentences):
        raise InputError(
            f"the table keeps sentences of its corpus, in {', '.join(release.with_corpus_text)}. Build it without "
            "keep_contexts and keep_sentences, or give --private, or --with-sentences if anyone may read them"
        )
    if not get_token():
        raise InputError(f"publishing needs a Hugging Face token with write access; {SIGN_IN}")
    api = HfApi()
    with explaining(f"publish to {name}", repository), waiting_while_busy():
        parent, previous = _existing(api, name, tag, private)
        if parent is None:
            _check_card(api, release.card)  # the commit would too, and leave an empty repository behind
            # A request that is retried may have made it the first time.
            api.create_repo(name, repo_type="dataset", private=private or None, exist_ok=True)
        commit = api.create_commit(
            name,
            [
                *(CommitOperationAdd(file, content) for file, content in release.files.items()),
                *(CommitOperationDelete(file) for file in sorted(previous - release.files.keys())),
            ],
            commit_message=f"Release {tag}" if tag else "Publish a table",
            repo_type="dataset",
            parent_commit=parent,
        )
    if tag:
        with (
            explaining(f"add the tag {tag} to {name}@{commit.oid}, which was published", repository),
            waiting_while_busy(),
        ):
            api.create_tag(name, tag=tag, revision=commit.oid, repo_type="dataset")
    return commit.oid


def _check_card(api: HfApi, card: str) -> None:
    """`DatasetCard.validate` would do, but in the client's 1.x it asks huggingface.co whatever the endpoint."""
    answer = get_session().post(
        f"{api.endpoint}/api/validate-yaml", json={"content": card, "repoType": "dataset"}, headers=build_hf_headers()
    )
    if answer.status_code == 400 and (faults := answer.json().get("errors")):
        raise ValueError(f"the Hub refuses its {_CARD}: " + "; ".join(fault["message"] for fault in faults))
    hf_raise_for_status(answer)


def _existing(api: HfApi, name: str, tag: str | None, private: bool) -> tuple[str | None, set[str]]:
    """The repository's last commit and its table's files, unless publishing there would do harm."""
    try:
        info = api.dataset_info(name, timeout=constants.DEFAULT_REQUEST_TIMEOUT)
    except RepositoryNotFoundError:
        return None, set()
    if private and not info.private:
        raise InputError(f"{name} exists and is public; make it private on the Hub first, or choose another name")
    refs = api.list_repo_refs(name, repo_type="dataset")
    if tag in [ref.name for ref in (*refs.tags, *refs.branches)]:
        raise InputError(f"{name} already has a tag or branch {tag}, and a release never moves; choose another tag")
    files = {file.rfilename for file in info.siblings or ()}
    if files <= _STARTING_FILES:
        return info.sha, set()
    if MANIFEST in files:
        with tempfile.TemporaryDirectory() as cache:
            path = once_answered(
                lambda: api.hf_hub_download(name, MANIFEST, repo_type="dataset", revision=info.sha, cache_dir=cache)
            )
            try:
                return info.sha, files & Manifest.read(Path(path).parent).files.keys()
            except TableError:
                pass
    raise InputError(f"{name} holds something other than a table that this release can read; choose another name")
