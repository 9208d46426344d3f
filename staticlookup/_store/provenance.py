"""Where a table came from: the record in its manifest, and the credits in its card that go with every copy."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from staticlookup._errors import TableError

NOTICES = "NOTICES.txt"  # it lies beside the card
LICENCE_ID = "[a-z0-9][a-z0-9.+-]*"
END_OF_CARD = (
    "<!-- `builder publish` rewrites what is above this line and keeps what is below. "
    "Delete the line to publish this file as it stands. -->"
)

_STATED_LICENCE = rf"""(?im)^license:[\s"'\[-]*({LICENCE_ID})"""
_CREDITS_HEADING = r"(?i)#{1,6} +(credits?|licen[cs](es?|ing)|attribution|copyright)\b"
_RATED_PAIRS = ("pairs", "disjoint", "maxsim", "entailment", "languages", "files")
_PATH_SETTINGS = ("corpus", "vocab", "word_counts", "glossary", "wordnet", "sense_vectors")
_PATH_START = r"(~[\w.-]*|\.\.?|[A-Za-z]:|\w+:/)?[/\\]"
_FOLDERS_IN_TEXT = r"""(?<=[\s=:,("'])(?:~|\.\.?|[A-Za-z]:)?(?>[/\\][^/\\\s]++(?=[/\\]))++[/\\]"""
_MAX_DEPTH = 16
_LICENCES = Path(__file__).parents[1] / "_licences"


class Credits(NamedTuple):
    licence: str | None = None  # as the Hub names it
    sections: tuple[str, ...] = ()  # Markdown, each with its heading

    @classmethod
    def stated_in(cls, card: str) -> "Credits":
        front = re.match(r"(?s)---\n(.*?\n)---\n", card)
        stated = re.search(_STATED_LICENCE, front[1]) if front else None
        return cls(stated[1].lower() if stated else None, tuple(_credit_sections(card[front.end() if front else 0 :])))

    @classmethod
    def read(cls, card: Path) -> "Credits":
        return cls.stated_in(card.read_text(encoding="utf-8-sig", errors="replace") if card.is_file() else "")

    @staticmethod
    def add_notices(folder: Path, about: Mapping[str, Any]) -> None:
        """Gives a table its file of notices, if it needs one and has none."""
        if (text := notices_file(about)) and not (folder / NOTICES).exists():
            (folder / NOTICES).write_text(text, encoding="utf-8", newline="\n")

    def __or__(self, other: "Credits") -> "Credits":
        """A table made from two keeps the first's licence, and its credits name a different one."""
        sections = [*self.sections, *other.sections]
        if self.licence and other.licence not in (None, self.licence):
            sections.append(f"## Licence of a source\n\nA table that went into this one is under `{other.licence}`.")
        return Credits(self.licence or other.licence, tuple(dict.fromkeys(sections)))


NO_CREDITS = Credits()


def _credit_sections(markdown: str) -> Iterator[str]:
    lines: list[str] = []
    depth, is_fenced = 0, False
    for line in markdown.split("\n"):
        is_fenced ^= line.startswith("```")
        heading = None if is_fenced else re.match("(#{1,6}) ", line)
        if lines and (line == END_OF_CARD or (heading and len(heading[1]) <= depth)):
            yield "\n".join(lines).strip()
            lines = []
        if lines:
            lines.append(line)
        elif heading and re.match(_CREDITS_HEADING, line):
            lines, depth = [line], len(heading[1])
    if lines:
        yield "\n".join(lines).strip()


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
        steps: dict[str, list[str]] = {}
        for step, names in self.left_out if group in _RATED_PAIRS else ():
            steps.setdefault(", ".join(names) or "none", []).append(str(step))
        notes = [
            f"step {' + '.join(alike)} used word relations, which may include rated pairs; it left out {names}"
            for names, alike in steps.items()
        ]
        if group in (*_RATED_PAIRS, "things") and "human-judgements" in (self.names or ()):
            notes.append("the table was fitted to human judgements; if they include these, this is no test")
        return notes


def _names(benchmarks: list[Any]) -> list[str]:
    return list(dict.fromkeys(each if isinstance(each, str) else str(each["name"]) for each in benchmarks))


def wordnet_version(about: Mapping[str, Any]) -> str | None:
    version = wordnet.get("version") if isinstance(wordnet := about.get("wordnet"), dict) else None
    return str(version) if version else None


def notices(about: Mapping[str, Any]) -> list[str]:
    """Both licences ask that their text go with every copy."""
    names = ["WordNet-3.0"] if wordnet_version(about) == "3.0" else []
    names += ["SemCor-3.0"] if isinstance(used := about.get("knowledge"), list) and "semcor" in used else []
    return [(_LICENCES / f"{name}.txt").read_text(encoding="utf-8").strip() for name in names]


def notices_file(about: Mapping[str, Any]) -> str:
    return "\n\n".join(f"{text}\n" for text in notices(about))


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
