"""How each language is written: which spellings are one word, where words end, and what is joined to them.

The rules are listed by ISO 639-1 code, and `Pipeline` applies them. A language needs entries only where it differs.
"""

import unicodedata
from itertools import product
from typing import NamedTuple

from staticlookup._text.patterns import lazy_pattern

_VOWEL_POINTS = [*range(0x591, 0x5BE), 0x5BF, 0x5C1, 0x5C2, 0x5C4, 0x5C5, 0x5C7]
_VOWEL_SIGNS = [*range(0x610, 0x61B), 0x640, *range(0x64B, 0x660), 0x670]
_DIRECTION_CONTROLS = [0x61C, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
# Hebrew and Arabic are mostly written without their vowels, and so are the keys.
UNWRITTEN = dict.fromkeys([*_VOWEL_POINTS, *_VOWEL_SIGNS, *_DIRECTION_CONTROLS]) | str.maketrans("־׳״", "-'\"")
STRESS = lazy_pattern("(?<=[\u0400-\u04ff])\u0301")
DOTLESS = ("tr", "az")
# Letters that the language's own writers put for one another.
SAME_LETTERS: dict[str, dict[str, str]] = {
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
WITHOUT_ACCENTS: dict[str, dict[str, str]] = {
    **dict.fromkeys(["ca", "es", "fr", "gl", "it", "nl", "pt"], _PLAIN_VOWELS),
    "de": {"ä": "ae", "ö": "oe", "ü": "ue"},
    "el": dict(zip("άέήίόύώ", "αεηιουω", strict=True)),
}
# Languages whose runs of letters hold several words. Korean spaces only its phrases.
UNSPACED = {
    "zh": "\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff",
    "ja": "\u3005-\u3007\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f",
    "ko": "\u1100-\u11ff\u3400-\u9fff\uac00-\ud7a3",
    "th": "\u0e01-\u0e4e",
}
# Python's `\w` leaves out diacritics, which are the vowels of many scripts.
DIACRITICS = (
    "\u00ad\u0300-\u036f\u0483-\u0489\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u05f3\u05f4\u0610-\u061a"
    "\u064b-\u065f\u0670\u0900-\u0963\u0971-\u0df3\u0e31-\u0e3a\u0e47-\u0e4e\u0eb1-\u0ecd\u0f71-\u0fbc\u102b-\u103e\u17b4-\u17d3"
    "\u200c\u200d\u3099\u309a"
)
EMOJI = "\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff"
# PDFs give radicals for the characters that look like them. Unicode's normal forms lack these, or give older shapes.
_RADICALS = dict(
    zip(
        "⺠⻁⻄⻅⻆⻉⻋⻑⻓⻔⻘⾭⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻲",
        "民虎西见角贝车長长门青青韦页风飞食马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙亀",
        strict=True,
    )
)
_OWN_RADICALS = {"ja": {"⼾": "戸", "⿊": "黒", "⿈": "黄"}}
# Lehrer*innen and jede:r are one word each.
GENDER_SIGNS = "*:_/(·"
GENDER_MARKS = {
    "de": r"(?i)(?<![^\W_])(?P<stem>[^\W\d_]{2,40}+)"
    r"(?:(?P<sure>(?:\*|·|/-|(?<=\w{3}(?:er|or|nt|st))[:_/])(?=innen|in\b))|\(-?|/-|[*:_/])"
    r"(?P<ending>innen|(?:in|[enr])\b)"
}


def character_of(radical: str, code: str) -> str:
    return _OWN_RADICALS.get(code, {}).get(radical) or _RADICALS.get(radical) or unicodedata.normalize("NFKC", radical)


class _Clitics(NamedTuple):
    before: list[str]
    after: dict[str, tuple[str, ...]]  # each ending, with those that the bare word may have in its place
    last_letters: dict[str, str]  # what a letter turns back into once it ends the word


def _in_turn(*slots: str) -> list[str]:
    """Gives every way to take at most one from each slot."""
    return list(dict.fromkeys(map("".join, product(*(["", *slot.split()] for slot in slots)))))


CLITICS = {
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
# Snowball's names for them.
STEMMERS = dict(
    pair.split(":")
    for pair in """ar:arabic ca:catalan cs:czech da:danish de:german el:greek en:english eo:esperanto es:spanish
    et:estonian eu:basque fa:persian fi:finnish fr:french ga:irish hi:hindi hu:hungarian hy:armenian id:indonesian
    it:italian lt:lithuanian nb:norwegian ne:nepali nl:dutch no:norwegian pl:polish pt:portuguese ro:romanian ru:russian
    sr:serbian sv:swedish ta:tamil tr:turkish yi:yiddish""".split()  # noqa: SIM905
)
CAPITAL_NOUNS = ("de",)
SUFFIXING = ("tr",)  # simplemma's Turkish dictionary may be for non-commercial use only, so rules take its place
ELIDING = ("ca", "fr", "it")
ELISION = lazy_pattern(r"(?:[^\W\d_]{1,4}|\w+qu)'(\w.*)")
STRESSING_PRONOUNS = {"es": "(?:[mts]e|l[aeo]s?|n?os)$"}
# What may follow a word in an unspaced run: one of a list, or else a common word, in these letters if any are given.
PARTICLES = {"zh": ("的", "地", "了", "们", "們", "着", "过")}
PARTICLE_LETTERS = {"ja": "[\u3041-\u309f]+"}
NOUN_PARTICLES = ("が", "を", "は", "の", "이", "가", "을", "를", "에", "의", "에서")
DECIMAL_POINT = ("en", "ar", "he", "hi", "ja", "ko", "zh")  # the others write a comma
# Articles and courtesies, which a copy of a text may lack.
WEIGHTLESS = {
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
NEGATIONS = frozenset(
    """not no never none nor neither nothing nobody nowhere without non hardly barely unable
    لا لم لن ليس ليست غير بدون nicht kein keine keinen keinem keiner nie niemals nichts ohne nunca sin nada nadie jamás
    ei eivät emme ette älä ilman ne pas jamais sans aucun aucune rien לא אין בלי ללא אל नहीं न मत बिना
    tidak tak bukan belum jangan tanpa mai senza nessun nessuno niente niet geen nooit zonder niets bez nigdy
    não sem nenhum nenhuma не нет ни без никогда нельзя inte ej ingen inget inga aldrig utan değil yok hiç asla
    不 没 沒 无 無 未 非 别 勿 な ず ん 안 못 않 없""".split()  # noqa: SIM905
)
