"""Reading a part's optional columns, and the inflections in `forms`."""

from staticlookup._errors import InputError
from staticlookup._lookup.language import language_of
from staticlookup._store.data import POS_BITS
from staticlookup._store.read import StoredPart, StoredTable

_POS_NAMES = {
    **dict.fromkeys(["n", "noun", "propn"], "n"),
    **dict.fromkeys(["v", "verb"], "v"),
    **dict.fromkeys(["a", "s", "adj", "adjective"], "a"),
    **dict.fromkeys(["r", "adv", "adverb"], "r"),
}
_POS_DIGITS = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}


def optional_part(table: StoredTable, name: str) -> StoredPart | None:
    return table.part(name) if name in table.manifest.parts else None


def number_at(part: StoredPart, column: str, position: int) -> int | None:
    """None where the table does not know."""
    values = part.numbers(column)
    return None if values is None or values[position] < 0 else int(values[position])


def text_at(part: StoredPart, column: str, position: int) -> str:
    lines = part.texts(column)
    return "" if lines is None else lines[position]


def lemmas_of(table: StoredTable, form: str) -> list[tuple[str, str]]:
    """The part of speech and lemma of each word that `form` is an inflection of."""
    if language := language_of(table):
        return [(pos, lemma) for pos in POS_BITS] if (lemma := language.lemma(form)) else []
    forms = optional_part(table, "forms")
    if forms is None:
        return []
    form = form.lower()
    exact = forms.keys.find(form)
    positions = forms.keys.alike(form) if exact is None else [exact]
    entries = (entry for position in positions for entry in text_at(forms, "lemmas", position).split("\t"))
    return [(entry[0], entry[2:]) for entry in entries if entry]


def pos_letter(pos: str) -> str:
    """WordNet's letter for a part of speech given by letter, name or Universal Dependencies tag."""
    if (letter := _POS_NAMES.get(str(pos).lower())) is None:
        raise InputError(f"unknown part of speech {pos!r}; use n, v, a or r (noun, verb, adjective, adverb)")
    return letter


def pos_of_sense(key: str) -> str | None:
    return _POS_DIGITS.get(key.rpartition("%")[2][:1])


def pos_of_synset(name: str) -> str | None:
    return _POS_NAMES.get(name.rpartition(".")[0].rpartition(".")[2])
