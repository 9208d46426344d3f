"""Finding the one row that stands for a text: its own, or that of another case, spelling or the lemma."""

from collections.abc import Callable, Iterator, Sequence

from staticlookup._forking import cached_property
from staticlookup._lookup.columns import lemmas_of, optional_part, pos_of_sense
from staticlookup._lookup.language import Language, language_of
from staticlookup._lookup.results import How
from staticlookup._store.data import TableData
from staticlookup._store.read import StoredPart, StoredTable
from staticlookup._text.english import ends_like_a_word, other_spellings, possessor, usual_casings
from staticlookup._text.normalise import as_phrase, as_root, bare_word, spaced, unspaced

_FAR_COMMONER = 10
_LONGEST_PHRASE = 9  # in words, of WordNet's


def has_names(part: StoredPart) -> bool:
    return part.name == "words" and part.table.manifest.about.get("names") is True


def find_key(part: StoredPart, key: str) -> int | None:
    """A table that writes 'Paris' answers to 'paris' too, as one in lower case would. Another language has too many
    forms to list, so there a key is found in any case, Unicode form or inflection."""
    if language := _language_of_words(part):
        return found[0] if (found := language.find(key)) else None
    if (position := part.keys.find(key)) is not None or not has_names(part):
        return position
    return next((position for position in variant_rows(part, key) if part.keys[position].lower() == key), None)


def find_row(part: StoredPart, text: str) -> tuple[int, How] | None:
    if language := _language_of_words(part):
        return language.find_loosely(text)
    if part.name == "senses" and "%" in text:
        # The index compares only the lemmas of sense keys, and another key of the lemma is another sense.
        if (position := part.keys.find(text)) is not None:
            return position, "exact"
        return None if (position := part.keys.find(text.lower())) is None else (position, "case")
    if found := _find_spelling(part, text):
        return (found[0], "lemma") if part.name == "senses" else found
    for lemma in _lemmas(part.table, text):
        if found := _find_spelling(part, lemma):
            return found[0], "lemma"
    return None


def _lemmas(table: StoredTable, text: str) -> Iterator[str]:
    owner = possessor(bare := bare_word(text))
    for form in dict.fromkeys(filter(None, (text, bare, owner))):
        if form == owner:
            yield form
        yield from (lemma for _, lemma in lemmas_of(table, form) or phrase_lemmas(table, form))


def phrase_lemmas(table: StoredTable, text: str) -> list[tuple[str, str]]:
    """As `lemmas_of`, for a phrase that is inflected before its last word, such as `courts martial`."""
    words = [] if text.isalnum() else spaced(text).split(" ")
    if not 1 < len(words) <= _LONGEST_PHRASE or (senses := optional_part(table, "senses")) is None:
        return []
    readings = [
        (pos, " ".join([*words[:i], lemma, *words[i + 1 :]]))
        for i, word in enumerate(words[:-1])
        for pos, lemma in lemmas_of(table, word)
    ]

    def has_sense(pos: str, phrase: str) -> bool:
        keys = (senses.keys[position] for position in variant_rows(senses, phrase))
        return any(pos_of_sense(key) == pos and spaced(key.rpartition("%")[0]) == phrase for key in keys)

    return [reading for reading in readings if has_sense(*reading)]


def variant_rows(part: StoredPart, text: str) -> list[int]:
    """Positions, in order, of the keys that differ from `text` only in case, spaces, hyphens and underscores."""
    if language := _language_of_words(part):
        return language.spelling_rows(text)
    if text.isascii():
        return part.keys.alike(text)
    return sorted({position for casing in usual_casings(text) for position in part.keys.alike(casing)})


def roots(table: StoredTable, word: str) -> set[str]:
    """What a word has in common with its other spellings and inflections."""
    if language := language_of(table):
        forms = filter(None, (language.writing.normal(word), language.lemma(word)))
        return set(map(language.writing.fold, forms))
    spellings = {word, *other_spellings(word)}
    lemmas = {lemma for spelling in spellings for _, lemma in lemmas_of(table, spelling)}
    return {as_root(each).removesuffix("'s") or each for each in spellings | lemmas}


def _language_of_words(part: StoredPart) -> Language | None:
    return language_of(part.table) if part.table.language and part.name == "words" else None


def _find_spelling(part: StoredPart, text: str) -> tuple[int, How] | None:
    if (position := part.keys.find(text)) is not None:
        return position, "exact"
    if positions := _spelling_rows(part, text):
        position = _closest(part, text, positions)
        return position, "case" if part.keys[position].casefold() == text.casefold() else "variant"
    for spelling in other_spellings(text):
        if positions := _spelling_rows(part, spelling):
            return _closest(part, spelling, positions), "variant"
    return None


def _spelling_rows(part: StoredPart, text: str) -> list[int]:
    """`alot` is `a lot`, but `legit` only shares its letters with the minor phrase `leg it`."""
    positions = variant_rows(part, text)
    if not (positions and text.isalpha()) or (minor := part.numbers("minor")) is None:
        return positions
    return [row for row in positions if not (minor[row] and ends_like_a_word(part.keys[row]))]


def _closest(part: StoredPart, text: str, positions: list[int]) -> int:
    """Prefer the same spelling, then the same word breaks, then the same case; the earliest row settles a tie."""
    if len(positions) == 1:
        return positions[0]

    def distance(position: int) -> tuple[bool, ...]:
        key = part.keys[position]
        return (
            key.casefold() != text.casefold(),
            spaced(key) != spaced(text),
            unspaced(key) != unspaced(text),
        )

    return min(positions, key=distance)


def rows_in_any_case(part: StoredPart, word: str) -> list[int]:
    """Positions of the keys that differ from `word` only in case and in underscores for spaces, its own first."""
    keys = {position: part.keys[position] for position in variant_rows(part, word)}
    same = [position for position, key in keys.items() if as_phrase(key) == as_phrase(word)]
    return sorted(same, key=lambda position: keys[position] != word)


def rows_as_written_or_lower(part: StoredPart, word: str) -> list[int]:
    """Those of them that add no capital, since a capitalised key is often a name."""
    wanted = word.replace("_", " "), as_phrase(word)
    return [position for position in rows_in_any_case(part, word) if part.keys[position].replace("_", " ") in wanted]


def same_word_keys(part: StoredPart, position: int) -> set[str]:
    """The key, and in a table with names those that write it in another case or with other breaks."""
    key = part.keys[position]
    return {part.keys[row] for row in variant_rows(part, key)} | {key} if has_names(part) else {key}


def names_meant(part: StoredPart, texts: list[str]) -> dict[str, str]:
    """Whoever writes 'paris' for 'Paris' means 'Japan' by 'japan', and not the lacquer.

    If any of `texts` is a name in lower case, this gives those others that are far commoner as names.
    """
    if not has_names(part) or part.table.language or (frequency := part.numbers("frequency")) is None:
        return {}
    if not any(text not in part.keys and find_key(part, text) is not None for text in texts):
        return {}
    meant = {}
    for text in texts:
        if text.islower() and (own := part.keys.find(text)) is not None:
            commonest = max(rows_in_any_case(part, text), key=frequency.__getitem__)
            if frequency[own] >= 0 and frequency[commonest] > _FAR_COMMONER * int(frequency[own]):
                meant[text] = part.keys[commonest]
    return meant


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
