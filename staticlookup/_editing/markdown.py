"""The Markdown that cards are made of. A value may be anyone's, and of any type."""

import json
import re
from collections.abc import Iterable, Sequence

UNKNOWN = "not recorded"

_PLAIN = re.compile(r"[^`|<>\\&]+")


def code(value: object) -> str:
    """Anyone's text, as one line that is neither Markdown nor HTML, and fits in a cell."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    text = "".join(character if character.isprintable() else " " for character in text).strip()
    if not text or _PLAIN.fullmatch(text):
        return text and f"`{text}`"
    return "<code>" + re.sub(r"[!-/:-@\[-`{-~]", lambda found: f"&#{ord(found[0])};", text) + "</code>"


def number(value: object) -> str:
    if type(value) is int:
        return f"{value:,}"
    return f"{value:.3f}" if type(value) is float else UNKNOWN


def listed(names: Sequence[str]) -> str:
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def grid(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))
