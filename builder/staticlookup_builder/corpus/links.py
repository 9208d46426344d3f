"""Taking links out of a corpus: what a link says is language, and its address is not."""

import re

# Every repeat is bounded or cannot be entered twice, so that a long line of brackets costs linear time.
# A bracket straight after a word is code, as in `rows[i](x)`.
_MARKDOWN = re.compile(r"!?(?<![\w\]])\[([^\[\]]{0,500}+)\]\((?>[^()\[]|\([^()]{0,200}+\)){0,2000}+\)")
_BY_REFERENCE = re.compile(r"(?<![\w\[\]])\[([^\W\d][^\[\]]{0,500}+)\]\[[^\[\]]{0,100}+\]")
_DEFINITION = re.compile(r"\[[^\^\[\]][^\[\]]{0,100}+\]: ++\S*[./]\w\S*+(?: ++[\"'(].*)?")
_TAG = re.compile(r"<(?:a|img) [^<>]{0,2000}+>|</a>")
_ADDRESS = re.compile(
    r" ?<?\b(?:[a-z]{2,10}://|www\.(?=\w)|mailto:)(?>[^\s<>\"()\[\]]|\([^\s()]{0,200}+\))++>?"
    r"| ?<?(?<![\w.+-])[\w.+-]{1,64}+@[\w-]++(?>\.[a-z][\w-]++)++>?",
    re.IGNORECASE,
)
_SIGNS = ("://", "www.", "](", "][", "]: ", "<a ", "<img ", "@")
_LONGEST_DEFINITION = 2000
_CLOSING = ".,;:!?'’”"


def without_links(paragraph: str) -> str:
    """The text of Markdown's and HTML's links stays; web and e-mail addresses go."""
    # A single character is found many times faster than a longer sign.
    suspect = "/" in paragraph or "]" in paragraph or "<" in paragraph or "@" in paragraph or "www." in paragraph
    if not (suspect and any(map(paragraph.__contains__, _SIGNS))):
        return paragraph
    if len(paragraph) < _LONGEST_DEFINITION and _DEFINITION.fullmatch(paragraph):
        return ""
    for _ in range(2):  # an image may be a link's text
        paragraph = _MARKDOWN.sub(r"\1", paragraph)
    paragraph = _TAG.sub("", _BY_REFERENCE.sub(r"\1", paragraph))
    return _ADDRESS.sub(_closing_marks, paragraph).strip()


def _closing_marks(address: re.Match[str]) -> str:
    """A full stop after an address belongs to the sentence."""
    return address[0][len(address[0].rstrip(_CLOSING)) :]
