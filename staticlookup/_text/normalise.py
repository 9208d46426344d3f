"""Normalising text: the forms under which two spellings count as one, and running text without links or markup."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from staticlookup._text.languages import DIACRITICS
from staticlookup._text.patterns import lazy_pattern

_PLAIN_PUNCTUATION = str.maketrans("’‘ʼ‐‑‒–—", "'''-----", "\u00ad\u200b\ufeff")
_SEPARATORS = lazy_pattern(r"[\s_-]+")
# C++, C# and .NET, but not 18+, #cat or ...and
SYMBOL_NAME = lazy_pattern(r"(?<![\w.])\.[A-Z]{2,}[+#]*(?![\w+#])|\b[^\W\d_]+[+#]+(?![\w+#])")
_LATIN_ACCENTS = lazy_pattern("(?<=[a-zA-Z])[\u0300-\u036f]+")
_LONG_RUN = lazy_pattern(r"[^\w\x00-\x7f]{30}")

_TAGS = (
    "a|abbr|article|b|blockquote|body|br|button|code|div|em|font|footer|form|h[1-6]|head|header|hr|html|i|img|input|"
    "label|li|link|main|meta|nav|ol|p|pre|script|section|small|span|strong|sub|sup|table|tbody|td|th|thead|title|tr|u|ul"
)
# Only HTML's own tags, since `List<String>` and `a<b and c>d` are text.
_MARKUP = lazy_pattern(
    rf"<(script|style)\b[^<>]*>[^<]*</\1>|<(?:!doctype|!--)[^<>]*>|</?(?:{_TAGS})(?:\s+[\w:-]+=[^<>]*|\s*/?)>",
    re.IGNORECASE | re.ASCII,
)
_ENTITY = lazy_pattern(r"&#?\w{1,8};", re.ASCII)
_LINK = lazy_pattern(
    r"(?<![\w.-])(?:[a-z]{2,8}://|www\.|[\w.-]{1,60}\.(?:com|org|net|edu|gov|io|co|ly|be)/)[^\s<>\"\])]*",
    re.IGNORECASE | re.ASCII,
)
# These two start with a sign, which makes them many times quicker to search for.
_SIGN_OF_A_LINK = lazy_pattern(r"/(?:(?<=:/)|(?<=\.../)|(?<=\..../))")
_EMOTICON = lazy_pattern(r"([:;<])(?<![\d(:;<].)(?:(?<!<)-?([)(DP])\2*|(?<=<)3+)(?![\w(])", re.ASCII)
_EMOJI_OF = {":)": "🙂", ":(": "🙁", ":D": "😃", ":P": "😛", ";)": "😉", ";(": "😢", ";D": "😉", ";P": "😜"}

# Links in prose. Only a corpus needs these, so they are compiled on first use.
# Every repeat is bounded or cannot be entered twice, so that a long line of brackets costs linear time.
# A bracket straight after a word is code, as in `rows[i](x)`.
_MARKDOWN = r"!?(?<![\w\]])\[([^\[\]]{0,500}+)\]\((?>[^()\[]|\([^()]{0,200}+\)){0,2000}+\)"
_BY_REFERENCE = r"(?<![\w\[\]])\[([^\W\d][^\[\]]{0,500}+)\]\[[^\[\]]{0,100}+\]"
_DEFINITION = r"\[[^\^\[\]][^\[\]]{0,100}+\]: ++\S*[./]\w\S*+(?: ++[\"'(].*)?"
_ANCHOR = r"<(?:a|img) [^<>]{0,2000}+>|</a>"
_ADDRESS = (
    r"(?i) ?<?\b(?:[a-z]{2,10}://|www\.(?=\w)|mailto:)(?>[^\s<>\"()\[\]]|\([^\s()]{0,200}+\))++>?"
    r"| ?<?(?<![\w.+-])[\w.+-]{1,64}+@[\w-]++(?>\.[a-z][\w-]++)++>?"
)
_SIGNS_OF_LINKS = ("://", "www.", "](", "][", "]: ", "<a ", "<img ", "@")
_LONGEST_DEFINITION = 2000

_BEYOND_ASCII = lazy_pattern(r"([^\x00-\x7f][^\x00-\x7f]{0,63})")
_LOOSE_ACCENT = lazy_pattern(r"[\u0300-\u036f]")
# Capital sigma is written by its place in a word. The others are Hangul's letters, joiners and the halves of flags.
_JOINS_OTHERS = lazy_pattern("[Σ\u1100-\u11ff\u200c\u200d🇦-🇿]")
_FLAG = lazy_pattern("([🇦-🇿])  ([🇦-🇿])")
_ASCII_PUNCTUATION = str.maketrans(
    {"—": ",", "−": "-", "´": "'", "。": ".", "।": ".", "؟": "?", "…": ",", "™": None, "⁄": "/"}
)
_EARLY_SIGN = lazy_pattern("[´…™ʼ\xad]")  # NFKC would change these, or they pass for letters
_SIGN = lazy_pattern(rf"[^\w\x00-\x7f{DIACRITICS}]")
# A diacritic belongs to a letter. After an emoji, or with nothing before it, it only changes the look.
_STRAY_MARKS = lazy_pattern("[\u0300-\u036f\u200c\u200d](?<![^\x00-\x7f].)[\u0300-\u036f\u200c\u200d]*")
_EMOJI_BLOCKS = (range(0x231A, 0x23FB), range(0x2600, 0x27C0), range(0x2B50, 0x2B56), range(0x1F000, 0x1FB00))

_ESCAPES = {code: repr(chr(code))[1:-1] for code in (*range(0x20), *range(0x7F, 0xA0))}
_ESCAPES_IN_LINES = {code: escape for code, escape in _ESCAPES.items() if chr(code) not in "\n\t"}


def normalised(form: Literal["NFC", "NFD", "NFKC"], text: str) -> str:
    """Sorting diacritics takes quadratic time, so a long run is broken as in Unicode's stream-safe format."""
    return unicodedata.normalize(form, _LONG_RUN.sub("\\g<0>\u034f", text) if len(text) > 100 else text)


