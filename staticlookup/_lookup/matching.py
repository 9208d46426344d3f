"""Finding the one row that stands for a text: its own, or that of another case, spelling or the lemma."""

import re
import unicodedata
from collections.abc import Iterator

from staticlookup._format.read import StoredPart, StoredTable
from staticlookup._lookup.columns import lemmas_of
from staticlookup._lookup.results import How

_PLAIN_MARKS = str.maketrans("’‘ʼ‐‑‒–—", "'''-----", "\u00ad\u200b\ufeff")
_SEPARATORS = re.compile(r"[\s_-]+")
_LATIN_ACCENTS = re.compile("(?<=[a-zA-Z])[\u0300-\u036f]+")
# British and American spellings. The stems are long enough to spare four/for, tyre/tyer and prise/prize.
_REGIONAL = [
    (re.compile(pattern), other)
    for pattern, other in [
        (r"(?<=\w{3})our(?=s?$|ed|ing|ful|ite|abl|less|hood)", "or"),
        (r"(?<=\w{3})or(?=s?$|ed|ing|ful|ite|abl|less|hood)", "our"),
        (r"(?<=\w{3}[iy])s(?=e[sdr]?$|ing$|ation)", "z"),
        (r"(?<=\w{3}[iy])z(?=e[sdr]?$|ing$|ation)", "s"),
        (r"(?<=\w{2}[tb])re(?=s?$)", "er"),
        (r"(?<=\w{2}[tb])er(?=s?$)", "re"),
        (r"(?<=\w{2}log)ue(?=s?$)", ""),
        (r"(?<=\w{2}log)(?=s?$)", "ue"),
    ]
]
_MAYBE_REGIONAL = re.compile("ou?r|[iy][sz]|[tb]re|[tb]er|log")  # spares most words all those searches


def tidy(text: str) -> str:
    """Without the differences that keyboards and word processors make."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS)


def unaccented(text: str) -> str:
    """Only Latin letters lose their marks: in other scripts a mark often makes another letter."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", text)))


def is_wordlike(character: str) -> bool:
    return character.isalnum() or unicodedata.category(character)[0] == "M"


def spaced(text: str) -> str:
    return _SEPARATORS.sub(" ", text.casefold()).strip()


def has_names(part: StoredPart) -> bool:
    return part.name == "words" and part.table.manifest.about.get("names") is True


def find_key(part: StoredPart, key: str) -> int | None:
    """A table that writes 'Paris' answers to 'paris' too, as one in lower case would."""
    if (position := part.keys.find(key)) is not None or not has_names(part):
        return position
    return next((position for position in twins(part, key) if part.keys[position].lower() == key), None)


def find_row(part: StoredPart, text: str) -> tuple[int, How] | None:
    if part.name == "senses" and "%" in text:
        # The index compares only the lemmas of sense keys, and another key of the lemma is another sense.
        if (position := part.keys.find(text)) is not None:
            return position, "exact"
        return None if (position := part.keys.find(text.lower())) is None else (position, "case")
    if found := _find_spelling(part, text):
        return (found[0], "lemma") if part.name == "senses" else found
    for spelling in dict.fromkeys([text, _bare(text)]):
        for _, lemma in lemmas_of(part.table, spelling):
            if found := _find_spelling(part, lemma):
                return found[0], "lemma"
    return None


def twins(part: StoredPart, text: str) -> list[int]:
    """Positions, in order, of the keys that differ from `text` only in case, spaces, hyphens and underscores."""
    if text.isascii():
        return part.keys.alike(text)
    casings = {text, text.lower(), text.casefold(), text.capitalize(), text.title(), text.upper()}
    return sorted({position for casing in casings for position in part.keys.alike(casing)})


def other_spellings(text: str) -> Iterator[str]:
    """Likeliest first."""
    if (bare := _bare(text)) != text:
        yield tidy(text).strip()
        yield bare
    if not bare.isascii():
        yield unicodedata.normalize("NFD", bare)
        yield unaccented(bare)
    lower = bare.lower()
    for pattern, other in _REGIONAL if _MAYBE_REGIONAL.search(lower) else ():
        if (changed := pattern.sub(other, lower)) != lower:
            yield changed


def roots(table: StoredTable, word: str) -> set[str]:
    """What a word has in common with its other spellings and inflections."""
    spellings = {word, *other_spellings(word)}
    lemmas = {lemma for spelling in spellings for _, lemma in lemmas_of(table, spelling)}
    return {unaccented(spaced(each)).replace(" ", "").removesuffix("'s") or each for each in spellings | lemmas}


def _bare(text: str) -> str:
    """Without the punctuation around it."""
    if text.isascii() and text.isalnum():
        return text
    text = " ".join(tidy(text).split())
    inside = [i for i, character in enumerate(text) if is_wordlike(character)]
    return text[inside[0] : inside[-1] + 1] if inside else text


def _find_spelling(part: StoredPart, text: str) -> tuple[int, How] | None:
    if (position := part.keys.find(text)) is not None:
        return position, "exact"
    if positions := twins(part, text):
        position = _closest(part, text, positions)
        return position, "case" if part.keys[position].casefold() == text.casefold() else "variant"
    for spelling in other_spellings(text):
        if positions := twins(part, spelling):
            return _closest(part, spelling, positions), "variant"
    return None


def _closest(part: StoredPart, text: str, positions: list[int]) -> int:
    """Prefer the same spelling, then the same word breaks, then the same case; the earliest row settles a tie."""
    if len(positions) == 1:
        return positions[0]

    def distance(position: int) -> tuple[bool, ...]:
        key = part.keys[position]
        return (
            key.casefold() != text.casefold(),
            spaced(key) != spaced(text),
            _SEPARATORS.sub("", key) != _SEPARATORS.sub("", text),
        )

    return min(positions, key=distance)
