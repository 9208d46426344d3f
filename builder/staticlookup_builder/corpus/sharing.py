"""Filling every quota from few sentences, since the model's time goes on sentences and each can serve many targets.

The choice is only among sentences that uniform sampling gives some target at four times its quota. That bounds how far
the sample can lean to lists and short sentences.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from staticlookup._arrays import Array
from staticlookup_builder.corpus.sampling import Sample, Target, is_preferred, sample_texts
from staticlookup_builder.runtime.ragged import ranks

_SOUGHT = 4  # times each quota, from the corpus
_CONSIDERED = 12  # times each quota, from all the sentences found; a commoner target is served by chance
_CHARS_OF_SPECIAL_TOKENS = 10
_BAR_FALLS_TO = 0.9  # of itself, each round


def targets_to_share(targets: Sequence[Target]) -> list[Target]:
    """What to sample in order to choose from."""
    return _scaled(targets, _SOUGHT)


def shared(candidates: Sample, targets: Sequence[Target], seed: int, preferred_length: tuple[int, int]) -> Sample:
    """As many contexts to each target as uniform sampling gives it, and as many of the preferred length."""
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
    """Which texts to take, given an entry to each target of each text, in order of target.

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
