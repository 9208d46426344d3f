"""The tables that the pages offer. An address only ever names one of these, so no page can open a path."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from staticlookup import InputError, Table, load

_LANGUAGES = {
    **{"ar": "Arabic", "de": "German", "en": "English", "es": "Spanish", "fi": "Finnish", "fr": "French"},
    **{"he": "Hebrew", "hi": "Hindi", "id": "Indonesian", "it": "Italian", "ja": "Japanese", "ko": "Korean"},
    **{"nl": "Dutch", "pl": "Polish", "pt": "Portuguese", "ru": "Russian", "sv": "Swedish", "tr": "Turkish"},
    "zh": "Chinese",
}


class Named(NamedTuple):
    """`name` stands for the table in addresses, and `title` on the page."""

    name: str
    title: str
    language: str
    table: Table


def _name_of(code: str) -> str:
    return _LANGUAGES.get(code, code)


def _language_of(table: Table) -> str:
    return str(table.about.get("language", {}).get("code", "en"))


class Tables:
    """The bundled table and these `languages` of it, each opened on its first use, and those that are added."""

    def __init__(self, languages: Iterable[str]) -> None:
        codes = ["en", *sorted(languages, key=_name_of)]
        self.titles = {code: _name_of(code) for code in codes}
        self._added: dict[str, Table] = {}

    @cached_property
    def _bundled(self) -> Table:
        return load()

    def add(self, table: Table, title: str) -> str:
        """Returns the table's name, which is its code if it is one of the bundled languages."""
        if (code := _language_of(table)) in self.titles and self[code].table.digest == table.digest:
            return code
        name = title if code == "en" else f"{title} ({_name_of(code)})"
        while name in self.titles or name in self.titles.values():
            name = f"other {name}"
        self._added[name] = table
        self.titles = {each: each for each in self._added} | self.titles
        return name

    def __getitem__(self, name: str) -> Named:
        if name not in self.titles:
            raise InputError(
                f"no table named {name!r:.80} is open; choose another, or start the explorer with it as --table"
            )
        table = self._added[name] if name in self._added else self._bundled.language(name)
        return Named(name, self.titles[name], _language_of(table), table)
