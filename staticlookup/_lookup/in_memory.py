"""Finding words among the keys of a table that is held in memory."""

from collections.abc import Callable, Sequence

from staticlookup._forking import cached_property
from staticlookup._format.data import TableData
from staticlookup._text.folding import spaced


def lemmas_by_form(data: TableData) -> Callable[[str], list[str]]:
    """Gives the words that an inflection in lower case belongs to."""
    forms = data.parts.get("forms")
    entries = dict(zip(forms.keys, forms.texts.get("lemmas", ()), strict=False)) if forms else {}
    return lambda form: [entry.partition(":")[2] for entry in entries.get(form, "").split("\t") if entry]


class RowFinder:
    """A word's own row; failing that, the first whose key differs only in separators, or else also in case."""

    def __init__(self, keys: Sequence[str]) -> None:
        self.keys = keys
        self._exact = {key: row for row, key in enumerate(keys)}

    def __call__(self, word: str) -> int | None:
        for spelling in (word, word.replace(" ", "_"), word.replace("_", " ")):
            if (row := self._exact.get(spelling)) is not None:
                return row
        return self._folded.get(spaced(word))

    @cached_property
    def _folded(self) -> dict[str, int]:
        return {spaced(self.keys[row]): row for row in reversed(range(len(self.keys)))}
