"""Chooses the terms that people search for today, which a model then defined in definitions.tsv.

    python -m staticlookup_builder.release.terms DOWNLOADS COMPANION > terms.tsv

COMPANION is the release's table `explosion`. Each source ranks its terms by evidence of use and gives a fixed number
of them. No benchmark has a part in the choice. The model skipped the terms that it did not know, that were junk or
that WordNet 3.0 defines well enough, which was about half of them. It then did the same for the capitalised words that
its definitions use and that neither they nor WordNet define.
"""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from math import log, prod
from pathlib import Path

from staticlookup import StaticLookupError, load
from staticlookup_builder.lexicon.vocabulary import letters, morphology_of
from staticlookup_builder.lexicon.wordnet import load_wordnet
from staticlookup_builder.release.evidence import COMMON_ROWS, ROWS, Evidence
from staticlookup_builder.release.term_sources import Sources, read_sources

_FEWEST_DESCRIPTIONS = 12


_INFORMAL = re.compile(r"^\([^)]*\b(Internet|neologism|social media|slang|video games|machine learning)|\[\w+ 20[12]\d")


def choose(evidence: Evidence, sources: Sources) -> dict[str, str]:
    """Gives each term with the ranking that chose it. Every ranking's best come first."""
    chosen: dict[str, tuple[str, str]] = {}

    def add(rankings: Mapping[str, list[str]]) -> None:
        placed = [(at / len(terms), name, term) for name, terms in rankings.items() for at, term in enumerate(terms)]
        for _, name, term in sorted(placed):
            chosen.setdefault(letters(term), (term, name))

    add(_new_words(evidence, sources) | _old_words(evidence, sources) | _phrases(evidence, sources))
    add(_rarer_terms(evidence, sources, set(chosen)))
    return dict(chosen.values())


def _best(scores: Mapping[str, float], count: int) -> list[str]:
    return sorted(scores, key=lambda term: (-round(scores[term], 4), term))[:count]


def _new_words(evidence: Evidence, sources: Sources) -> dict[str, list[str]]:
    new = [word for word in evidence.words if word.lower() in sources.frequency and not evidence.is_known(word)]
    brands = {name: -evidence.place.get(name.replace(" ", ""), ROWS) for name in sources.brands}
    return {
        "topical": [word for word in new if evidence.relevance(word) > 0.2][:3600],
        "common": [word for word in new if word.islower() and len(word) > 4 and evidence.relevance(word)][:1800],
        "debian word": _best({word: sources.debian[word.lower()] for word in new if evidence.relevance(word)}, 500),
        "brand": _best({name: score for name, score in brands.items() if score > -ROWS and len(name) > 1}, 1000),
    }


def _old_words(evidence: Evidence, sources: Sources) -> dict[str, list[str]]:
    old = [word for word in evidence.words if evidence.place[word] < COMMON_ROWS and evidence.is_known(word)]
    glossed = {word: glosses for word in old if (glosses := sources.wiktionary.get(word.lower()))}
    nouns = {word: word.lower() for word in old if word.lower() in sources.frequency and evidence.ends_in_noun(word)}
    keyness = {word: sources.debian[lower] ** 1.4 / sources.frequency[lower] for word, lower in nouns.items()}
    return {
        "drifted": _best({word: evidence.drift(word) for word in old if evidence.relevance(word) > 0.15}, 1700),
        "new gloss": _best({word: evidence.novelty(word, glosses) for word, glosses in glossed.items()}, 700),
        "debian sense": _best(keyness, 900),
    }


