"""Spending the model's time: a fixed number of tokens, on few sentences that each serve many targets.

A sentence is chosen for one word but serves every word in it. So common words need none of their own, and the budget
goes to the commonest of those that would otherwise have few.

The choice is only among sentences that uniform sampling gives some target at four times its quota. That bounds how far
the sample can lean to lists and short sentences.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from staticlookup._maths.linalg import Array
from staticlookup_builder.corpus.sampling import Sample, Sampler, Target, is_preferred, sample_texts
from staticlookup_builder.runtime.ragged import ranks

_ROUNDS = 50
_TOKENS_TO_A_WORD = 1.3

_SOUGHT = 4  # times each quota, from the corpus
_CONSIDERED = 12  # times each quota, from all the sentences found; a commoner target is served by chance
_CHARS_OF_SPECIAL_TOKENS = 10
_BAR_FALLS_TO = 0.9  # of itself, each round


def candidate_targets(words: Sequence[Target], tokens: int) -> list[Target]:
    """Gives what to sample in order to choose from. No word needs more sentences than it has tokens to spend."""
    return [word._replace(quota=min(word.quota, math.ceil(tokens / len(words)))) for word in words]


def within_budget(
    candidates: Sample, targets: Sequence[Target], tokens: int, costs: Callable[[list[str]], list[int]], seed: int
) -> Sample:
    """Finds the `targets` in the texts that it chooses. `candidates` is a sample of the first of them."""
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
        chosen = list(dict.fromkeys(candidates.text[best[: 1 + int(tokens / _ROUNDS / cost_of_a_text)]].tolist()))
        spent = np.cumsum(costs([candidates.texts[i] for i in chosen]))
        if not (affordable := int(np.count_nonzero(spent <= left))):
            return [candidates.texts[i] for i in np.flatnonzero(taken)]
        taken[chosen[:affordable]] = True
        have += counter.count([candidates.texts[i] for i in chosen[:affordable]])
        left, cost_of_a_text = left - int(spent[affordable - 1]), spent[-1] / len(spent)


def targets_to_share(targets: Sequence[Target]) -> list[Target]:
    """Gives what to sample in order to choose from."""
    return _scaled(targets, _SOUGHT)


def shared(candidates: Sample, targets: Sequence[Target], seed: int, preferred_length: tuple[int, int]) -> Sample:
    """Gives each target as many contexts as uniform sampling does, and as many of the preferred length."""
    pool = sample_texts(candidates.texts, _scaled(targets, _CONSIDERED), seed, preferred_length)
    quotas = np.array([target.quota for target in targets], np.int64)
    preferred = is_preferred(np.array([text.count(" ") for text in pool.texts], np.int64), preferred_length)
    eligible = np.flatnonzero(preferred[pool.text] | (pool.rank < quotas[pool.target]))
    target, text = pool.target[eligible], pool.text[eligible]
    costs = np.array(list(map(len, pool.texts)), np.int64) + _CHARS_OF_SPECIAL_TOKENS
    served = eligible[_cover(target, text, quotas, costs)[text]]
    sample = pool.select(served[ranks(pool.target[served]) < quotas[pool.target[served]]])
    return replace(sample, frequency=candidates.frequency, corpus_words=candidates.corpus_words)


def _scaled(targets: Sequence[Target], factor: int) -> list[Target]:
    return [target._replace(quota=factor * target.quota) for target in targets]


def _cover(target: Array, text: Array, quotas: Array, costs: Array) -> Array:
    """Tells which texts to take, given an entry to each target of each text, in order of target.

    Greedy set cover, in rounds that each take all the texts whose worth for their cost passes a falling bar.
    """
    needs = np.minimum(quotas, np.bincount(target, minlength=len(quotas)))
    taken, bar = np.zeros(len(costs), bool), np.inf
    while len(wanted := np.flatnonzero((needs[target] > 0) & ~taken[text])):
        target, text = target[wanted], text[wanted]
        # A target with few texts to spare is worth more.
        worth_of_target = np.sqrt(needs / np.bincount(target, minlength=len(needs)).clip(1))
        worth = np.bincount(text, worth_of_target[target], len(costs)) / costs
        bar = min(bar, worth.max()) * _BAR_FALLS_TO
        # A target counts for no more texts than it needs, the best first.
        bids = np.flatnonzero(worth[text] >= bar)
        bids = bids[np.lexsort((-worth[text[bids]], target[bids]))]
        bids = bids[ranks(target[bids]) < needs[target[bids]]]
        chosen = np.bincount(text[bids], worth_of_target[target[bids]], len(costs)) / costs >= bar
        taken |= chosen
        needs = (needs - np.bincount(target[chosen[text]], minlength=len(needs))).clip(0)
    return taken
