"""What a language joins to its words in writing: small words before and after, and the joints of compounds."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

_SHORTEST_HOST = 3


class _Clitics(NamedTuple):
    before: list[str]
    after: dict[str, tuple[str, ...]]  # each ending, with those that the bare word may have in its place
    last_letters: dict[str, str]  # what a letter turns back into once it ends the word


def _in_turn(*slots: str) -> list[str]:
    """Every way to take at most one from each slot."""
    return list(dict.fromkeys(map("".join, product(*(["", *slot.split()] for slot in slots)))))


_CLITICS = {
    "ar": _Clitics(
        _in_turn("و ف", "ال بال كال لل ب ل ك س"),
        {
            **dict.fromkeys(_in_turn("ه ها هما هم هن ك كما كم كن ي ني نا"), ("",)),
            **{ending: ("", "ة") for ending in _in_turn("ات", "ه ها هما هم هن ك كم ي نا") if ending.startswith("ات")},
            **dict.fromkeys(["ون", "ين", "ان", "وا", "ا", "ة"], ("",)),
        },
        {"ت": "ة", "ئ": "ء", "ؤ": "ء", "ا": "ى"},
    ),
    "he": _Clitics(
        _in_turn("ו", "ש כש", "ה ב כ ל מ מה"),
        {
            **dict.fromkeys(_in_turn("ו ה ם ן ך כם כן י נו ת"), ("",)),
            **dict.fromkeys(["י", "יו", "יה", "יהם", "יהן", "יך", "יכם", "יכן", "ינו", "ים"], ("", "ים")),
            "ות": ("", "ה", "ת"),
        },
        {"כ": "ך", "מ": "ם", "נ": "ן", "פ": "ף", "צ": "ץ", "ת": "ה"},
    ),
}
# The languages that write compounds as one word. A first word may end in one of these, in place of its own ending.
_GERMANIC = [*((joint, "") for joint in ("s", "e", "n", "en", "es", "er")), ("", "e")]
JOINTS: dict[str, list[tuple[str, str]]] = {
    **dict.fromkeys(["af", "da", "de", "nb", "nl", "nn", "no"], _GERMANIC),
    "sv": [*_GERMANIC, ("s", "e"), ("", "a"), ("e", "a"), ("o", "a"), ("u", "a")],
    "fi": [("n", ""), ("s", "nen")],
}


def before_joint(start: str, code: str) -> list[str]:
    """The words that the start of a compound may stand for: `arbeits` for `arbeit`, and `schul` for `schule`."""
    return [start, *(start.removesuffix(joint) + own for joint, own in JOINTS.get(code, ()) if start.endswith(joint))]


def without_clitics(word: str, code: str) -> Iterator[str]:
    """What `word` may be without its conjunction, preposition, article, pronoun or plural ending. Those that lose the
    fewest letters come first."""
    if (clitics := _CLITICS.get(code)) is None:
        return
    starts = [start for start in clitics.before if word.startswith(start)]
    endings = [ending for ending in clitics.after if word.endswith(ending)]
    for start, ending in sorted(product(starts, endings), key=lambda pair: (len("".join(pair)), len(pair[1]))):
        host = word[len(start) : len(word) - len(ending)]
        if (start or ending) and len(host) >= _SHORTEST_HOST:
            if ending and host[-1] in clitics.last_letters:
                yield host[:-1] + clitics.last_letters[host[-1]]
            yield from (host + own for own in clitics.after[ending])
