"""The token rules behind the pipeline's modes, for tagging, composing, comparing copies and encoding.

`split_tokens` is the definition for encoding. `_encode/tokens.h` does the same faster, and the tests hold them equal.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from staticlookup._text.english import HOSTS_OF_IS
from staticlookup._text.normalise import is_wordlike, tidy

_LETTER = r"(?:[^\W_]|[\u0300-\u036f])"
_TAGGED = re.compile(
    rf"""
    (?:https?://|www\.)\S+ | [\w.+-]{{1,64}}+@\w[\w.-]+   # an address
    | (?:[^\W\d_]\.){{2,}}                                # U.S.
    | (?:Mrs?|Ms|Dr|Prof|St|vs)\.
    | \d+(?:[.,:]\d+)+
    | (?<=\w)['’](?:s|d|m|ll|re|ve)\b
    | {_LETTER}++ (?> (?:-|['’](?!(?:s|d|m|ll|re|ve)\b)) {_LETTER}++ )*+ (?:\+\+|\#(?!\w))?
    | \S
    """,
    re.VERBOSE | re.IGNORECASE,
)

# In these scripts spaces are absent or vary, so each character counts as a word.
_UNSPACED = "\u0e01-\u0e4e\u3005-\u3007\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_SPACED_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0971-\u0df3])"
_LINK = r"(?:[a-z]{2,8}://|www\.|[\w-]{1,60}\.[a-z]{2,6}/)[!#-;=?-~]+|[\w.+-]{1,64}@[\w-]+\.[\w.-]+"
# It is compiled on first use, since that is slow.
COMPARED = rf"""(?xi)
    (?P<link>(?<![a-z0-9])(?:{_LINK}))
    |(?P<word>(?:(?<![a-z0-9.%)-])-?\.?(?=\d))?
        {_SPACED_LETTER}++(?>(?:(?<=\d)[.,:/](?=\d)|'(?=[^\W\d])){_SPACED_LETTER}++)*+)
    |(?P<sign>[{_UNSPACED}]|(?<=\d)['"]|!=|[:;]-?[()](?!\w)|(?<=[a-z])\#(?!\w)|(?<=\b[abo])-(?![\w-])|[%&])
    |[^\w\s]"""
AFTER_A_LINK = ".,;:!?)]'/"

BREAK = b","
_ENCODED = re.compile(
    rb"""
      (?P<number>  (?:(?<![INSIDE-])-)?  (?:\d+(?:,\d{3}(?!\d))* | (?<![INSIDE.])(?=\.\d))  (?:[.:/]\d+)* )
    | (?P<initials>  [A-Za-z](?:\.[A-Za-z](?![INSIDE]))+ ) \.?
    | (?P<word>  (?<![INSIDE.])\.[A-Z]{2,}+(?![INSIDE])
               | [LETTER] (?>[INSIDE]|'(?=[LETTER]))*+ (?:[+\#]++(?![INSIDE]))? )
    | (?P<symbol>  [$%] )
    | (?P<stop>  [.!?:\n] )
    | [^\x00-\x20_-]
    """.replace(b"INSIDE", rb"0-9LETTER").replace(b"LETTER", rb"A-Za-z\x80-\xff"),
    re.VERBOSE,
)
_DECIMAL = re.compile(rb"-?\d*\.\d+")
_PART = re.compile(rb"'?(?:[A-Z]+(?![a-z\x80-\xff])|[A-Z]?[a-z\x80-\xff]+)|\d+")
_STRETCHED = re.compile(rb"([a-z])\1{2,}")
_HOSTS_OF_IS = {host.encode() for host in HOSTS_OF_IS}


class Token(NamedTuple):
    text: str
    start: int
    end: int


def tokens_in(text: str, offset: int = 0) -> Iterator[Token]:
    """Gives words and punctuation. Hyphens stay in their words; `'s` and `'ll` stand apart, but `n't` does not."""
    return (Token(found[0], offset + found.start(), offset + found.end()) for found in _TAGGED.finditer(text))


def has_word(text: str) -> bool:
    return text.isalnum() or any(map(str.isalnum, text))


def split_words(text: str) -> list[str]:
    """Gives words and punctuation. Hyphens and underscores count as spaces, and apostrophes stay in their words."""
    # One pass of `replace` for each sign that is present is several times faster than a regular expression.
    text = tidy(text)
    for character in set(text):
        if (replacement := _replacement(character)) is not None:
            text = text.replace(character, replacement)
    return text.split()


@lru_cache(maxsize=16_384)
def _replacement(character: str) -> str | None:
    if character in "-_":
        return " "
    stays = character in "'\u200c\u200d" or character.isspace() or is_wordlike(character)
    return None if stays else f" {character} "


def links_in(text: str) -> set[str]:
    """Gives them as they are written, since the case of a path counts."""
    return {found["link"].rstrip(AFTER_A_LINK) for found in re.finditer(COMPARED, text) if found["link"]}


def split_tokens(text: bytes) -> list[bytes]:
    """A word keeps its capitals only where they set it apart from its sentence, or if it is the only word."""
    tokens: list[bytes] = []
    sentences: list[list[int]] = [[]]  # the places of the words
    for found in _ENCODED.finditer(text):
        kind, token = found.lastgroup, found[0]
        if kind == "number":
            tokens.append(_by_value(token))
        elif kind == "initials":
            tokens.append(found["initials"].lower() + b".")
        elif kind == "word":
            sentences[-1].append(len(tokens))
            is_possessive = token[-2:].lower() == b"'s" and token[:-2].lower() not in _HOSTS_OF_IS
            tokens += [token[:-2], BREAK] if is_possessive else [token]
        else:
            tokens.append(token if kind == "symbol" else BREAK)
            if kind == "stop":
                sentences.append([])
    if sum(map(len, sentences)) > 1:
        for places in sentences:
            _settle_case(tokens, places)
    return tokens


def is_number(token: bytes) -> bool:
    return token[:1].isdigit() or token[:1] == b"-"


def word_parts(word: bytes) -> list[bytes]:
    """Cuts `getUserName`, `mp3` or `Ann'll`. An apostrophe stays with what follows it."""
    return _PART.findall(word)


def unstretched(word: bytes) -> list[bytes]:
    """Gives what `goooood` or `sooo` may stand for."""
    return [_STRETCHED.sub(rb"\1\1", word), _STRETCHED.sub(rb"\1", word)] if _STRETCHED.search(word) else []


def _by_value(number: bytes) -> bytes:
    number = number.replace(b",", b"")
    if number.lstrip(b"-").startswith(b"."):
        number = number.replace(b".", b"0.", 1)
    return number.rstrip(b"0").rstrip(b".") if _DECIMAL.fullmatch(number) else number


def _settle_case(tokens: list[bytes], places: list[int]) -> None:
    """In a heading or a shout, most words have capitals. Those inside a word, as in `YouTube`, always stay."""
    lower = sum(not tokens[place][:1].isupper() for place in places)
    upper = sum(tokens[place][:1].isupper() and len(tokens[place]) > 1 for place in places[1:])
    for place in places:
        word = tokens[place]
        has_inner_capital, is_shouted = word[1:] != word[1:].lower(), word == word.upper()
        if lower > upper:
            counts = has_inner_capital or (place != places[0] and len(word) > 1)
        else:
            counts = has_inner_capital and not is_shouted
        if not counts:
            tokens[place] = word.lower()
