"""The licence and credits that a table's card states, which go with every copy of its vectors."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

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

    @classmethod
    def stated_in(cls, card: str) -> "Credits":
        front = _FRONT_MATTER.match(card)
        stated = _STATED_LICENCE.search(front[1]) if front else None
        return cls(stated[1].lower() if stated else None, tuple(_credit_sections(card[front.end() if front else 0 :])))

    @classmethod
    def read(cls, card: Path) -> "Credits":
        return cls.stated_in(card.read_text(encoding="utf-8-sig", errors="replace") if card.is_file() else "")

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
