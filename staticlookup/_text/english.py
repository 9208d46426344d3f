"""English spelling: regional variants, letter case, contractions and plurals."""

import re
import unicodedata
from functools import cache

from staticlookup._text.patterns import lazy_pattern

# British and American spellings. The stems are long enough to spare four/for, tyre/tyer and prise/prize.
_REGIONAL = [
    (lazy_pattern(pattern), other)
    for pattern, other in [
        (r"(?<=\w{3})our(?=s?$|ed|ing|ful|ite|abl|less|hood)", "or"),
        (r"(?<=\w{3})or(?=s?$|ed|ing|ful|ite|abl|less|hood)", "our"),
        (r"(?<=\w{3}[iy])s(?=e[sdr]?$|ing$|ation)", "z"),
        (r"(?<=\w{3}[iy])z(?=e[sdr]?$|ing$|ation)", "s"),
        (r"(?<=\w{2}[tb])re(?=s?$)", "er"),
        (r"(?<=\w{2}[tb])er(?=s?$)", "re"),
        (r"(?<=\w{2}log)ue(?=s?$)", ""),
        (r"(?<=\w{2}log)(?=s?$)", "ue"),
    ]
]
_TWO_SYLLABLES = r"([aeiouy][^aeiouy]+[aeiou]+"
_LOOSELY_REGIONAL = [
    (_TWO_SYLLABLES + r"([lpst]))\2(?=ed$|ing|[eo]rs?$|ous|ist)", r"\1"),
    (_TWO_SYLLABLES + r"([lpst]))(?=ed$|ing|[eo]rs?$|ous|ist)", r"\1\2"),
    (_TWO_SYLLABLES + r"l)l(?=s?$|ment)", r"\1"),
    (r"(?<=dg)e(?=ment)", ""),
    (r"(?<=\w{2})ence(?=s?$|less)", "ense"),
    (r"[ao]e(?=\w{3})", "e"),
    (r"^grey", "gray"),
]
_MAYBE_REGIONAL = lazy_pattern("ou?r|[iy][sz]|[tb]re|[tb]er|log")  # spares most words all those searches
_MAYBE_LOOSELY_REGIONAL = lazy_pattern("[lpst](?:ed|ing|[eo]r|ous|ist)|ll|dgem|ence|[ao]e|grey")

_CLITICS = {"s": None, "d": "would", "ll": "will", "m": "am", "re": "are", "ve": "have"}
_NEGATED_STEMS = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
# After any other word, 's is taken for a possessive.
HOSTS_OF_IS = ("it", "he", "she", "that", "there", "here", "what", "who", "where", "when", "how", "let")
_NEGATED = "do does did is are was were has have had would could should must need ca wo sha ai"
_ALSO_WORDS = {"its", "lets", "id", "ill", "hell", "shell", "well", "were", "wed", "shed", "whore", "ire", "here"}
_SPELT_NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
DIGITS_OF = {word: str(value) for value, word in enumerate(_SPELT_NUMBERS, 2)}  # 'one' is mostly a pronoun
# The words of Unicode's names that describe the picture and not its subject.
_PICTURE_WORDS = {"sign", "symbol", "with", "and", "of", "heavy", "black", "white", "mark", "emoji", "for"}
FUNCTION_WORDS = frozenset(
    """i we they he she you who me us them him
    the a an my your our their his its every each another any no some these those
    can could will would should must may might 'll 'd do does did please am is are was were be been 'm 're
    of in on at for with from by into about through over under between without to . , ;""".split()  # noqa: SIM905
)
VERB_PARTICLES = ("up", "down", "in", "out", "on", "off", "over", "back", "away")
# Those, and the other words that say nothing of a text's topic.
CLOSED_CLASSES = FUNCTION_WORDS.union(
    VERB_PARTICLES,
    """it her mine yours ours theirs hers myself yourself himself herself itself ourselves themselves this that such
    what which whom whose when where why how whether whatever however there here now then than so as if because since
    while until unless although though and or but nor not yet both either neither all few many much more most less least
    other others several same own one ones someone something somewhere anyone anything anywhere everyone everything
    everywhere nobody nothing none have has had having being done doing get gets got gotten getting shall ought cannot
    above across after against along among around before behind below beside beyond despite during inside near onto
    outside per throughout toward towards upon versus vs via within again almost already also always even ever just
    never often only quite rather really still too very thus therefore else etc yes ok okay hi hello hey thanks pls
    """.split(),  # noqa: SIM905
)


def regional_spellings(word: str) -> list[str]:
    """Gives the American spellings of a British word in lower case, or the other way round. Some are no words."""
    if not _MAYBE_REGIONAL.search(word):
        return []
    changed = (pattern.sub(other, word) for pattern, other in _REGIONAL)
    return [spelling for spelling in changed if spelling != word]


def rarer_spellings(word: str) -> list[str]:
    """Does as `regional_spellings` does, by rules too loose to find a row with: `filled` is not `filed`."""
    if not _MAYBE_LOOSELY_REGIONAL.search(word):
        return []
    changed = (re.sub(pattern, other, word) for pattern, other in _LOOSELY_REGIONAL)
    return [spelling for spelling in changed if spelling != word]


def split_apostrophes(word: str) -> list[str]:
    """Gives the words of `don't`, `dog's` or `l'eau`."""
    stem, _, ending = word.strip("'").rpartition("'")
    if ending.lower() == "t" and stem[-1:].lower() == "n":
        words = [_NEGATED_STEMS.get(stem[:-1].lower(), stem[:-1]), "not"]
    else:
        words = [*stem.split("'"), (_CLITICS.get(ending.lower(), ending) if stem else ending) or ""]
    return [part for each in words for part in each.split("'") if part]


def possessor(word: str) -> str | None:
    """Gives the `dog` of `dog's`, but not the `it` of `it's`."""
    return word[:-2] if word[-2:].lower() == "'s" and word.lower() not in contractions() else None


@cache
def contractions() -> dict[str, str]:
    """Gives the full form of each, in lower case, with and without its apostrophe."""
    full = {f"{stem}n't": f"{_NEGATED_STEMS.get(stem, stem)} not" for stem in _NEGATED.split()}
    full |= {f"{host}'s": f"{host} is" for host in HOSTS_OF_IS} | {"let's": "let us", "i'm": "i am"}
    for host in ("i", "you", "he", "she", "it", "we", "they", "who"):
        full |= {f"{host}'{ending}": f"{host} {_CLITICS[ending]}" for ending in ("d", "ll", "re", "ve")}
    full |= {bare: words for short, words in full.items() if (bare := short.replace("'", "")) not in _ALSO_WORDS}
    full |= {f"'{ending}": word for ending, word in _CLITICS.items() if word}
    return full | {"cannot": "can not", "gonna": "going to", "wanna": "want to", "gotta": "got to"}


def symbol_words(symbol: str) -> list[str]:
    """Gives what an emoji or a currency's sign stands for, by its Unicode name."""
    name = unicodedata.name(symbol, "") if len(symbol) == 1 else ""
    return [word for word in re.findall("[a-z]+", name.lower()) if word not in _PICTURE_WORDS]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