def tidy(text: str) -> str:
    """Drops the differences that keyboards and word processors make."""
    return text if text.isascii() else normalised("NFKC", text).translate(_PLAIN_PUNCTUATION)


def unaccented(text: str) -> str:
    """Only Latin letters lose their diacritics: in other scripts one often makes another letter."""
    if text.isascii():
        return text
    return normalised("NFC", _LATIN_ACCENTS.sub("", normalised("NFD", text)))


def has_latin_letter(text: str) -> bool:
    return bool(re.search("[A-Za-zÀ-ɏḀ-ỿ]", text))


def is_wordlike(character: str) -> bool:
    return character.isalnum() or unicodedata.category(character)[0] == "M"


def spaced(text: str) -> str:
    """Writes it in no case, with one space for each run of spaces, hyphens and underscores."""
    return _SEPARATORS.sub(" ", normalised("NFC", text).casefold()).strip()


def unspaced(text: str) -> str:
    """Drops spaces, hyphens and underscores, and keeps the case."""
    return _SEPARATORS.sub("", text)


def as_phrase(text: str) -> str:
    """Writes it in lower case, with spaces for underscores. Hyphens stay, since `re-cover` is not `re cover`."""
    return text.lower().replace("_", " ")


def as_lemma(text: str) -> str:
    """Writes it as WordNet's names and keys do: in lower case, with underscores for spaces."""
    return text.strip().lower().replace(" ", "_")


def as_typed(text: str) -> str:
    """Writes it as a hurried typist does: in lower case, with no accents."""
    return unaccented(text.lower())


def symbol_names(text: str) -> list[str]:
    """Gives the names in `text` that would be other words without their symbols."""
    return SYMBOL_NAME.findall(text)


def without_tags(text: str) -> str:
    if "<" in text:
        text = _MARKUP.sub(" ", text)
    if "&" in text:
        from html import unescape

        text = _ENTITY.sub(lambda entity: unescape(entity[0]), text)
    return text


