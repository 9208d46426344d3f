"""A text as the words, numbers, links and symbols that a copy of it shares, and the words that a copy may lack."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import chain

from staticlookup._text.normalise import unaccented, without_tags
from staticlookup._text.pipeline import ENGLISH, Pipeline
from staticlookup._text.tokens import between_links, word_rule

Words = tuple[str, ...]

_THANK_YOU = re.compile(r"\bthank you\b", re.IGNORECASE)
# Each has a string without which it cannot match. An operator becomes a sign that is never taken for punctuation.
_REWRITES = (
    (":", re.compile(r"^\s*(?:(?:re|fwd?)\s*:\s*)+", re.IGNORECASE), ""),
    ("ank ", _THANK_YOU, "thanks"),
    ("ANK ", _THANK_YOU, "thanks"),
    (" / ", re.compile(r" (?<=\d )/ (?=\d)"), "/"),
    (" / ", re.compile(r"(?:\b(\w)|(\))) / (?=\w\b|\()"), r"\1\2 ÷ "),
    ("*", re.compile(r"(?<=[\w)])( ?)\*\1(?=-?[\w(])"), " × "),
    ("^", re.compile(r"(?<=[\w)])( ?)\^\1(?=-?[\w(])"), " ↑ "),
)
# Normalising would make these part of the number before them.
_EXPONENT, _SMALL_DIGIT = re.compile(r"[⁰¹²³⁴-⁹⁺⁻](?<=\d.)"), re.compile(r"[₀-₉¼-¾⅐-⅞①-⑳](?<=\d.)")
_DECORATION = str.maketrans("−“”″′", '-"""\'', "™®©|~\ufe0f")
# Punctuation that says something: feet and inches, an operator, a face, a blood group.
_TELLING = re.compile(r"""((?<=\d)(?:"|'(?![^\W\d]))|!=|[:;]-?[()](?!\w)|(?<=\b[aboABO])-(?![\w-])|[%&])""")
# In these scripts spaces are absent or vary, so each character counts as a word. So do the signs of C++ and C#.
_ALONE = "+#\u0e01-\u0e4e\u3005-\u3007\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_PIECE = f"[{_ALONE}]|[^.{_ALONE}]+"
_DATE = re.compile(r"\d{4}/\d\d?/\d\d?|\d\d?/\d\d?/\d{4}")
_FACT = re.compile(r"\d|^\W+$|[/@.]").search
_IDENTIFIER = re.compile(r"\w[_.\\]\w|^\W*[/@]\w|/\w+/").search
LABELS = {
    "a": re.compile(r"\w[ -]A\b(?=.{0,30}[a-z])|\b[aA](?: few| little|\W*$)"),
    "i": re.compile(r"[A-Z][a-z]+(?<!Hi)(?<!Hey)(?<!Hello) I\b|\b[iI]\W*$"),
    "am": re.compile(r"\d ?a\.?m\b", re.IGNORECASE),
}
_SENTENCE_END = tuple(".!?:")


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# A copy may lack these. Only English ones may stand for one another: elsewhere an article shows who does what.
INTERCHANGEABLE = _words(
    "the a an my please pls plz kindly just really very actually simply basically literally also "
    "hi hello hey thanks thx cheers"
)
# A copy may lack these, but not have them elsewhere: 'is it safe' asks what 'it is safe' says.
_FIXED_IN_PLACE = _words("is are am i my")
# A text in other words must have these as often: each turns a role, a direction or a size.
MARKERS = _words("by off xs xl xxl xxxl ii iii iv vi vii viii ix xi xii")
# The words of one entry exclude one another. Those joined by `/` do not.
_CONTRASTS = """
in/inside out/outside, up down, to from, before after, above/over below/under, for against, and or, all/every some,
more/most less/least/fewer, many/much few, first last, next previous, left right, north south east west, min max,
minimum maximum, he/him/his she/her, man/men/mens/male/boy/boys woman/women/womens/female/girl/girls, true/yes false,
small/mini medium large/big, high/higher low/lower, long/longer short/shorter, hot/warm cold/cool, new old/used,
good/better/best bad/worse/worst, fast/faster slow/slower, early/earlier late/later, cheap expensive, safe dangerous,
today tomorrow yesterday, daily weekly monthly yearly/annual, always sometimes, must may, black white red green blue,
rise/rises/rose/gain/gains/raise/raises/raised/increase/increased fall/falls/fell/drop/drops/dropped/cut/cuts/decrease,
win/wins/won lose/loses/lost, buy/buys/bought sell/sells/sold, open/opens/opened close/closes/closed, profit loss,
start/starts/started/begin stop/stops/stopped/end/ends/ended, add/adds/added/create remove/removes/removed/delete,
send/sends/sent receive/receives/received, deposit withdraw/withdrawal, credit debit, love/like hate, read write,
accept/accepted/approve/approves/approved/allow/allowed reject/rejects/rejected/deny/denied/declined/block/blocked,
pass/passes/passed/succeeded/success/successful fail/fails/failed/failure, guilty innocent, positive negative,
one two three four five six seven eight nine ten twenty hundred thousand million billion
"""
_SIDES = {
    word: (entry, side)
    for entry, sides in enumerate(_CONTRASTS.split(","))
    for side, words in enumerate(sides.split())
    for word in words.split("/")
}
_OPPOSING_PREFIX = _words("un in im il ir dis non de anti mis a en ex up down over under hyper hypo pre post on off")


