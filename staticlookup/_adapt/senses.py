"""Fitting the priors of senses to a corpus. The settings were chosen on the dev corpora of benchmarks/adapting.py."""

import random
from collections.abc import Callable

import numpy as np

from staticlookup._adapt.terms import Terms
from staticlookup._adapt.words import Learnt
from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._lookup.results import ScoredSense
from staticlookup._maths.linalg import Array, unit
from staticlookup._tagging.scorer import prior_weights

_KEYNESS, _HALF_USES, _LEAST_USES, _LEAST_TRUST = (-0.5, 1.5), 10, 8, 0.1
_SHARPNESS, _PRIOR_POWER = 9.0, 0.4
_ROUNDS, _SMOOTHING = 10, 1.0
_LEAST_TOTAL, _LEAST_CHANGE = 100, 0.2  # priors are whole numbers, so small ones could not tell senses apart
_MOST_WORDS = 3_000
_WORDS_TO_A_TAGGED_WORD, _TAGGED_WORDS = 3_000, (100, 500)
_EXAMPLES, _REACH = 5, 12

Disambiguate = Callable[[str, str], list[ScoredSense]]


def log_factors(
    terms: Terms, learnt: Learnt, lexicon: WordLexicon, disambiguate: Disambiguate, strength: float
) -> dict[str, float]:
    """Gives the log of what each sense's weight is to be multiplied by.

    A word's predominant sense is at first the one most like all its contexts together (McCarthy et al. 2004). For the
    words that matter most, the tagger's scores on some of their uses then decide.
    """
    senses, factors = lexicon.table.part("senses"), dict[str, float]()
    trust = strength * np.interp(learnt.keyness, _KEYNESS, (0, 1)) * terms.uses / (terms.uses + _HALF_USES)
    chosen = np.flatnonzero(terms.has_content & (terms.uses >= _LEAST_USES) & (trust > _LEAST_TRUST))
    chosen = chosen[np.argsort(-(trust * np.log1p(terms.uses))[chosen], kind="stable")[:_MOST_WORDS]]
    ambiguous = {term: rows for term in chosen.tolist() if len(rows := lexicon.senses(terms.spellings[term][0])) > 1}
    corpus = terms.vocabulary.corpus
    tagged = list(ambiguous)[: int(np.clip(corpus.size / _WORDS_TO_A_TAGGED_WORD, *_TAGGED_WORDS))]
    examples = _examples({terms.spellings[term][0].lower() for term in tagged}, corpus.sample)
    for term, rows in ambiguous.items():
        word, keys, weights = terms.spellings[term][0], [senses.keys[row] for row in rows], prior_weights(senses, rows)
        shares = weights**_PRIOR_POWER * np.exp(_SHARPNESS * unit(senses.take(rows)) @ learnt.contexts[term])
        if contexts := examples.get(word.lower()):
            answers = ({each.key: each.score for each in disambiguate(word, text)} for text in ("", *contexts))
            alone, *scores = np.array([[answer[key] for key in keys] for answer in answers]).clip(1e-12)
            shares = _reestimated(shares / shares.sum(), np.array(scores) / alone)
        logs = trust[term] * np.log(shares / weights)
        logs += np.log(max(weights.sum(), _LEAST_TOTAL) / (weights @ np.exp(logs)))
        if np.ptp(logs) >= _LEAST_CHANGE:
            for key, log in zip(keys, logs.tolist(), strict=True):
                factors.setdefault(key, log)
    return factors


def _reestimated(guess: Array, likelihoods: Array) -> Array:
    """Gives the senses' shares by expectation maximisation (Saerens, Latinne and Decaestecker 2002)."""
    shares = guess
    for _ in range(_ROUNDS):
        chances = likelihoods * shares
        expected = (chances / chances.sum(axis=1, keepdims=True)).sum(axis=0)
        shares = (expected + _SMOOTHING * guess) / (len(chances) + _SMOOTHING)
    return shares


def _examples(words: set[str], sample: list[str]) -> dict[str, list[str]]:
    """Gives a few stretches of text around each of these words in lower case."""
    examples: dict[str, list[str]] = {word: [] for word in words}
    for passage in random.Random(0).sample(sample, len(sample)):
        for word in words.intersection(lower := passage.lower().split()):
            place = lower.index(word)
            examples[word].append(" ".join(passage.split()[max(0, place - _REACH) : place + _REACH + 1]))
            if len(examples[word]) == _EXAMPLES:
                words.remove(word)
    return examples
