"""The English table's vocabulary, definitions and misspellings, from open word lists and dictionaries."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from importlib.resources import files
from pathlib import Path

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from staticlookup import Table
from staticlookup._maths.linalg import fit_spectrum, unit
from staticlookup._text.pipeline import ENGLISH
from staticlookup_builder.lexicon.inflect import FUNCTION_WORDS
from staticlookup_builder.lexicon.vocabulary import Morphology
from staticlookup_builder.lexicon.wordnet import is_offensive_gloss
from staticlookup_builder.release.wiktionary import read_wiktionary

Definitions = dict[str, list[str]]

_WORDS = ("n", "pn", "v", "adj", "adv", "interjection")
_SKIN_TONES = re.compile("[\U0001f3fb-\U0001f3ff]")

# Places in wordfreq's list: every word up to the first has a row, and up to the second if the companion knows it.
_ALL_WORDS, _KNOWN_WORDS = 50_000, 100_000
_COMPANION_WORDS = 40_000  # its text is newer than most of wordfreq's
_PER_BILLION = 1e9
_MOST_NEWER = 4  # times as common as wordfreq has it, since the companion's text has much boilerplate
_OTHER_MEANING = 0.5  # the companion's cosine between two cases of a word
_FAR_RARER = 6  # in the companion's order
_FEW_TAGS = 5
_FEWEST_LETTERS, _SHORT_WORD_SHARE = 4, 4e-6  # shorter and rarer ones are mostly fragments
_TYPO_RARITY, _TYPO_COSINE = 15, 0.55
_DEFINITIONS, _FEWEST_GLOSS_WORDS, _LONGEST_PHRASE = 3, 3, 3
# The dictionaries do not mark these, or give a harmless sense first. The list is model-labelled.
_UNMARKED_SLURS = (
    *("bitch", "coon", "cunt", "dyke", "fag", "faggot", "jap", "mulatto", "negro", "negroes", "nigga"),
    *("nigger", "redskin", "retard", "retarded", "shemale", "slut", "slutty", "spastic", "squaw", "tranny", "whore"),
    *("cock", "fuck", "fucked", "fucking", "pussy", "shit"),
)
_OUTDATED = re.compile(r"\b(obsolete|archaic|dated|rare)\b", re.IGNORECASE)
_PLAIN = re.compile(r"[A-Za-zÖ][A-Za-z0-9ß-ž]+(-[A-Za-z0-9]+)?|[A-Z][a-z]?[+#]+|\.[A-Z]{2,}")


def read_glosses(package: Path) -> Definitions:
    definitions: Definitions = defaultdict(list)
    for article in read_wiktionary(package):
        if article.kind in _WORDS:
            definitions[article.word] += article.glosses
    return dict(definitions)


def read_new_senses(path: Path) -> Definitions:
    definitions: Definitions = defaultdict(list)
    for line in path.read_text(encoding="utf-8").splitlines():
        members, glosses = line.split("\t")
        for member in members.split("|"):
            definitions[member].append(glosses.replace("|", "; "))
    return dict(definitions)


def read_emoji(paths: Iterable[Path]) -> Definitions:
    """Each symbol's name and keywords. Skin tones would make five more keys of one meaning."""
    definitions = {}
    for path in paths:
        [document] = json.loads(path.read_text(encoding="utf-8")).values()
        for symbol, entry in document["annotations"].items():
            if unicodedata.category(symbol[0]) == "So" and not _SKIN_TONES.search(symbol):
                name = entry["tts"][0]
                keywords = [word for word in entry.get("default", []) if word not in name.split()]
                definitions[symbol] = [", ".join([name, *keywords])]
    return definitions


def respellings(words: Iterable[str]) -> Iterator[tuple[str, str]]:
    """codespell's misspellings that have one correction, and the possessives among `words`."""
    for line in (files("codespell_lib") / "data" / "dictionary.txt").read_text(encoding="utf-8").splitlines():
        typo, _, meant = line.partition("->")
        if typo.isalpha() and "," not in meant:
            yield typo, meant
    yield from ((word, word[:-2]) for word in words if word.endswith("'s") and word not in ENGLISH.full_forms)


