"""Where a table came from, as the manifest's `about` records it, and which scores its supervision may have touched."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from staticlookup._errors import TableError

_RATED_PAIRS = ("pairs", "disjoint", "maxsim", "entailment", "languages", "files")
_PATH_SETTINGS = ("corpus", "vocab", "word_counts", "glossary", "wordnet", "sense_vectors")
_PATH_START = r"(~[\w.-]*|\.\.?|[A-Za-z]:|\w+:/)?[/\\]"
_FOLDERS_IN_TEXT = r"""(?<=[\s=:,("'])(?:~|\.\.?|[A-Za-z]:)?(?>[/\\][^/\\\s]++(?=[/\\]))++[/\\]"""
_MAX_DEPTH = 16


class Supervision(NamedTuple):
    """The outside knowledge that went into a table."""

    names: tuple[str, ...] | None  # None where the table's origin is not recorded
    left_out: list[tuple[str, list[str]]]  # each step that trained on related words, with the benchmarks kept from it

    @classmethod
    def of(cls, about: Mapping[str, Any], manifest: Path) -> "Supervision":
        steps = about.get("steps", ())
        try:
            names = tuple(dict.fromkeys(str(name) for each in (about, *steps) for name in each.get("knowledge", ())))
            left_out = [
                (step["name"], _names([*without, *step["settings"].get("unseen", ())]))
                for step in steps
                if isinstance(without := step.get("settings", {}).get("without"), list)
            ]
        except (TypeError, KeyError, AttributeError):
            raise TableError(f"{manifest}: 'knowledge' or 'steps' is not as a build writes it") from None
        return cls(names if names or "knowledge" in about else None, left_out)

    def cautions(self, group: str) -> list[str]:
        """Notes for the results of this group of tasks."""
        notes = [
            f"step {step} used word relations, which may include rated pairs; it left out {', '.join(names) or 'none'}"
            for step, names in (self.left_out if group in _RATED_PAIRS else ())
        ]
        if group in (*_RATED_PAIRS, "things") and "human-judgements" in (self.names or ()):
            notes.append("the table was fitted to human judgements; if they include these, this is no test")
        return notes


def _names(benchmarks: list[Any]) -> list[str]:
    return list(dict.fromkeys(each if isinstance(each, str) else str(each["name"]) for each in benchmarks))


def wordnet_version(about: Mapping[str, Any]) -> str | None:
    version = about.get("wordnet", {}).get("version")
    return str(version) if version else None


def without_paths(value: Any, setting: str = "", depth: int = 0) -> Any:
    """JSON with each path or address cut down to its file's name, since the rest describes someone's machine."""
    if depth > _MAX_DEPTH:
        return None
    if isinstance(value, dict):
        return {without_paths(key): without_paths(item, key, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_paths(item, setting, depth + 1) for item in value]
    if not isinstance(value, str) or (setting.endswith("licence") and value.startswith("http")):
        return value
    if setting in _PATH_SETTINGS or re.match(_PATH_START, value):
        address = value.partition("?")[0] if "://" in value else value
        return address.replace("\\", "/").rstrip("/").rpartition("/")[2]
    return re.sub(_FOLDERS_IN_TEXT, "", value)
