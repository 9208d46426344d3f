"""What every reader takes and gives."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from staticlookup._files.sheets import headings_among

Note = Callable[[str], None]

MAX_FILE_BYTES = 1_000_000_000  # of many texts
MAX_DOCUMENT_BYTES = 100_000_000
TEXT_HEADINGS = (
    *("text", "texts", "content", "contents", "body", "document", "sentence", "passage", "review", "message"),
    *("comment", "abstract", "description", "question"),
)
_NAMES_SHOWN = 3


@dataclass(frozen=True)
class Choices:
    """A column is a sheet's heading or column number, or a record's field. Several `columns` make one text."""

    columns: tuple[str, ...] = ()
    id_column: str | None = None
    encoding: str | None = None
    worksheet: str | None = None
    metadata_columns: tuple[str, ...] = ()

    @property
    def headings(self) -> Sequence[str]:
        """What tells a sheet's header."""
        return headings_among(*self.columns) or TEXT_HEADINGS

    @property
    def names_a_column(self) -> bool:
        return bool(self.columns or self.id_column or self.metadata_columns)


class Way(NamedTuple):
    """How one file is read. If it `is_whole`, it is one text."""

    choices: Choices
    is_whole: bool


class Entry(NamedTuple):
    """A text's source is its id, or else its file, with its line if the file holds many."""

    text: str
    source: str
    id: str | None = None
    metadata: dict[str, Any] | None = None


def joined(parts: Iterable[str]) -> str:
    """As paragraphs, so that no phrase or passage runs from one into the next."""
    return "\n\n".join(filter(None, parts))


def first_few(items: Sequence[object]) -> str:
    return "; ".join(map(str, items[:_NAMES_SHOWN])) + ("; ..." if len(items) > _NAMES_SHOWN else "")
