"""A word's place in a text, from the ways in which the sets mark it."""

import re
from itertools import accumulate
from typing import NamedTuple

_NEAR = 10  # words on each side


class Use(NamedTuple):
    text: str
    start: int
    end: int

    @property
    def word(self) -> str:
        return self.text[self.start : self.end]

    @property
    def surroundings(self) -> str:
        """The words near it, without the word itself."""
        return " ".join([*self.text[: self.start].split()[-_NEAR:], *self.text[self.end :].split()[:_NEAR]])


def use_among_tokens(sentence: str, position: int) -> Use:
    tokens = sentence.split(" ")
    start = sum(len(token) + 1 for token in tokens[:position])
    return Use(sentence, start, start + len(tokens[position]))


def unmarked(marked: str, tag: re.Pattern[str]) -> list[Use]:
    """Each stretch between two tags, in the text without them."""
    pieces = tag.split(marked)
    text, ends = "".join(pieces), list(accumulate(map(len, pieces)))
    return [Use(text, ends[i - 1], ends[i - 1] + len(pieces[i].rstrip())) for i in range(1, len(pieces), 2)]
