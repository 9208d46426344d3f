"""From a corpus's counts to keys: its commonest words, the cases that each is written in, and its phrases."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from staticlookup._text import Case, as_scanned, case_of
from staticlookup_builder.lexicon.build_keys import Morphology
from staticlookup_builder.lexicon.inflect import FUNCTION_WORDS

# A word earns a key in a second case from this many occurrences and this share of them. Few words are written in
# capitals throughout unless they mean something else, as 'IT' and 'WHO' do.
_FEWEST_IN_A_CASE = 40
_SHARE_OF_A_CASE = {"lower": 0.05, "capitalised": 0.1, "upper": 0.002}
_FEWEST_OF_A_PHRASE = 5
_LEAST_ASSOCIATION = 0.5  # normalised pointwise mutual information (Bouma 2009)
# Shares of the corpus above which a word is taken for a function word, if WordNet has it and if not.
_FUNCTION_WORD_SHARES = 5e-4, 5e-5
_PLACEHOLDER = re.compile(r"(formula|codice)_\d+")  # what WikiExtractor leaves of maths and code


def commonest(counts: Mapping[str, int], limit: int, min_frequency: int) -> list[str]:
    """Up to `limit` words in lower case, commonest first."""
    totals = _in_any_case(counts)
    frequent = (word for word, count in totals.items() if count >= min_frequency and not _PLACEHOLDER.fullmatch(word))
    return heapq.nsmallest(limit, frequent, key=lambda word: (-totals[word], word))


def as_written(words: Iterable[str], counts: Mapping[str, int], morphology: Morphology | None) -> list[str]:
    """Lower-case words in the cases that the corpus, or else WordNet, writes them in: 'Paris'; 'apple' and 'Apple'."""
    spellings: dict[str, dict[str, int]] = defaultdict(dict)
    for spelling, count in counts.items():
        spellings[spelling.lower()][spelling] = count
    keys = []
    for word in words:
        listed = [sense.lemma for sense in morphology.wordnet.senses_by_lemma.get(word, ())] if morphology else []
        # 'kings' is a word wherever 'king' is one, however often the corpus has it in a name.
        is_ordinary = morphology is not None and any(sense.lemma.islower() for sense in morphology.readings(word))
        cases = _attested(spellings.get(word, {})) or {case_of(lemma): lemma for lemma in listed[:1]}
        if not cases or (is_ordinary and (word in listed or not listed)):
            cases = {case: key for case, key in cases.items() if counts.get(key, 0) >= _FEWEST_IN_A_CASE}
            cases["lower"] = word
        keys += sorted(set(cases.values()), reverse=True)
    return keys


def commonest_phrases(
    phrases: Mapping[str, int], words: Mapping[str, int], limit: int, morphology: Morphology | None
) -> list[str]:
    """Names of several words, and pairs that keep together. With WordNet, a pair must be able to be a noun phrase."""
    totals, corpus_words = _in_any_case(words), sum(words.values())

    def is_content(word: str, parts_of_speech: str) -> bool:
        senses = morphology.readings(word) if morphology else []
        if totals[word] > max(_FUNCTION_WORD_SHARES[morphology is not None and not senses] * corpus_words, 1000):
            return False
        inside = sum(sense.tag_count + 1 for sense in senses if sense.pos in parts_of_speech)
        return 2 * inside >= sum(sense.tag_count + 1 for sense in senses) and not _PLACEHOLDER.fullmatch(word)

    def is_unit(phrase: str) -> bool:
        if not phrase.islower():
            # 'The Day' would be taken for every 'the day'.
            return phrase.partition(" ")[0].lower() not in FUNCTION_WORDS
        first, second = phrase.split(" ")
        together = phrases[phrase] / corpus_words
        apart = max(totals[first], phrases[phrase]) * max(totals[second], phrases[phrase]) / corpus_words**2
        associated = math.log(together / apart) >= -_LEAST_ASSOCIATION * math.log(together)
        return associated and is_content(first, "na") and is_content(second, "n")

    chosen: dict[str, str] = {}
    frequent = (phrase for phrase, count in phrases.items() if count >= _FEWEST_OF_A_PHRASE)
    for phrase in sorted(frequent, key=lambda phrase: (-phrases[phrase], phrase)):
        if len(chosen) == limit:
            break
        if not (morphology and morphology.readings(phrase)) and is_unit(phrase):
            chosen.setdefault(as_scanned(phrase), phrase)
    return list(chosen.values())


def _in_any_case(counts: Mapping[str, int]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for spelling, count in counts.items():
        totals[spelling.lower()] += count
    return totals


def _attested(spellings: Mapping[str, int]) -> dict[Case, str]:
    """The commonest spelling in the commonest case, and in each other case that is common enough."""
    cases: dict[Case, str] = {}
    total = sum(spellings.values())
    for spelling in sorted(spellings, key=lambda spelling: (-spellings[spelling], spelling)):
        case, count = case_of(spelling), spellings[spelling]
        if not cases or (len(spelling) > 1 and count >= max(_FEWEST_IN_A_CASE, _SHARE_OF_A_CASE[case] * total)):
            cases.setdefault(case, spelling)
    return cases
