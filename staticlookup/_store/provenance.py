"""The outside knowledge in a table, as its manifest records it, and which scores it may have touched."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from staticlookup._errors import TableError
from staticlookup._store.encoder import ENCODER
from staticlookup._store.manifest import MANIFEST, Manifest
from staticlookup._store.read import StoredTable

_RATED_PAIRS = ("pairs", "disjoint", "maxsim", "entailment", "languages", "files")


class Knowledge(NamedTuple):
    names: tuple[str, ...] | None  # None where the table's origin is not recorded
    relation_notes: tuple[str, ...]

    def cautions(self, group: str) -> list[str]:
        """Notes for the results of this group of tasks."""
        notes = list(self.relation_notes) if group in _RATED_PAIRS else []
        if group in (*_RATED_PAIRS, "things") and "human-judgements" in (self.names or ()):
            notes.append("the table was fitted to human judgements; if they include these, this is no test")
        return notes


def read_knowledge(stored: StoredTable) -> Knowledge:
    about, path = stored.manifest.about, stored.folder / MANIFEST
    with _as_a_build_writes(path):
        records = (about, *about.get("steps", ()))
        names = tuple(dict.fromkeys(str(name) for record in records for name in record.get("knowledge", ())))
    notes = tuple(
        f"step {step} used word relations, which may include rated pairs; it left out {', '.join(left_out) or 'none'}"
        for step, left_out in left_out_by_step(about, path)
    )
    return Knowledge(names if names or "knowledge" in about else None, notes)


def left_out_by_step(about: dict[str, Any], manifest: Path) -> list[tuple[str, list[str]]]:
    """The steps that train on related words, which are those that take a list of benchmarks to leave out.

    A benchmark whose words were `unseen` is left out too.
    """
    with _as_a_build_writes(manifest):
        return [
            (step["name"], _names([*without, *step["settings"].get("unseen", ())]))
            for step in about.get("steps", ())
            if isinstance(without := step.get("settings", {}).get("without"), list)
        ]


def _names(benchmarks: list[Any]) -> list[str]:
    return list(dict.fromkeys(each if isinstance(each, str) else str(each["name"]) for each in benchmarks))


@contextmanager
def _as_a_build_writes(manifest: Path) -> Iterator[None]:
    try:
        yield
    except (TypeError, KeyError, AttributeError):
        raise TableError(f"{manifest}: 'knowledge' or 'steps' is not as a build writes it") from None


def wordnet_version(about: Mapping[str, Any]) -> str | None:
    version = about.get("wordnet", {}).get("version")
    return str(version) if version else None


def table_digest(manifest: Manifest) -> str:
    """Of the keys, rows and columns as they are stored. The search index and other extras change no vector."""
    import hashlib

    names = [name for part in (*manifest.parts, ENCODER) for name in manifest.files_of(part) if ".search." not in name]
    checksums = " ".join(f"{name} {manifest.files[name]['sha256']}" for name in sorted(names))
    return hashlib.sha256(checksums.encode(errors="replace")).hexdigest()[:16]
