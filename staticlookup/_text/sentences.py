"""Splitting text into sentences and passages.

Both ways to split sentences go by one list of stops and one of abbreviations. `sentences_in` takes text as anyone types
it. `split_sentences` is many times faster, and takes edited prose, whose sentences do not start in lower case.
"""

import re
from collections.abc import Iterable, Iterator

from staticlookup._text.patterns import lazy_pattern
from staticlookup._text.tokens import Token

# A look-behind has a fixed width, so abbreviations are grouped by length.
_ABBREVIATIONS = (
    "[A-Z]",
    "Mr|Ms|Dr|St|Mt|Ft|Jr|Sr|Lt|No|vs|ca|cf|pp",
    r"Mrs|Gen|Col|Sgt|Rev|Vol|Fig|e\.g|i\.e",
    "Prof|Capt",
)
_NOT_ABBREVIATED = "".join(rf"(?<!\b(?:{words})\.)" for words in _ABBREVIATIONS)
_STOPS = ".!?।؟。"
_STOP = f"[{_STOPS}…！？]{_NOT_ABBREVIATED}"
_CLOSERS = frozenset("\"'”’)]")
# From the best place to cut a long text to the worst.
_BREAKS = [
    lazy_pattern(pattern)
    for pattern in (r"\n\s*\n", r"[.!?][\"'”’)]?\s|[。！？]", r"[，、；]|\n(?<![-‐\xad]\n)(?<![-‐\xad]\s\n)", r"\s")
]


def sentences_in(text: str, tokens: Iterable[Token]) -> Iterator[list[Token]]:
    """A sentence ends at its stop, at an empty line, or before a line that does not start in lower case."""
    sentence: list[Token] = []
    has_stopped, is_stop = False, re.compile(_STOP).match
    for token in tokens:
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
        is_closer = has_stopped and len(sentence) > 1 and token.text in _CLOSERS
        has_stopped = is_closer or is_stop(text, token.start) is not None
    if sentence:
        yield sentence


def split_sentences(text: str) -> list[str]:
    """Gives the sentences of paragraphs that stand one to a line."""
    # A pattern that starts with one literal character is found several times faster.
    for stop in filter(text.__contains__, _STOPS):
        pieces = re.split(rf"""({re.escape(stop)}{_NOT_ABBREVIATED}["'”’)]?) +(?=[^\sa-zß-ÿа-я])""", text)
        pieces[1::2] = [end + "\n" for end in pieces[1::2]]
        text = "".join(pieces)
    return text.split("\n")


def passages_in(text: str, size: int) -> Iterator[tuple[int, int]]:
    """Gives where each passage starts and ends. None is longer than `size`, nor much shorter than a third of it."""
    start = 0
    while len(text) - start > size:
        earliest, latest = start + size // 3, min(start + size, len(text) - size // 3)
        cuts = ([found.end() for found in pattern.finditer(text, earliest, latest)] for pattern in _BREAKS)
        end = next(filter(None, cuts), [latest])[-1]
        yield start, end
        start = end
    yield start, len(text)
