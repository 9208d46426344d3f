"""The licence and credits that a table's card states, which go with every copy of its vectors."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from staticlookup._store.language import StoredLanguage
from staticlookup._store.manifest import CARD
from staticlookup._store.read import StoredTable

LICENCE_ID = re.compile(r"[a-z0-9][a-z0-9.+-]*")
END_OF_CARD = (
    "<!-- `builder publish` rewrites what is above this line and keeps what is below. "
    "Delete the line to publish this file as it stands. -->"
)

_FRONT_MATTER = re.compile(r"---\n(.*?\n)---\n", re.DOTALL)
_STATED_LICENCE = re.compile(rf"""^license:[\s"'\[-]*({LICENCE_ID.pattern})""", re.MULTILINE | re.IGNORECASE)
_HEADING = re.compile(r"(#{1,6}) ")
_CREDITS_HEADING = re.compile(r"#{1,6} +(credits?|licen[cs](es?|ing)|attribution|copyright)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Credits:
    licence: str | None = None  # as the Hub names it
    sections: tuple[str, ...] = ()  # Markdown, each with its heading

    def __or__(self, other: "Credits") -> "Credits":
        """Of a table made from two. The first's licence stands, and a different one is named in the credits."""
        sections = [*self.sections, *other.sections]
        if self.licence and other.licence not in (None, self.licence):
            sections.append(f"## Licence of a source\n\nA table that went into this one is under `{other.licence}`.")
        return Credits(self.licence or other.licence, tuple(dict.fromkeys(sections)))


NO_CREDITS = Credits()


def credits_of(table: StoredTable) -> Credits:
    """A language's include those of the English table, whose rows it mixes."""
    table.fetch_card()
    path = table.folder / CARD
    own = credits_in(path.read_text(encoding="utf-8-sig", errors="replace")) if path.is_file() else NO_CREDITS
    return own | credits_of(table.english) if isinstance(table, StoredLanguage) else own


def credits_in(card: str) -> Credits:
    front = _FRONT_MATTER.match(card)
    stated = _STATED_LICENCE.search(front[1]) if front else None
    return Credits(stated[1].lower() if stated else None, tuple(_credit_sections(card[front.end() if front else 0 :])))


def _credit_sections(markdown: str) -> Iterator[str]:
    lines: list[str] = []
    depth, is_fenced = 0, False
    for line in markdown.split("\n"):
        is_fenced ^= line.startswith("```")
        heading = None if is_fenced else _HEADING.match(line)
        if lines and (line == END_OF_CARD or (heading and len(heading[1]) <= depth)):
            yield "\n".join(lines).strip()
            lines = []
        if lines:
            lines.append(line)
        elif heading and _CREDITS_HEADING.match(line):
            lines, depth = [line], len(heading[1])
    if lines:
        yield "\n".join(lines).strip()
