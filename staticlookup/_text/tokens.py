"""The one rule for what a word is, and the keys that the encoder makes of words.

`split_tokens` is the definition for encoding. `_encode/tokens.h` does the same faster, and the tests hold them equal.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

from staticlookup._text.english import HOSTS_OF_IS
from staticlookup._text.languages import DIACRITICS, EMOJI
from staticlookup._text.memo import Memo
from staticlookup._text.patterns import lazy_pattern

_LINK = r"""(?ai:(?<![a-z0-9])(?:
    (?:[a-z]{2,8}://|www\.|[\w-]{1,60}+\.[a-z]{2,6}/)[!#-;=?-~]+ | [\w.+-]{1,64}+@[\w-]++\.[\w.-]+
))(?<![.,;:!?)\]'])"""
HYPHENS = "-‐‑"

BREAK = b","
_STOPS = frozenset(".!?:")
_PLAIN, _CAPITALS, _STOP, _OTHER = "wW.-"  # the kinds of token; the first two are words
_DECIMAL = lazy_pattern(rb"-?\d*\.\d+")
_PART = lazy_pattern(rb"'?(?:[A-Z]+(?![a-z\x80-\xff])|[A-Z]?[a-z\x80-\xff]+)|\d+")
_STRETCHED = lazy_pattern(rb"([a-z])\1{2,}")
_HOSTS_OF_IS = {host.encode() for host in HOSTS_OF_IS}


class Token(NamedTuple):
    text: str
    start: int
    end: int


@cache
def word_rule(unspaced: str = "", decimal_marks: str = ".") -> re.Pattern[str]:
    """Matches a number, a word, both as in `5kg`, a run of the `unspaced` letters, or any other sign by itself."""
    inside = rf"(?:[^\W_{unspaced}]|[{DIACRITICS}])"
    letter = rf"(?![0-9]){inside}"
    return re.compile(
        rf"""
        (?: (?=[-.0-9]) (?P<number>
                (?:(?<!{inside}|-)-)?
                (?:[0-9]+(?:,[0-9]{{3}}(?![0-9]))* | (?<!{inside}|\.)(?=\.[0-9]))
                (?:[{decimal_marks}:/][0-9]+)* )
          | (?={inside}|\.) )
        (?: (?P<initials> [A-Za-z](?:\.[A-Za-z](?!{inside}))+ ) \.?
          | (?P<word> (?<!{inside}|\.)\.[A-Z]{{2,}}+(?!{inside})
                    | {letter} (?>{inside}++|['’](?={letter}))*+ (?:[+\#]++(?!{inside}))? )
          | (?(number)|(?!)) )
        | (?P<sign> {f"[{unspaced}]+ |" if unspaced else ""} [🇦-🇿]{{2}} | [^\s\x00-\x20] )
        """,
        re.VERBOSE,
    )


@cache
def _link() -> re.Pattern[str]:
    return re.compile(f"({_LINK})", re.VERBOSE)


def between_links(text: str) -> list[str]:
    """Gives the text before the first web or mail address, that address, the text before the next, and so on."""
    return _link().split(text) if "/" in text or "@" in text or "ww." in text or "WW." in text else [text]


def links_in(text: str) -> set[str]:
    """Gives them as they are written, since the case of a path counts."""
    return {link.rstrip("/") for link in between_links(text)[1::2]}


def tokens_in(text: str, rule: re.Pattern[str]) -> Iterator[Token]:
    """Gives links and the matches of `rule`. Words with only a hyphen between them make one token."""
    end = 0
    for turn, piece in enumerate(between_links(text)):
        start, end = end, end + len(piece)
        if turn % 2:
            yield Token(piece, start, end)
            continue
        spans: list[tuple[int, int]] = []
        last_word = -2  # where it ended
        for found in rule.finditer(text, start, end):
            first, last = found.span()
            if found.lastgroup != "sign":
                if first == last_word + 1 and text[last_word] in HYPHENS:
                    first = spans[-2][0]
                    del spans[-2:]
                last_word = last
            spans.append((first, last))
        yield from (Token(text[first:last], first, last) for first, last in spans)


def has_word(text: str) -> bool:
    return text.isalnum() or any(map(str.isalnum, text))


def has_meaning(token: str) -> bool:
    """Punctuation has none."""
    return has_word(token) or re.match(f"[{EMOJI}]", token) is not None


def split_tokens(text: bytes) -> list[bytes]:
    """Gives the words of a `clean` text as keys: numbers by value, and `BREAK` for punctuation. A word keeps its
    capitals only where they set it apart from its sentence, or if it is the only word."""
    of_chunks, their_kinds = zip(*map(_CHUNKS.__getitem__, text.split(b" ")), strict=True)
    tokens, kinds, start = list(chain.from_iterable(of_chunks)), "".join(their_kinds), 0
    if kinds.count(_PLAIN) + kinds.count(_CAPITALS) > 1:
        for sentence in kinds.split(_STOP):
            if _CAPITALS in sentence:
                _settle_case(tokens, start, sentence)
            start += len(sentence) + 1
    return tokens


def _split_chunk(chunk: bytes) -> tuple[tuple[bytes, ...], str]:
    """Gives the tokens between two spaces, as they are written, and the kind of each."""
    if chunk.isalpha():
        return (chunk,), _PLAIN if chunk.islower() else _CAPITALS
    if chunk[-1:] in (b",", b".") and len(chunk) > 2 and chunk[:-1].isalpha():
        return (chunk[:-1], BREAK), (_PLAIN if chunk.islower() else _CAPITALS) + (
            _OTHER if chunk[-1:] == b"," else _STOP
        )
    tokens, kinds = [], []
    for number, initials, word, sign in word_rule().findall(chunk.decode().replace("\n", "!")):
        if number:
            tokens.append(_by_value(number.encode()))
            kinds.append(_OTHER)
        if initials:
            tokens.append(initials.lower().encode() + b".")
            kinds.append(_OTHER)
        elif word or not sign.isascii():  # an emoji or a currency's sign counts as a word
            token = (word or sign).encode()
            is_possessive = token[-2:].lower() == b"'s" and token[:-2].lower() not in _HOSTS_OF_IS
            tokens += [token := token[:-2], BREAK] if is_possessive else [token]
            kinds.append((_PLAIN if token == token.lower() else _CAPITALS) + _OTHER * is_possessive)
        elif sign and sign not in "_-":
            tokens.append(sign.encode() if sign in "$%" else BREAK)
            kinds.append(_STOP if sign in _STOPS else _OTHER)
    return tuple(tokens), "".join(kinds)


_CHUNKS = Memo(_split_chunk)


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


def _settle_case(tokens: list[bytes], start: int, kinds: str) -> None:
    """In a heading or a shout, most words have capitals. Those inside a word, as in `YouTube`, always stay."""
    places = [place for place, kind in enumerate(kinds, start) if kind == _CAPITALS]
    first = start + len(kinds) - len(kinds.lstrip(_OTHER))
    capitalised = [place for place in places if tokens[place][:1].isupper()]
    lower = kinds.count(_PLAIN) + len(places) - len(capitalised)
    upper = sum(len(tokens[place]) > 1 for place in capitalised if place != first)
    for place in places:
        word = tokens[place]
        has_inner_capital, is_shouted = word[1:] != word[1:].lower(), word == word.upper()
        if lower > upper:
            counts = has_inner_capital or (place != first and len(word) > 1)
        else:
            counts = has_inner_capital and not is_shouted
        if not counts:
            tokens[place] = word.lower()
