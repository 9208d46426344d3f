"""Cutting paragraphs into sentences."""

import re

MAX_CONTEXT_CHARS = 4000

# A look-behind has a fixed width, so abbreviations are grouped by length.
_ABBREVIATIONS = (
    "[A-Z]",
    "Mr|Ms|Dr|St|Mt|Ft|Jr|Sr|Lt|No|vs|ca|cf|pp",
    r"Mrs|Gen|Col|Sgt|Rev|Vol|Fig|e\.g|i\.e",
    "Prof|Capt",
)
_NOT_ABBREVIATED = "".join(rf"(?<!\b(?:{words})\.)" for words in _ABBREVIATIONS)
# A pattern to a mark, since a pattern that starts with one literal character is found several times faster.
_SENTENCE_ENDS = {
    mark: re.compile(rf"""({re.escape(mark)}{_NOT_ABBREVIATED}["'”’)]?) +(?=[^\sa-zß-ÿа-я])""") for mark in ".!?।؟。"
}


def split_sentences(text: str) -> list[str]:
    """The sentences of paragraphs that stand one to a line."""
    for mark, pattern in _SENTENCE_ENDS.items():
        if mark in text:
            pieces = pattern.split(text)
            pieces[1::2] = [end + "\n" for end in pieces[1::2]]
            text = "".join(pieces)
    return text.split("\n")


def cut_to_length(context: str) -> list[str]:
    """Parts of at most MAX_CONTEXT_CHARS, cut at spaces where there are any."""
    parts, start = [], 0
    while len(context) - start > MAX_CONTEXT_CHARS:
        space = context.rfind(" ", start + 1, start + MAX_CONTEXT_CHARS)
        end = space if space > 0 else start + MAX_CONTEXT_CHARS
        parts.append(context[start:end])
        start = end + (space > 0)
    return [*parts, context[start:]]


def window_around(text: str, start: int, end: int, words: int) -> tuple[int, int]:
    """The bounds of the span with up to `words` words on each side."""
    before = re.match(rf"\S*(?:\s+\S+){{0,{words}}}", text[:start][::-1])
    after = re.match(rf"\S*(?:\s+\S+){{0,{words}}}", text[end:])
    assert before and after
    return start - before.end(), end + after.end()
