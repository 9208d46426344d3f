"""Cutting text into tokens, sentences and passages that keep their places in it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LETTER = r"(?:[^\W_]|[\u0300-\u036f])"
_TOKEN = re.compile(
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
_STOPS = frozenset(".!?…。！？")
_CLOSERS = frozenset("\"'”’)]")
# From the best place to cut a long text to the worst.
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"[.!?][\"'”’)]?\s|[。！？]", r"\n", r"\s")]


class Token(NamedTuple):
    text: str
    start: int
    end: int


def tokens_in(text: str, offset: int = 0) -> Iterator[Token]:
    """Words and single marks. Hyphens stay in their words; `'s` and `'ll` stand apart, but `n't` does not."""
    return (Token(found[0], offset + found.start(), offset + found.end()) for found in _TOKEN.finditer(text))


def sentences_in(text: str) -> Iterator[list[Token]]:
    """A sentence ends at its stop, at an empty line, or before a line that does not start in lower case."""
    sentence: list[Token] = []
    has_stopped = False
    for token in tokens_in(text):
        if sentence:
            gap = text[sentence[-1].end : token.start]
            if (
                (has_stopped and (gap or token.text[0].isupper()))
                or gap.count("\n") > 1
                or ("\n" in gap and not token.text[0].islower())
            ):
                yield sentence
                sentence = []
        sentence.append(token)
        has_stopped = token.text in _STOPS or (has_stopped and len(sentence) > 1 and token.text in _CLOSERS)
    if sentence:
        yield sentence


def passages_in(text: str, size: int) -> Iterator[tuple[int, int]]:
    """Where each passage starts and ends. None is longer than `size`, nor much shorter than a third of it."""
    start = 0
    while len(text) - start > size:
        earliest, latest = start + size // 3, min(start + size, len(text) - size // 3)
        cuts = ([found.end() for found in pattern.finditer(text, earliest, latest)] for pattern in _BREAKS)
        end = next(filter(None, cuts), [latest])[-1]
        yield start, end
        start = end
    yield start, len(text)
