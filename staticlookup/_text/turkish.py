"""The inflections of Turkish, which has too many forms to list: a word is a stem and a chain of suffixes."""

import re
from collections.abc import Callable, Iterator
from functools import cache

# A is a or e; I is a high vowel; D is d or t. What is in brackets comes only after a vowel, or only after a consonant.
_PERSON = "(y)Im|sIn|(y)Iz|sInIz|lAr"
_PAST = "DI(?:m|n|k|nIz|lAr)?|sA(?:m|n|k|nIz|lAr)?"
_COPULA = f"(?:(?:(y)mIş)?(?:{_PERSON})?(?:DIr(?:lAr)?)?|(y)(?:{_PAST}|ken))"
_CASE = "(y)I|(y)A|DAn?|(n)In|(y)lA"
_OWNED = f"(?:(?:(I)m|(I)n|(I)mIz|(I)nIz)?(?:{_CASE})?|(s)I(?:nI|nA|ndAn?|nIn|ylA)?)"
_NOUN = f"(?:lAr)?{_OWNED}(?:(?<=[aen])ki(?:ler)?(?:n[ie]|nden?|nin)?)?{_COPULA}"
_TENSE = "Iyor|mIş|(y)AcA[kğ]|[AI]?r|(?<=m[ae])z|mAlI|mAktA"
_VERB = (
    "(?:(?<![aeıioöuü])Il|(?<=[aeıioöuül])(I)n(?=..))?(?:(y)Abil|(y)A?mA|(y)A?m(?=Iyor)|mA)?(?:(y)Abil)?"
    f"(?:(?:{_TENSE})(?:lAr)?{_COPULA}|(?:{_PAST})(?:y(?:{_PAST}))?|(?:DI[kğ]|(y)AcA[kğ]|(y)An|mA){_NOUN}"
    "|mA[kğ](?:I|A|DAn?|lA|DIr)|(y)(?:Ip|ArAk|IncA|AlIm|AyIm|In|InIz)|DIkçA|mAdAn|mAksIzIn|sIn(?:lAr)?|(?<=m[ae])m?)"
)
_VOWELS = "aeıioöuü"
_HARD = {"b": "p", "c": "ç", "d": "t", "g": "k", "ğ": "k"}
_NARROW = dict(zip(_VOWELS, "ıiıiuüuü", strict=True))
_SHORTEST_STEM = 2
_LETTER_ODDS = 10  # how much likelier a lemma is for each further letter that it shares with the word


def likeliest_turkish_lemma(word: str, share: Callable[[str], float]) -> str | None:
    """`share` is how common a lemma is, and 0 if it is no word."""
    odds = {lemma: share(lemma) * _LETTER_ODDS ** _shared_letters(word, lemma) for lemma in turkish_lemmas(word)}
    return max(filter(odds.__getitem__, odds), key=odds.__getitem__, default=None)


def turkish_lemmas(word: str) -> Iterator[str]:
    """What the lower-case `word` may be a form of, longest stem first. A verb is given in -mak or -mek."""
    noun, verb = _pattern(_NOUN), _pattern(_VERB)
    for cut in range(len(word) - 1, _SHORTEST_STEM - 1, -1):
        stem, suffixes = word[:cut], word[cut:]
        if not (vowels := [letter for letter in stem if letter in _VOWELS]):
            continue
        if verb.fullmatch(word, cut):
            if stem[-1] == "d" and suffixes[0] in _VOWELS:  # gidiyor
                yield _infinitive(stem[:-1] + "t", vowels[-1])
            yield _infinitive(stem, vowels[-1])
            if suffixes[1:4] == "yor":  # which takes the place of a last vowel: istiyor
                yield _infinitive(stem + ("a" if vowels[-1] in "aıou" else "e"), vowels[-1])
                yield _infinitive(stem + suffixes[0], vowels[-1])
        if noun.fullmatch(word, cut):
            yield from _before_vowel(stem, vowels[-1]) if suffixes[0] in _VOWELS else [stem]


def _shared_letters(word: str, lemma: str) -> int:
    shared = next((place for place, (a, b) in enumerate(zip(word, lemma + " ", strict=False)) if a != b), len(word))
    is_plural = word[shared - 2 : shared + 1] in ("lar", "ler")  # yollar is from yol sooner than from yollamak
    return shared - 3 * is_plural


def _infinitive(stem: str, vowel: str) -> str:
    return stem + ("mak" if vowel in "aıou" else "mek")


def _before_vowel(stem: str, vowel: str) -> Iterator[str]:
    """kitab- is kitap, hakk- is hak, and şehr- is şehir."""
    hard = stem[:-1] + _HARD.get(stem[-1], stem[-1])
    yield from dict.fromkeys([hard, stem])
    if stem[-1] == stem[-2]:
        yield stem[:-1]
    elif stem[-2] not in _VOWELS:
        yield stem[:-1] + _NARROW[vowel] + hard[-1]


@cache
def _pattern(suffixes: str) -> re.Pattern[str]:
    vowel, consonant = f"(?<=[{_VOWELS}])", f"(?<![{_VOWELS}])"
    suffixes = re.sub(r"\(([yns])\)", rf"(?:{vowel}\1|{consonant})", suffixes)
    suffixes = suffixes.replace("(I)", f"(?:{consonant}I|{vowel})").replace("[AI]", "(?:A|I)")
    voicing = "(?:(?<=[çfhkpsşt])t|(?<![çfhkpsşt])d)"
    return re.compile(suffixes.replace("A", "[ae]").replace("I", "[ıiuü]").replace("D", voicing))
