"""A text as the words, numbers, links and symbols that a copy of it shares, and the words that a copy may lack."""

import re
import sys
import unicodedata
from functools import cache
from itertools import chain

from staticlookup._text.english import DIGITS_OF, contractions
from staticlookup._text.normalise import unaccented, without_tags
from staticlookup._text.pipeline import Pipeline

Words = tuple[str, ...]

# In these scripts spaces are absent or vary, so each character counts as a word.
_UNSPACED = "\u0e01-\u0e4e\u3005-\u3007\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0971-\u0df3])"
_LINK = r"(?:[a-z]{2,8}://|www\.|[\w-]{1,60}\.[a-z]{2,6}/)[!#-;=?-~]+|[\w.+-]{1,64}@[\w-]+\.[\w.-]+"
_TOKEN = re.compile(
    rf"""(?P<link>(?<![a-z0-9])(?:{_LINK}))
    |(?P<word>(?:(?<![a-z0-9.%)-])-?\.?(?=\d))?{_LETTER}++(?>(?:(?<=\d)[.,:/](?=\d)|'(?=[^\W\d])){_LETTER}++)*+)
    |(?P<mark>[{_UNSPACED}]|(?<=\d)['"]|!=|[:;]-?[()](?!\w)|(?<=[a-z])\#(?!\w)|(?<=\b[abo])-(?![\w-])|(?<=\d)[*^](?=\d)|[%&])
    |[^\w\s]""",
    re.VERBOSE | re.IGNORECASE,
)
_THOUSANDS = {mark: re.compile(rf"-?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+(?![\d{mark}]).*") for mark in ",."}
_DECIMAL_POINT = ("en", "ar", "he", "hi", "ja", "ko", "zh")
_DECORATION = str.maketrans("−“”″′", '-"""\'', "™®©|~\ufe0f")
_NO_CONTENT = re.compile(r"^\s*(?:(?:re|fwd?)\s*:\s*)+", re.IGNORECASE)
_THANK_YOU = re.compile(r"\bthank you\b", re.IGNORECASE)
_SPACED_OPERATOR = re.compile(r" (?<=\d )([*/^]) (?=\d)")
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
FIXED_IN_PLACE = _words("is are am i my")
_WEIGHTLESS = {
    "en": " ".join([*INTERCHANGEABLE, *FIXED_IN_PLACE, "and", "that"]),
    "ar": "رجاء مرحبا شكرا",
    "de": "der die das den dem ein eine einen bitte hallo danke mal",
    "es": "el la los las un una hola gracias",
    "fi": "hei kiitos",
    "fr": "le la les un une bonjour merci svp",
    "he": "בבקשה שלום תודה",
    "hi": "कृपया नमस्ते धन्यवाद",
    "id": "tolong mohon silakan halo",
    "it": "il lo la i gli le un una ciao grazie",
    "nl": "de het een alstublieft alsjeblieft hallo bedankt",
    "pl": "proszę cześć dziękuję",
    "pt": "o a os as um uma olá obrigado obrigada",
    "ru": "пожалуйста привет здравствуйте спасибо же",
    "sv": "hej tack vänligen",
    "tr": "lütfen merhaba teşekkürler",
    "zh": "请 的 啊 呀 吧",
}
# Of every language, since a table is often given texts in another.
NEGATIONS = _words(
    """not no never none nor neither nothing nobody nowhere without non hardly barely unable
    لا لم لن ليس ليست غير بدون nicht kein keine keinen keinem keiner nie niemals nichts ohne nunca sin nada nadie jamás
    ei eivät emme ette älä ilman ne pas jamais sans aucun aucune rien לא אין בלי ללא אל नहीं न मत बिना
    tidak tak bukan belum jangan tanpa mai senza nessun nessuno niente niet geen nooit zonder niets bez nigdy
    não sem nenhum nenhuma не нет ни без никогда нельзя inte ej ingen inget inga aldrig utan değil yok hiç asla
    不 没 沒 无 無 未 非 别 勿 な ず ん 안 못 않 없"""
)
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


