"""Cutting paragraphs into sentences."""

import re

MAX_CONTEXT_CHARS = 4000

_ABBREVIATIONS = "Mr Mrs Ms Dr St Mt Ft Jr Sr Prof Gen Col Lt Sgt Capt Rev No Vol Fig vs ca cf pp e.g i.e".split()  # noqa: SIM905
_NOT_ABBREVIATED = "".join(rf"(?<!\b{re.escape(word)}\.)" for word in _ABBREVIATIONS) + r"(?<!\b[A-Z]\.)"
_SENTENCE_END = re.compile(rf"""([.!?।؟。](?=["'”’)]? +[^\sa-zß-ÿа-я]){_NOT_ABBREVIATED}["'”’)]?) +""")


def split_sentences(text: str) -> list[str]:
    """The sentences of paragraphs that stand one to a line."""
    return _SENTENCE_END.sub(_ending_line, text).split("\n")


def _ending_line(match: re.Match[str]) -> str:
    return match[1] + "\n"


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
