"""Sending a table's files to the Hub as one commit, and tagging it."""

import json
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, constants, get_session, get_token
from huggingface_hub.errors import RepositoryNotFoundError
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

from staticlookup._errors import InputError, TableError
from staticlookup._sources.hub.client import SIGN_IN, explaining, retrying
from staticlookup._sources.names import Repository
from staticlookup._store.card import parquet_files
from staticlookup._store.manifest import CARD, MANIFEST, Manifest
from staticlookup._store.provenance import NOTICES

_STARTING_FILES = {".gitattributes", CARD}


def upload_table(repository: Repository, files: Mapping[str, Path | bytes], card: str, *, private: bool) -> str:
    if not get_token():
        raise InputError(f"publishing needs a Hugging Face token with write access; {SIGN_IN}")
    (name, tag), api = repository, HfApi()
    with explaining(f"publish to {name}", repository):
        parent, previous = _existing(api, name, tag, private)
        if parent is None:
            retrying(lambda: _check_card(api, card))  # the commit would too, and leave an empty repository behind
            # A request that is retried may have made it the first time.
            retrying(lambda: api.create_repo(name, repo_type="dataset", private=private or None, exist_ok=True))
        changes: list[CommitOperationAdd | CommitOperationDelete] = [
            *(CommitOperationAdd(file, content) for file, content in files.items()),
            *(CommitOperationDelete(file) for file in sorted(previous - files.keys())),
        ]
        message = f"Release {tag}" if tag else "Publish a table"
        send = partial(api.create_commit, name, changes, commit_message=message, repo_type="dataset")
        try:
            commit = retrying(lambda: send(parent_commit=parent))
        except json.JSONDecodeError:  # the client checks the card first, and reads a busy Hub's page as JSON
            retrying(lambda: _check_card(api, card))
            commit = retrying(lambda: send(parent_commit=parent))
    if tag:
        with explaining(f"add the tag {tag} to {name}@{commit.oid}, which was published", repository):
            retrying(lambda: api.create_tag(name, tag=tag, revision=commit.oid, repo_type="dataset"))
    return commit.oid


def _check_card(api: HfApi, card: str) -> None:
    """`DatasetCard.validate` would do, but in the client's 1.x it asks huggingface.co whatever the endpoint."""
    answer = get_session().post(
        f"{api.endpoint}/api/validate-yaml", json={"content": card, "repoType": "dataset"}, headers=build_hf_headers()
    )
    if answer.status_code == 400 and (faults := answer.json().get("errors")):
        raise ValueError(f"the Hub refuses its {CARD}: " + "; ".join(fault["message"] for fault in faults))
    hf_raise_for_status(answer)


def _existing(api: HfApi, name: str, tag: str | None, private: bool) -> tuple[str | None, set[str]]:
    """Returns the repository's last commit and its table's files, unless publishing there would do harm."""
    try:
        info = retrying(lambda: api.dataset_info(name, timeout=constants.DEFAULT_REQUEST_TIMEOUT))
    except RepositoryNotFoundError:
        return None, set()
    if private and not info.private:
        raise InputError(f"{name} exists and is public; make it private on the Hub first, or choose another name")
    refs = retrying(lambda: api.list_repo_refs(name, repo_type="dataset"))
    if tag in [ref.name for ref in (*refs.tags, *refs.branches)]:
        raise InputError(f"{name} already has a tag or branch {tag}, and a release never moves; choose another tag")
    files = {file.rfilename for file in info.siblings or ()}
    if files <= _STARTING_FILES:
        return info.sha, set()
    if MANIFEST in files:
        with tempfile.TemporaryDirectory() as cache:
            path = retrying(
                lambda: api.hf_hub_download(name, MANIFEST, repo_type="dataset", revision=info.sha, cache_dir=cache)
            )
            try:
                manifest = Manifest.read(Path(path).parent)
                return info.sha, files & {*manifest.files, *parquet_files(manifest).values(), NOTICES}
            except TableError:
                pass
    raise InputError(f"{name} holds something other than a table that this release can read; choose another name")
