"""Spending a fixed number of tokens on contexts.

A sentence is chosen for one word but serves every word in it. So common words need none of their own, and the budget
goes to the commonest of those that would otherwise have few.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from staticlookup._arrays import Array
from staticlookup_builder.corpus.sampling import Sample, Sampler, Target, sample_texts

_ROUNDS = 50
_TOKENS_TO_A_WORD = 1.3


def candidate_targets(words: Sequence[Target], tokens: int) -> list[Target]:
    """What to sample in order to choose from. No word needs more sentences than it has tokens to spend."""
    return [word._replace(quota=min(word.quota, math.ceil(tokens / len(words)))) for word in words]


def within_budget(
    candidates: Sample, targets: Sequence[Target], tokens: int, costs: Callable[[list[str]], list[int]], seed: int
) -> Sample:
    """The occurrences of `targets` in the texts that are chosen. `candidates` is a sample of the first of them."""
    texts = _choose(candidates, targets[: len(candidates.frequency)], tokens, costs)
    sample = sample_texts(texts, targets, seed, (0, tokens))
    frequency = np.concatenate([candidates.frequency, sample.frequency[len(candidates.frequency) :]])
    return replace(sample, frequency=frequency, corpus_words=candidates.corpus_words)


def _choose(
    candidates: Sample, words: Sequence[Target], tokens: int, costs: Callable[[list[str]], list[int]]
) -> list[str]:
    counter, quotas = Sampler(words, 0, (0, tokens)), np.array([word.quota for word in words])
    frequency, corpus_tokens = candidates.frequency, _TOKENS_TO_A_WORD * max(int(candidates.corpus_words[0]), 1)
    taken, have = np.zeros(len(candidates.texts), bool), np.zeros(len(words))
    left, cost_of_a_text = tokens, 30.0
    while True:
        open_picks = np.flatnonzero(~taken[candidates.text] & (have < quotas)[candidates.target])
        firsts = open_picks[np.diff(candidates.target[open_picks], prepend=-1) != 0]
        # What the rest of the budget will bring a word by chance counts as had already.
        worth = np.sqrt(frequency) / (1 + have + frequency * left / corpus_tokens)
        best = firsts[np.argsort(-worth[candidates.target[firsts]], kind="stable")]
        chosen = _distinct(candidates.text[best[: 1 + int(tokens / _ROUNDS / cost_of_a_text)]])
        spent = np.cumsum(costs([candidates.texts[i] for i in chosen]))
        if not (affordable := int(np.count_nonzero(spent <= left))):
            return [candidates.texts[i] for i in np.flatnonzero(taken)]
        taken[chosen[:affordable]] = True
        have += counter.count([candidates.texts[i] for i in chosen[:affordable]])
        left, cost_of_a_text = left - int(spent[affordable - 1]), spent[-1] / len(spent)


def _distinct(values: Array) -> Array:
    return values[np.sort(np.unique(values, return_index=True)[1])]