def _weightless_words(language: str) -> frozenset[str]:
    """With the marks for feet and inches, which may also end a quotation."""
    return frozenset([*_WEIGHTLESS.get(language, "").split(), "'", '"'])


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
        self.pipeline = pipeline
        self.is_english = pipeline.code == "en"
        self.weightless = _weightless_words(pipeline.code)
        self._separator = "," if pipeline.code in _DECIMAL_POINT else "."
        self._same: dict[str, str] = {}
        if self.is_english:
            self._same = {word.replace("'", ""): full for word, full in contractions().items() if word[0] != "'"}
            self._same |= DIGITS_OF | {"&": "and", "percent": "%", "ok": "okay"}
        self._split = cache(self._words_of_chunk)

    def words(self, text: str) -> Words:
        """In no case and without punctuation, but with the marks that belong to a number, a link or a name."""
        if ("<" in text or "&" in text) and "href" not in text and "src" not in text:
            text = without_tags(text)
        if ":" in text:
            text = _NO_CONTENT.sub("", text)
        if "ank " in text or "ANK " in text:
            text = _THANK_YOU.sub("thanks", text)
        if "*" in text or "/" in text or "^" in text:
            text = _SPACED_OPERATOR.sub(r"\1", text)
        return tuple(chain.from_iterable(map(self._split, text.split())))

    def names(self, text: str) -> set[str]:
        """The words whose capitals mean something: not those that start a sentence, or are in a title."""
        chunks = text.split()
        if text.isupper():
            return set()
        is_title = self.pipeline.capitalises_nouns or not any(len(chunk) > 4 and chunk.islower() for chunk in chunks)
        return {
            word
            for before, chunk in zip([".", *chunks], chunks, strict=False)
            if (chunk.isupper() and len(chunk) > 1)
            or not (is_title or before.endswith(_SENTENCE_END) or not chunk[0].isupper())
            for word in self._split(chunk)
        } - self.weightless

    def labels(self, text: str) -> set[str]:
        """The words that mostly have no weight, but have it here: vitamin A, a few, 5 am."""
        return {word for word, pattern in LABELS.items() if pattern.search(text)} if self.is_english else set()

    def identifiers(self, text: str) -> set[str]:
        """The words of paths, hosts and names from code, where every letter counts."""
        return {word for chunk in filter(_IDENTIFIER, text.split()) for word in self._split(chunk)}

    def _words_of_chunk(self, chunk: str) -> Words:
        if chunk.isascii() and (bare := chunk.strip('.,;?"')).isalpha():  # most are, and need no search
            return tuple(map(sys.intern, self._spelt_out(bare)))
        if not chunk.isascii():
            chunk = self.pipeline.normal(chunk.translate(_DECORATION))
        words: list[str] = []
        for found in _TOKEN.finditer(chunk):
            if found.lastgroup == "link":
                words.append(found[0].lower().rstrip(".,;:!?)]'/"))
            elif found.lastgroup == "word":
                words += self._spelt_out(found[0])
            elif found.lastgroup or (unicodedata.category(found[0]) in ("Sc", "Sm", "So") and found[0] not in "|~"):
                words.append(self._same.get(found[0], self.pipeline.fold(found[0]) or found[0]))
        return tuple(map(sys.intern, words))

    def _spelt_out(self, word: str) -> list[str]:
        if not word[0].isalpha():
            if _DATE.fullmatch(word):
                return word.split("/")
            is_grouped = _THOUSANDS[self._separator].fullmatch(word)
            return [(word.replace(self._separator, "") if is_grouped else word).lower()]
        if not self.is_english:
            return self.pipeline.fold(word).split("'")
        word = unaccented(word.casefold()).replace("'", "")
        return self._same.get(word, word).split()


def is_fact(word: str) -> bool:
    """A number, a code, a link or a symbol, which no other spelling stands for."""
    return word.isnumeric() or (not word.isalpha() and _FACT(word) is not None)


def links_in(text: str) -> set[str]:
    """As they are written, since the case of a path counts."""
    return {found["link"].rstrip(".,;:!?)]'/") for found in _TOKEN.finditer(text) if found["link"]}