def has_opposites(first: set[str], second: set[str]) -> bool:
    """By the list, or as `lock` and `unlock` or `import` and `export` are."""
    ours, theirs = ({_SIDES[word] for word in words if word in _SIDES} for words in (first, second))
    return any(entry == other and side != its for entry, side in ours for other, its in theirs) or bool(
        _stems(first) & _stems(second)
    )


def _stems(words: set[str]) -> set[str]:
    stems = {word.removeprefix(prefix) for word in words for prefix in _OPPOSING_PREFIX}
    return {stem for stem in stems if len(stem) > 3}


class Wording:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        is_english = pipeline is ENGLISH
        self.fixed_in_place = _FIXED_IN_PLACE if is_english else frozenset()
        listed = {*INTERCHANGEABLE, *_FIXED_IN_PLACE, "and", "that"} if is_english else pipeline.weightless
        self.weightless = frozenset([*listed, "'", '"'])  # the signs for feet and inches may also end a quotation
        self._labels = LABELS if is_english else {}
        full = {word.replace("'", ""): full for word, full in ENGLISH.full_forms.items() if word[0] != "'"}
        self._same_words = full | {"&": "and", "percent": "%", "ok": "okay"} if is_english else {}
        self._split = cache(self._words_of_chunk)

    def words(self, text: str) -> Words:
        """In no case and without punctuation, but with the signs that belong to a number, a link or a name."""
        if ("<" in text or "&" in text) and "href" not in text and "src" not in text:
            text = without_tags(text)
        for needed, pattern, replacement in _REWRITES:
            if needed in text:
                text = pattern.sub(replacement, text)
        if not text.isascii():
            text = _SMALL_DIGIT.sub(r" \g<0>", _EXPONENT.sub(r" ↑ \g<0>", text))
        return tuple(chain.from_iterable(map(self._split, text.split())))

    def names(self, text: str) -> set[str]:
        """The words whose capitals mean something: not those that start a sentence, or are in a title."""
        chunks = text.split()
        if text.isupper():
            return set()
        is_title = self._pipeline.capitalises_nouns or not any(len(chunk) > 4 and chunk.islower() for chunk in chunks)
        return {
            word
            for before, chunk in zip([".", *chunks], chunks, strict=False)
            if (chunk.isupper() and len(chunk) > 1)
            or not (is_title or before.endswith(_SENTENCE_END) or not chunk[0].isupper())
            for word in self._split(chunk)
        } - self.weightless

    def labels(self, text: str) -> set[str]:
        """The words that mostly have no weight, but have it here: vitamin A, a few, 5 am."""
        return {word for word, pattern in self._labels.items() if pattern.search(text)}

    def identifiers(self, text: str) -> set[str]:
        """The words of paths, hosts and names from code, where every letter counts."""
        return {word for chunk in filter(_IDENTIFIER, text.split()) for word in self._split(chunk)}

    def _words_of_chunk(self, chunk: str) -> Words:
        """`chunk` has no spaces."""
        if chunk.isascii() and (bare := chunk.strip('.,;?"')).isalpha():  # most are, and need no search
            return tuple(map(sys.intern, self._spelt_out(bare)))
        if not chunk.isascii():
            chunk = self._pipeline.normal(chunk.translate(_DECORATION))
        words: list[str] = []
        for turn, piece in enumerate(between_links(chunk)):
            if turn % 2:
                words.append(piece.lower().rstrip("/"))
                continue
            for place, part in enumerate(_TELLING.split(piece)):
                words += [self._same_words.get(part, part)] if place % 2 else self._read(part)
        return tuple(map(sys.intern, words))

    def _read(self, text: str) -> Iterator[str]:
        for found in word_rule(decimal_marks=".,").finditer(text):
            number, initials, word, sign = found.groups()
            if sign and unicodedata.category(sign[0]) in ("Sc", "Sm", "So") and sign not in "|~":
                yield sign
            pieces = re.findall(_PIECE, initials or word or "")
            if number:
                unit = pieces.pop(0) if word and pieces[0].isascii() and pieces[0].isalnum() else ""
                yield from self._by_value(number + unit)
            for piece in pieces:
                yield from self._spelt_out(piece)

    def _spelt_out(self, word: str) -> list[str]:
        if self._pipeline is not ENGLISH:
            return self._pipeline.fold(word).split("'")
        word = unaccented(word.casefold()).replace("'", "")
        return self._same_words.get(word, word).split()

    def _by_value(self, number: str) -> list[str]:
        if _DATE.fullmatch(number):
            return number.split("/")
        mark = self._pipeline.thousands
        is_grouped = re.match(rf"-?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+(?![\d{mark}])", number)
        return [(number.replace(mark, "") if is_grouped else number).lower()]


def is_fact(word: str) -> bool:
    """A number, a code, a link or a symbol, which no other spelling stands for."""
    return word.isnumeric() or (not word.isalpha() and _FACT(word) is not None)
