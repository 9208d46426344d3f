"""Making running text plain, before it is cut into tokens: no links or markup, and only ASCII punctuation.

Afterwards each character beyond ASCII is in lower case and part of a word, or is a symbol with spaces around it.
"""

import html
import re
import unicodedata
from functools import lru_cache

from staticlookup._text.folding import is_wordlike, normalised, tidy, unaccented

_TAGS = (
    "a|abbr|article|b|blockquote|body|br|button|code|div|em|font|footer|form|h[1-6]|head|header|hr|html|i|img|input|"
    "label|li|link|main|meta|nav|ol|p|pre|script|section|small|span|strong|sub|sup|table|tbody|td|th|thead|title|tr|u|ul"
)
# Only HTML's own tags, since `List<String>` and `a<b and c>d` are text.
_MARKUP = re.compile(
    rf"<(script|style)\b[^<>]*>[^<]*</\1>|<(?:!doctype|!--)[^<>]*>|</?(?:{_TAGS})(?:\s+[\w:-]+=[^<>]*|\s*/?)>",
    re.IGNORECASE | re.ASCII,
)
_ENTITY = re.compile(r"&#?\w{1,8};", re.ASCII)
_LINK = re.compile(
    r"(?<![\w.-])(?:[a-z]{2,8}://|www\.|[\w.-]{1,60}\.(?:com|org|net|edu|gov|io|co|ly|be)/)[^\s<>\"\])]*",
    re.IGNORECASE | re.ASCII,
)
# These two start with a mark, which makes them many times quicker to search for.
_SIGN_OF_A_LINK = re.compile(r"/(?:(?<=:/)|(?<=\.../)|(?<=\..../))")
_EMOTICON = re.compile(r"([:;<])(?<![\d(:;<].)(?:(?<!<)-?([)(DP])\2*|(?<=<)3+)(?![\w(])", re.ASCII)
_EMOJI_OF = {":)": "🙂", ":(": "🙁", ":D": "😃", ":P": "😛", ";)": "😉", ";(": "😢", ";D": "😉", ";P": "😜"}
_BEYOND_ASCII = re.compile(r"([^\x00-\x7f][^\x00-\x7f]{0,63})")
_LOOSE_ACCENT = re.compile(r"[\u0300-\u036f]")
_FLAG = re.compile("([🇦-🇿])  ([🇦-🇿])")
_PLAIN_MARKS = str.maketrans({"—": ",", "−": "-", "´": "'", "。": ".", "।": ".", "؟": "?", "…": ",", "™": None})
_JOINERS = "\u200c\u200d"
_EMOJI_BLOCKS = (range(0x231A, 0x23FB), range(0x2600, 0x27C0), range(0x2B50, 0x2B56), range(0x1F000, 0x1FB00))


def without_tags(text: str) -> str:
    if "<" in text:
        text = _MARKUP.sub(" ", text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return text


def without_markup(text: str) -> str:
    """Without tags and links, and with emoji for emoticons."""
    text = without_tags(text)
    if ("/" in text and _SIGN_OF_A_LINK.search(text)) or "ww." in text or "WW." in text:
        text = _LINK.sub(",", text)
    if ":" in text or ";" in text or "<" in text:
        text = _EMOTICON.sub(lambda face: _EMOJI_OF[face[1] + face[2]] if face[2] else "❤", text)
    return text


def clean(text: str, accents: bool) -> bytes:
    """In UTF-8. Without `accents`, Latin letters lose theirs."""
    text = without_markup(text)
    if not text.isascii():
        runs = _BEYOND_ASCII.split(text)
        if _LOOSE_ACCENT.search("".join(runs[1::2])):
            runs = _BEYOND_ASCII.split(normalised("NFC", text))
        runs[1::2] = [_plain(run, accents) for run in runs[1::2]]
        text = "".join(runs)
    return text.encode()


def _is_symbol(character: str) -> bool:
    """An emoji or a currency's sign, which counts as a word."""
    category = unicodedata.category(character)
    return category == "Sc" or (category in ("So", "Cn") and any(ord(character) in block for block in _EMOJI_BLOCKS))


def all_emoji() -> list[str]:
    """Those that are one character and have a name."""
    characters = (chr(code) for block in _EMOJI_BLOCKS for code in block)
    return [character for character in characters if unicodedata.category(character) == "So"]


@lru_cache(maxsize=4096)
def _plain(run: str, accents: bool) -> str:
    run = tidy(run.translate(_PLAIN_MARKS)).lower()
    plain = [""]
    for character in run if accents else unaccented(run):
        if character.isascii() or character.isalnum():
            plain.append(character)
        elif _is_symbol(character):
            plain.append(f" {character} ")
        elif is_wordlike(character) or character in _JOINERS:
            # A mark belongs to a letter. After an emoji, or with nothing before it, it only changes the look.
            if not plain[-1].isascii() and len(plain[-1]) == 1:
                plain.append(character)
        elif unicodedata.category(character) not in ("Cf", "Sk"):
            plain.append({"⁄": "/"}.get(character, " " if character.isspace() else ","))
    return _FLAG.sub(r"\1\2", "".join(plain))
