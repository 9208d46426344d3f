"""The outside knowledge in a table, as its manifest records it, and which scores it may have touched."""

from dataclasses import dataclass
from typing import Any

from staticlookup._errors import TableError
from staticlookup._format.manifest import MANIFEST
from staticlookup._format.read import StoredTable

_RATED_PAIRS = ("pairs", "disjoint", "maxsim", "files")


@dataclass(frozen=True)
class Knowledge:
    names: tuple[str, ...] | None  # None where the table's origin is not recorded
    relation_notes: tuple[str, ...]

    def cautions(self, group: str) -> list[str]:
        """Notes for the results of this group of tasks."""
        notes = list(self.relation_notes) if group in _RATED_PAIRS else []
        if group in (*_RATED_PAIRS, "things") and "human-judgements" in (self.names or ()):
            notes.append("the table was fitted to human judgements; if they include these, this is no test")
        return notes


def read_knowledge(stored: StoredTable) -> Knowledge:
    about = stored.manifest.about
    try:
        steps = about.get("steps", ())
        names = tuple(dict.fromkeys(str(name) for record in (about, *steps) for name in record.get("knowledge", ())))
        # The steps that train on related words are those that can be given a list of benchmarks to leave out.
        notes = [_relation_note(step) for step in steps if isinstance(step.get("settings", {}).get("without"), list)]
    except (TypeError, KeyError, AttributeError):
        raise TableError(f"{stored.folder / MANIFEST}: 'knowledge' or 'steps' is not as a build writes it") from None
    return Knowledge(names if names or "knowledge" in about else None, tuple(notes))


def _relation_note(step: dict[str, Any]) -> str:
    left_out = [name if isinstance(name, str) else name["name"] for name in step["settings"]["without"]]
    return (
        f"step {step['name']} used word relations, which may include rated pairs; "
        f"it left out {', '.join(left_out) or 'none'}"
    )
