"""Mending running text: taking out what a printer, a terminal or a convention put inside its words.

Each repair only deletes characters, or puts one for another, so a place in the mended text leads back to one in
the text as given.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

from staticlookup._text import languages
from staticlookup._text.patterns import lazy_pattern

Span = tuple[int, int]
Rank = Callable[[str], float]  # a word's place among the table's, commonest first; infinite if it is no word

# They are compiled on first use, since few texts need them.
_UNSEEN = r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\x1b[()][0-B]|[\u200b\u2060\ufeff]"
_LINE_ENDS = "\n\r\f\v\x85\u2028"
_LINE_END = rf"[ \t]*+(?:\r\n|[{_LINE_ENDS}])\f?[ \t]*+"
_SOFT_HYPHEN = rf"\xad++(?:{_LINE_END}(?=\w))?"
_LETTERS = rf"(?:[^\W\d_]|[{languages.DIACRITICS}]){{0,40}}"
_HYPHEN_AT_A_LINE_END = rf"[-‐](?<=[\w{languages.DIACRITICS}].){_LINE_END}(?=\w)"
_UNSPACED = "".join(languages.UNSPACED[code] for code in ("zh", "ja", "th"))
_BREAK_IN_A_RUN = rf"(?<=[{_UNSPACED}]){_LINE_END}(?=[{_UNSPACED}])"
_RADICAL = "[\u2e80-\u2fd5]"
_LONGEST_HEAD = 40
_FUNCTION_WORDS = 100  # as a rank

_MAYBE_BROKEN = lazy_pattern(f"-[ \t]*+[{_LINE_ENDS}]")
_ODDITY = lazy_pattern("[\x9b\xad\u200b\u2060\u0e01-\u0e4e\u2e80-\uffff\U00020000-\U0003ffff]")


class Mended:
    def __init__(self, text: str, code: str, rank: Rank) -> None:
        if code in languages.UNSPACED:
            text = re.sub(_RADICAL, lambda found: languages.character_of(found[0], code), text)
        self.text = text
        self._cuts: list[list[Span]] = []
        if not text.isprintable():  # as no line end or unseen character is
            if "\x1b" in text or (not text.isascii() and _ODDITY.search(text)):
                for pattern in (_UNSEEN, _SOFT_HYPHEN):
                    self._cut(_found(pattern, self.text))
                if any(map(self.text.__contains__, _LINE_ENDS)):  # its pattern is slow to compile
                    self._cut(_found(_BREAK_IN_A_RUN, self.text))
            if "‐" in text or _MAYBE_BROKEN.search(self.text):
                self._cut(_hyphenations(self.text, rank, code in languages.JOINTS))
        if code in languages.GENDER_MARKS:
            self._cut(_gender_marks(self.text, languages.GENDER_MARKS[code], rank))

    def as_given(self, spans: Iterable[Span]) -> list[Span]:
        """Gives where stretches of the mended text start and end in the text as given."""
        places = [place for start, end in spans for place in (start, end - 1)]
        for cuts in reversed(self._cuts):
            lost = [0, *accumulate(end - start for start, end in cuts)]
            joins = [start - before for (start, _), before in zip(cuts, lost, strict=False)]
            places = [place + lost[bisect_right(joins, place)] for place in places]
        return [(first, last + 1) for first, last in zip(places[::2], places[1::2], strict=True)]

    def _cut(self, spans: Iterable[Span]) -> None:
        if cuts := list(spans):
            bounds = [0, *(place for span in cuts for place in span), len(self.text)]
            self.text = "".join(self.text[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True))
            self._cuts.append(cuts)


def may_need_mending(run: str) -> bool:
    """Tells whether these characters beyond ASCII may take part in a repair of English, though they end no line."""
    return not run.isprintable() and any(map(run.__contains__, f"\x9b\xad\u200b\u2060\ufeff{_LINE_ENDS}"))


def _found(pattern: str, text: str) -> Iterator[Span]:
    return (found.span() for found in re.finditer(pattern, text))


def _hyphenations(text: str, rank: Rank, joins_compounds: bool) -> Iterator[Span]:
    """Gives each line end after a hyphen, with the hyphen unless it is a compound's own, as in `well-known`."""
    letters = re.compile(_LETTERS).match
    for start, end in _found(_HYPHEN_AT_A_LINE_END, text):
        before, after = letters(text[max(0, start - _LONGEST_HEAD) : start][::-1]), letters(text, end)
        head, tail = before[0][::-1] if before else "", after[0] if after else ""
        if not (head and tail):
            is_one_word = False
        elif min(whole := rank(head + tail), compound := rank(f"{head}-{tail}")) < math.inf:
            is_one_word = whole <= compound
        elif tail[0].isupper() and not head.isupper():
            is_one_word = False
        elif joins_compounds:
            is_one_word = rank(tail) > _FUNCTION_WORDS  # but not `Ein- und Ausgang`
        else:
            is_one_word = max(rank(head), rank(tail)) == math.inf
        yield start + (not is_one_word), end


def _gender_marks(text: str, pattern: str, rank: Rank) -> Iterator[Span]:
    """A mark that has other uses, as in `außen/innen`, counts only where it leaves a word."""
    for found in re.finditer(pattern, text) if any(map(text.__contains__, languages.GENDER_SIGNS)) else ():
        if found["sure"] or rank(found["stem"] + found["ending"]) < math.inf:
            yield found.end("stem"), found.start("ending")