def without_markup(text: str) -> str:
    """Leaves what the encoder reads: it drops tags and links, and puts emoji for emoticons."""
    text = without_tags(text)
    if ("/" in text and _SIGN_OF_A_LINK.search(text)) or "ww." in text or "WW." in text:
        text = _LINK.sub(",", text)
    if ":" in text or ";" in text or "<" in text:
        text = _EMOTICON.sub(lambda face: _EMOJI_OF[face[1] + face[2]] if face[2] else "❤", text)
    return text


def without_links(paragraph: str) -> str:
    """Leaves prose that a model can read: the text of Markdown's and HTML's links stays, and addresses go."""
    # A single character is found many times faster than a longer sign.
    suspect = "/" in paragraph or "]" in paragraph or "<" in paragraph or "@" in paragraph or "www." in paragraph
    if not (suspect and any(map(paragraph.__contains__, _SIGNS_OF_LINKS))):
        return paragraph
    if len(paragraph) < _LONGEST_DEFINITION and re.fullmatch(_DEFINITION, paragraph):
        return ""
    for link in (_MARKDOWN, _MARKDOWN, _BY_REFERENCE):  # an image may be a link's text
        paragraph = re.sub(link, r"\1", paragraph)
    return re.sub(_ADDRESS, _closing_punctuation, re.sub(_ANCHOR, "", paragraph)).strip()


def _closing_punctuation(address: re.Match[str]) -> str:
    """A full stop after an address belongs to the sentence."""
    return address[0].removeprefix(address[0].rstrip(".,;:!?'’”"))


def clean(text: str, accents: bool) -> bytes:
    """Readies a text for the encoder's tokeniser, in UTF-8. Without `accents`, Latin letters lose theirs.

    Afterwards each character beyond ASCII is in lower case and part of a word, or is a symbol with spaces around it.
    """
    text = without_markup(text)
    if not text.isascii():
        runs = _BEYOND_ASCII.split(text)
        if _LOOSE_ACCENT.search("".join(runs[1::2])):
            runs = _BEYOND_ASCII.split(normalised("NFC", text))
        runs[1::2] = [_plain(run, accents) for run in runs[1::2]]
        text = "".join(runs)
    return text.encode()


def clean_alone(character: str) -> bytes | None:
    """Does as `clean` does to one character beyond ASCII, unless its neighbours may change that."""
    if _JOINS_OTHERS.search(parts := unicodedata.normalize("NFKC", character)) or (
        not parts.isalpha() and any(unicodedata.category(part)[0] == "M" for part in parts)
    ):
        return None
    return _plain(character, False).encode()


def _is_symbol(character: str) -> bool:
    """An emoji or a currency's sign counts as a word."""
    category = unicodedata.category(character)
    return category == "Sc" or (category in ("So", "Cn") and any(ord(character) in block for block in _EMOJI_BLOCKS))


@lru_cache(maxsize=4096)
def _plain(run: str, accents: bool) -> str:
    run = normalised("NFKC", _EARLY_SIGN.sub(lambda found: _plain_sign(found[0]), run)).lower()
    run = _SIGN.sub(lambda found: _plain_sign(found[0]), run if accents else unaccented(run))
    return _FLAG.sub(r"\1\2", _STRAY_MARKS.sub("", run))


@lru_cache(maxsize=4096)
def _plain_sign(sign: str) -> str:
    if (plain := sign.translate(_ASCII_PUNCTUATION).translate(_PLAIN_PUNCTUATION)) != sign:
        return plain
    if _is_symbol(sign):
        return f" {sign} "
    return "" if is_wordlike(sign) or unicodedata.category(sign) in ("Cf", "Sk") else " " if sign.isspace() else ","


def printable(text: str) -> str:
    """Writes out each control character, as `\\x1b`."""
    return text.translate(_ESCAPES)


def printable_lines(text: str) -> str:
    """Does the same, but line breaks and tabs stay."""
    return text.replace("\r\n", "\n").translate(_ESCAPES_IN_LINES)