def _phrases(evidence: Evidence, sources: Sources) -> dict[str, list[str]]:
    def fit(phrases: Iterable[str], relevance: float) -> list[str]:
        new = (phrase for phrase in phrases if evidence.is_new_phrase(phrase) and evidence.ends_in_noun(phrase))
        return [phrase for phrase in new if evidence.relevance(phrase) > relevance]

    def association(counts: Counter[str], relevance: float) -> dict[str, float]:
        """Daille's (1994) cubic mutual information, which favours the commoner of two fixed phrases."""
        pairs = (pair for pair, count in counts.items() if " " in pair and count >= _FEWEST_DESCRIPTIONS)
        scores = {pair: counts[pair] ** 3 / prod(counts[word] + 1 for word in pair.split()) for pair in pairs}
        return {pair: log(scores[pair]) for pair in fit(scores, relevance)}

    def split(word: str) -> str:
        """A phrase in use is often written as one word, as in a hashtag."""
        cuts = ((word[:at], word[at:]) for at in range(3, len(word) - 2))
        known = (cut for cut in cuts if all(sources.frequency.get(part, 0) > 1.5e-6 for part in cut))
        return next((" ".join(cut) for cut in known if all(map(evidence.is_known, cut))), "")

    headwords = {
        phrase: evidence.relevance(phrase)
        + evidence.relevance(" ".join([phrase, *glosses]))
        + 0.2 * (phrase.lower() in sources.web or letters(phrase) in sources.frequency)
        for phrase, glosses in sources.wiktionary.items()
        if evidence.is_new_phrase(phrase) and phrase.count(" ") < 3
    }
    joined = map(split, (word for word in sources.frequency if len(word) > 7 and evidence.rank(word) == ROWS))
    names = {name: -max(map(evidence.rank, name.split())) for name in fit(sources.brands, 0.25)}
    return {
        "web phrase": _best(association(sources.web, 0.35), 1800),
        "debian phrase": _best(association(sources.debian, 0.25), 600),
        "dictionary phrase": _best(headwords, 1500),
        "joined phrase": fit(joined, 0.33)[:400],
        "brand phrase": _best(names, 150),
        "job": _best({title: sources.jobs[title] for title in fit(sources.jobs, 0.25)}, 150),
        "service": _best({name: sources.web[name] for name in fit(sources.services, 0.3)}, 250),
    }


def _rarer_terms(evidence: Evidence, sources: Sources, taken: Container[str]) -> dict[str, list[str]]:
    """What is too recent, or of too narrow a subject, to come first by its frequency."""

    def left(terms: Iterable[str]) -> list[str]:
        return [term for term in terms if term and letters(term) not in taken and not evidence.is_known(term)]

    def use(term: str) -> float:
        """The logarithm of a share of text, by whichever source has it higher."""
        shares = sources.frequency.get(letters(term), 0), sources.web[term.lower()] / 1e12
        return log(max(*shares, sources.unstable[term.lower()] / 1e8, 5e-9))

    def phrases(subjects: Container[str], count: int) -> list[str]:
        near = {phrase: cosine for phrase in compounds if (cosine := evidence.relevance(phrase, subjects)) > 0.25}
        return _best({phrase: cosine + use(phrase) / 20 for phrase, cosine in near.items()}, count)

    compounds = left(term for term in sources.compounds if evidence.ends_in_noun(term) and evidence.is_new_phrase(term))
    words, health = left(evidence.words), ("illness", "medicine", "fitness")
    growing = (term for term, count in sources.unstable.items() if count >= 2 * sources.debian[term] + 3)
    recent = [term for term in left(growing) if term.isalpha() or evidence.is_new_phrase(term)]
    labelled = {
        word: use(word) + 10 * evidence.relevance(" ".join(glosses))
        for word in left(sources.wiktionary)
        if any(map(_INFORMAL.search, glosses := sources.wiktionary[word])) and word.count(" ") < 3
    }
    return {
        "recent": _best({term: sources.unstable[term] / (sources.debian[term] + 1) for term in recent}, 700),
        "name": _best({name: use(name) for name in left([*sources.brands, *sources.tools]) if len(name) > 2}, 1700),
        "health word": [word for word in words if evidence.relevance(word, health) > 0.15][:700],
        "health phrase": phrases(health, 500),
        "abbreviation": _best({short: use(short) for short in left(sources.abbreviations) if short.isupper()}, 250),
        "office word": [word for word in words if evidence.relevance(word, ("work", "business", "money")) > 0.15][:400],
        "office phrase": phrases(("work", "business"), 700),
        "money phrase": phrases(("money", "shopping"), 600),
        "product": phrases(("devices", "clothes", "beauty", "home"), 1400),
        "informal": _best(labelled, 900),
        "slang": [term for term in sources.slang if letters(term) not in taken and term.count(" ") < 3],
        "more brands": [name for name in sources.more_brands if letters(name) not in taken],
        "drug": left(name for name in sources.drugs if name.lower() in sources.frequency),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("downloads", type=Path, metavar="DOWNLOADS")
    parser.add_argument("companion", metavar="COMPANION")
    arguments = parser.parse_args()
    try:
        evidence = Evidence(load(arguments.companion), morphology_of(load_wordnet()))
        for term, ranking in choose(evidence, read_sources(arguments.downloads)).items():
            print(f"{term}\t{ranking}{'+wn' * evidence.is_known(term)}")
    except (StaticLookupError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
