"""What files hold amid their text that nobody reads: embedded pictures and other data, and ruby's readings."""

import re

# They are compiled on first use, since few texts need them.
_BASE64 = r"[A-Za-z0-9+/]"
_NEXT_LINE = r"(?:\\?\r?\n[ \t>]*+|\\n|&#10;| )"
_DATA_HEAD = r"data:(?:[\w.+-]++/[\w.+-]++)?(?>; ?(?!base64,)[\w=.+-]++)*+"
_DATA = (
    rf"(?ia)\b{_DATA_HEAD}; ?base64,\s?[\w+/=%-]*+"
    rf"(?:(?>{_NEXT_LINE}[\w+/=%-]{{40,}}+)*+(?:{_NEXT_LINE}[\w+/=%-]++(?=\s*+[)\"'>]|(?<==)))?)"
    # Other data ends where its link does.
    rf"|(?=data:\w++/)(?:(?<=\"){_DATA_HEAD},[^\"\n]*+|(?<='){_DATA_HEAD},[^'\n]*+"
    rf"|(?<=\(){_DATA_HEAD},(?>[^()\n]++|\([^()\n]*+\))*+|\b{_DATA_HEAD},[^\s>]*+)"
)
_DRAWING = r"(?is)<svg\s[^<>]*+>\s*+(?=<)(?>[^<]++|<(?!/?svg\b))*+</svg>"
_BARE_DATA = (
    rf"(?<!{_BASE64})(?:{_BASE64}{{400,}}+|(?:{_BASE64}{{60,}}+\r?\n){{6,}}+(?:{_BASE64}++(?==|\r?\n|$))?)={{0,2}}"
)
_READING = r"(?i)<(r[tp])\b[^<>]*+>[^<]*+(?:</\1>)?|</?(?:ruby|rb|rtc)\b[^<>]*+>"
_UNSPACED_RUN = 200


def without_embedded(text: str) -> str:
    """Gives the same object if there is nothing to drop."""
    if "<svg" in text:
        text = re.sub(_DRAWING, "", text)
    if "data:" in text or "DATA:" in text or "Data:" in text:
        text = re.sub(_DATA, "", text)
    if "</ruby>" in text:
        text = re.sub(_READING, "", text)
    starts = range(0, len(text) - _UNSPACED_RUN, _UNSPACED_RUN)
    if starts and any(text.find(" ", start, start + _UNSPACED_RUN) < 0 for start in starts):
        text = re.sub(_BARE_DATA, _unless_base64, text)
    return text


def _unless_base64(found: re.Match[str]) -> str:
    """A gene's sequence or a list of checksums has letters of one case."""
    return (
        "" if re.search("[A-Z]", found[0]) and re.search("[a-z]", found[0]) and re.search(r"\d", found[0]) else found[0]
    )
