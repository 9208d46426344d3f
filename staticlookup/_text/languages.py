"""How other languages are written: which spellings are one word, where words end, and what is joined to them."""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

from staticlookup._text.normalise import normalised, spaced, tidy
from staticlookup._text.sentences import Token

_SHORTEST_HOST = 3

_VOWEL_POINTS = [*range(0x591, 0x5BE), 0x5BF, 0x5C1, 0x5C2, 0x5C4, 0x5C5, 0x5C7]
_VOWEL_SIGNS = [*range(0x610, 0x61B), 0x640, *range(0x64B, 0x660), 0x670]
_DIRECTION_MARKS = [0x61C, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
# Hebrew and Arabic are mostly written without their vowels, and so are the keys.
_UNWRITTEN = dict.fromkeys([*_VOWEL_POINTS, *_VOWEL_SIGNS, *_DIRECTION_MARKS]) | str.maketrans("־׳״", "-'\"")
_STRESS_MARK = re.compile("(?<=[\u0400-\u04ff])\u0301")
_DOTLESS = ("tr", "az")
# Letters that the language's own writers put for one another.
_SAME_LETTERS: dict[str, dict[str, str]] = {
    "ar": {"أ": "ا", "إ": "ا", "آ": "ا", "ٱ": "ا", "ى": "ي", "ة": "ه"},
    "fa": {"ي": "ی", "ك": "ک", "\u200c": ""},
    "fr": {"œ": "oe", "æ": "ae"},
    "hi": {"\u093c": "", "ँ": "ं", "\u200c": "", "\u200d": ""},
    "ro": {"ş": "ș", "ţ": "ț"},
    "ru": {"ё": "е"},
    "tr": {"ș": "ş", "â": "a", "î": "i", "û": "u"},
}
# What is typed where a keyboard lacks an accent. Swedish ä, Polish ł and Spanish ñ are letters, and are never dropped.
_PLAIN_VOWELS = dict(zip("áàâãéèêëíìîïóòôõúùûüç", "aaaaeeeeiiiioooouuuuc", strict=True))
_WITHOUT_ACCENTS: dict[str, dict[str, str]] = {
    **dict.fromkeys(["ca", "es", "fr", "gl", "it", "nl", "pt"], _PLAIN_VOWELS),
    "de": {"ä": "ae", "ö": "oe", "ü": "ue"},
    "el": dict(zip("άέήίόύώ", "αεηιουω", strict=True)),
}
# Languages whose runs of letters hold several words. Korean spaces only its phrases.
_UNSPACED = {
    "zh": "\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff",
    "ja": "\u3005-\u3007\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f",
    "ko": "\u1100-\u11ff\u3400-\u9fff\uac00-\ud7a3",
    "th": "\u0e01-\u0e4e",
}
# Python's `\w` leaves out combining marks, which are the vowels of many scripts.
_MARKS = (
    "\u00ad\u0300-\u036f\u0483-\u0489\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u05f3\u05f4\u0610-\u061a"
    "\u064b-\u065f\u0670\u0900-\u0963\u0971-\u0df3\u0e31-\u0e3a\u0e47-\u0e4e\u200c\u200d\u3099\u309a"
)
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff"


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


class Writing:
    """The rules of one language. `simplified` gives the letters that only its own table knows to be one."""

    def __init__(self, code: str, simplified: Mapping[str, str] | None = None) -> None:
        self.code = code
        self._same = str.maketrans({**_SAME_LETTERS.get(code, {}), **(simplified or {})})
        self._plain = str.maketrans(_WITHOUT_ACCENTS.get(code, {}))
        unspaced = _UNSPACED.get(code)
        letter = rf"(?:[^\W_{unspaced or ''}]|[{_MARKS}])"
        word = rf"\d+(?:[.,:]\d+)+|{letter}++(?>[-'’‐‑]{letter}++)*+|[{_EMOJI}]"
        self._run = re.compile(f"[{unspaced}]+") if unspaced else None
        self._token = re.compile(f"[{unspaced}]+|{word}" if unspaced else word)

    def normal(self, text: str) -> str:
        """As a key is written: in one Unicode form, without the marks that ordinary text leaves out."""
        if not text.isascii():
            text = _STRESS_MARK.sub("", tidy(text).translate(_UNWRITTEN))
        return " ".join(text.split())

    def lower(self, text: str) -> str:
        return (text.replace("I", "ı") if self.code in _DOTLESS else text).replace("İ", "i").lower()

    def fold(self, text: str) -> str:
        """What the spellings of one word have in common. `text` is `normal`."""
        lower = self.lower(text)
        return (lower.casefold() if lower.isalpha() else spaced(lower)).translate(self._same)

    def fold_lines(self, lines: str) -> list[str]:
        """`fold` for each line of keys at once."""
        folded = normalised("NFC", self.lower(lines)).casefold().replace("-", " ").replace("_", " ")
        return [" ".join(line.split()) if " " in line else line for line in folded.translate(self._same).split("\n")]

    def without_accents(self, folded: str) -> str:
        return folded.translate(self._plain) if self._plain else folded

    def tokens(self, text: str) -> Iterator[Token]:
        """Words, numbers and emoji, with their hyphens and apostrophes. A run with no spaces is one token."""
        return (Token(found[0], found.start(), found.end()) for found in self._token.finditer(text))

    def is_run(self, text: str) -> bool:
        """Whether it is in a script that puts no spaces between this language's words."""
        return self._run is not None and self._run.fullmatch(text) is not None