class Vocabulary:
    """wordfreq has only lower case, so the companion, whose rows come commonest first, says how a word is written."""

    def __init__(
        self,
        companion: Table,
        morphology: Morphology,
        wiktionary: Definitions,
        new_senses: Definitions,
        emoji: Definitions,
    ) -> None:
        from spacy.lang.en import English
        from wordfreq import get_frequency_dict, top_n_list

        self._companion, self._morphology = companion, morphology
        self._wiktionary, self._new_senses, self._emoji = wiktionary, new_senses, emoji
        self._frequency, self._ranked = get_frequency_dict("en"), top_n_list("en", _KNOWN_WORDS)
        self._flatten = fit_spectrum(unit(companion[range(_ALL_WORDS)]), power=0.5)
        self._tokenise = English().tokenizer
        self._cases: dict[str, list[str]] = defaultdict(list)
        for key in companion:
            self._cases[key.lower()].append(key)

    def words(self) -> list[str]:
        """Gives all that must have a row, typos and possessives too."""
        rarer = [word for word in self._ranked[_ALL_WORDS:] if word in self._cases and _PLAIN.fullmatch(word)]
        wanted = [*self._ranked[:_ALL_WORDS], *(word for word in rarer if word not in self._typos)]
        return [key for word in wanted for key in self._as_written(word)]

    def counts(self) -> dict[str, int]:
        """Gives the words that are fit to be neighbours, with their occurrences in a billion words."""
        shares = {word: self._frequency[word] for word in self._ranked[:_ALL_WORDS]}
        for place, word in enumerate(map(str.lower, self._companion.index_to_key[:_COMPANION_WORDS])):
            if parts := [part for part in re.findall(r"\w+", word) if not part.isdigit()]:
                # As common as wordfreq's word in that place.
                most = _MOST_NEWER * min(self._frequency.get(part, 0) for part in parts)
                shares[word] = max(shares.get(word, 0), min(self._frequency[self._ranked[place]], most))
        counts = {}
        for word in (word for word in shares if shares[word] and (word in self._emoji or self._is_fit(word))):
            weights = {key: 1 / (1 + self._companion.get_index(key, 0)) for key in self._as_written(word)}
            for key, weight in weights.items():
                counts[key] = round(_PER_BILLION * shares[word] * weight / sum(weights.values()))
        return dict(sorted(counts.items(), key=lambda item: -item[1]))

    def glossary(self) -> Iterator[tuple[str, str]]:
        """Wiktionary speaks for the words that WordNet lacks, and for common ones that its tagged text never used."""
        common = set(self._ranked[:_ALL_WORDS])
        for word in dict.fromkeys([*self._emoji, *self._new_senses, *self._wiktionary]):
            senses = self._morphology.readings(word)
            glosses = self._emoji.get(word, []) + self._new_senses.get(word, [])
            is_untagged = word in common and not any(sense.tag_count for sense in senses)
            if is_untagged or (not senses and self._is_in_use(word)):
                glosses += filter(_says_enough, self._wiktionary.get(word, []))
            # 'The Hague' is in use, but not 'HIM' beside 'him'.
            if word.lower() not in FUNCTION_WORDS and '"' not in word:
                yield from ((word, gloss.replace('"', "")) for gloss in list(dict.fromkeys(glosses))[:_DEFINITIONS])

    def offensive(self) -> list[str]:
        """Words that Wiktionary calls offensive in at least half of their senses, and some that it should."""
        entries = self._wiktionary.items()
        marked = [word for word, glosses in entries if len(glosses) < 2 * sum(map(is_offensive_gloss, glosses))]
        return [*marked, *_UNMARKED_SLURS]

    def _as_written(self, word: str) -> list[str]:
        """An ordinary word stays in lower case, with a variant if a name has overtaken it, as Zoom has."""
        cases, place = self._cases.get(word, [word]), self._companion.get_index
        # The companion's text had `gonna` and `dont` cut in two, except in capitals.
        if word in FUNCTION_WORDS or (word.isalpha() and len(self._tokenise(word)) > 1) or "'" in word:
            return [word]
        senses = self._morphology.readings(word)
        is_ordinary = word in self._wiktionary or any(sense.lemma.islower() for sense in senses)
        if cases[0] == word or word not in cases or not is_ordinary or place(word) > _FAR_RARER * place(cases[0]):
            return cases[:1]
        own = [sense for sense in senses if sense.lemma == word and sense.pos != "r"]
        is_seldom_used = len(word) >= _FEWEST_LETTERS and own and sum(sense.tag_count for sense in own) < _FEW_TAGS
        return [word, cases[0]] if is_seldom_used and self._cosine(word, cases[0]) < _OTHER_MEANING else [word]

    def _is_fit(self, word: str) -> bool:
        key = self._as_written(word)[0]
        is_short = len(word) < _FEWEST_LETTERS and word.isalpha() and not key.isupper()
        if is_short and self._frequency.get(word, 0) < _SHORT_WORD_SHARE and not self._is_in_a_dictionary(word):
            return False
        return bool(_PLAIN.fullmatch(key)) and word in self._cases and "00" not in word and word not in self._typos

    def _is_in_use(self, word: str) -> bool:
        parts = word.lower().replace("-", " ").split()
        if len(parts) == 1:
            return word.lower() in self._frequency and len(word) > 2
        is_closed = FUNCTION_WORDS.isdisjoint([parts[0], parts[-1]])
        return is_closed and len(parts) <= _LONGEST_PHRASE and all(part in self._frequency for part in parts)

    @cached_property
    def _typos(self) -> set[str]:
        """Words in no dictionary that are one slip from a far commoner word, and are used as that word is."""
        plain = [word for word in self._ranked if word.isalpha() and word in self._cases]
        suspects = [word for word in plain if not self._is_in_a_dictionary(word) and self._cases[word][0] == word]
        meant = [word for word in plain[:_ALL_WORDS] if self._is_in_a_dictionary(word)]
        typos = {word for word in plain if len(self._tokenise(word)) > 1 and not self._is_in_a_dictionary(word)}
        for word in (word for word in suspects if len(word) >= _FEWEST_LETTERS):
            near = [other for other, _, _ in process.extract(word, meant, scorer=OSA.distance, score_cutoff=1)]
            commoner = (other for other in near if self._frequency[other] > _TYPO_RARITY * self._frequency[word])
            if any(
                word != other + "s" and self._cosine(word, self._cases[other][0]) > _TYPO_COSINE for other in commoner
            ):
                typos.add(word)
        return typos

    def _is_in_a_dictionary(self, word: str) -> bool:
        listed = word in FUNCTION_WORDS or word in self._wiktionary or word in self._new_senses
        return listed or bool(self._morphology.readings(word))

    def _cosine(self, first: str, second: str) -> float:
        return float(np.vecdot(*unit(self._flatten(unit(self._companion[first, second])))))


def _says_enough(gloss: str) -> bool:
    return len(gloss.split()) >= _FEWEST_GLOSS_WORDS and not _OUTDATED.search(gloss)
