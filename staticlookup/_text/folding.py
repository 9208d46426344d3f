"""The forms under which two spellings count as one. Each says which differences it gives up."""

import re
import unicodedata
from typing import Literal

_PLAIN_MARKS = str.maketrans("’‘ʼ‐‑‒–—", "'''-----", "\u00ad\u200b\ufeff")
_SEPARATORS = re.compile(r"[\s_-]+")
# C++, C# and .NET, but not 18+, #cat or ...and
_SYMBOL_NAME = re.compile(r"(?<![\w.])\.[A-Z]{2,}[+#]*(?![\w+#])|\b[^\W\d_]+[+#]+(?![\w+#])")
_LATIN_ACCENTS = re.compile("(?<=[a-zA-Z])[\u0300-\u036f]+")
_LONG_RUN_OF_MARKS = re.compile(r"[^\w\x00-\x7f]{30}")


def normalised(form: Literal["NFC", "NFD", "NFKC"], text: str) -> str:
    """Sorting a run of marks takes quadratic time, so a long one is broken as in Unicode's stream-safe format."""
    return unicodedata.normalize(form, _LONG_RUN_OF_MARKS.sub("\\g<0>\u034f", text) if len(text) > 100 else text)


def tidy(text: str) -> str:
    """Without the differences that keyboards and word processors make."""
    return text if text.isascii() else normalised("NFKC", text).translate(_PLAIN_MARKS)


def unaccented(text: str) -> str:
    """Only Latin letters lose their marks: in other scripts a mark often makes another letter."""
    if text.isascii():
        return text
    return normalised("NFC", _LATIN_ACCENTS.sub("", normalised("NFD", text)))


def has_latin_letter(text: str) -> bool:
    return bool(re.search("[A-Za-zÀ-ɏḀ-ỿ]", text))


def is_wordlike(character: str) -> bool:
    return character.isalnum() or unicodedata.category(character)[0] == "M"


def spaced(text: str) -> str:
    """In no case, with one space for each run of spaces, hyphens and underscores."""
    return _SEPARATORS.sub(" ", normalised("NFC", text).casefold()).strip()


def unspaced(text: str) -> str:
    """In its own case, with no spaces, hyphens or underscores."""
    return _SEPARATORS.sub("", text)


def letters(text: str) -> str:
    """In lower case, with no spaces, hyphens or underscores."""
    return text.lower().replace(" ", "").replace("-", "").replace("_", "")


def as_phrase(text: str) -> str:
    """In lower case, with spaces for underscores. Hyphens stay, since `re-cover` is not `re cover`."""
    return text.lower().replace("_", " ")


def as_lemma(text: str) -> str:
    """As WordNet's names and keys have it: in lower case, with underscores for spaces."""
    return text.strip().lower().replace(" ", "_")


def as_scanned(text: str) -> str:
    """As the corpus scan knows it: in lower case, with spaces for hyphens. An underscore is a letter there."""
    return " ".join(text.lower().replace("-", " ").replace("’", "'").split())


def as_typed(text: str) -> str:
    """As a hurried typist has it: in lower case, with no accents."""
    return unaccented(text.lower())


def bare_word(text: str) -> str:
    """Without the punctuation around it, but with the symbols that belong to a name."""
    if text.isascii() and text.isalnum():
        return text
    text = " ".join(tidy(text).split())
    inside = [i for i, character in enumerate(text) if is_wordlike(character)]
    if not inside:
        return text
    names = [name.span() for name in _SYMBOL_NAME.finditer(text)]
    starts, ends = zip((inside[0], inside[-1] + 1), *names, strict=True)
    return text[min(starts) : max(ends)]


def symbol_names(text: str) -> list[str]:
    """The names in `text` that would be other words without their symbols."""
    return _SYMBOL_NAME.findall(text)


def as_root(text: str) -> str:
    """With no case, accents, spaces, hyphens or underscores: the most that two spellings of a word may differ by."""
    return unaccented(spaced(text)).replace(" ", "")
