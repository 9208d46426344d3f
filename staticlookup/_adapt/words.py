"""New rows for a corpus's terms, from the words around them: a term moves as far as its use there is its own.

The settings were chosen on the dev corpora of benchmarks/adapting.py.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from staticlookup._adapt.contexts import count_contexts
from staticlookup._adapt.terms import Terms
from staticlookup._maths.linalg import Array, Floats, blocks, fit_spectrum, unit

_LEAST_PAIR, _COUNT_POWER, _CONTEXT_SMOOTHING = 1.0, 0.7, 0.75
_COMPOSED_WEIGHT, _FIRST_SHARE, _SPECTRUM_POWER = 0.5, 0.4, 0.85
_WELL_SEEN, _FEWEST_WELL_SEEN = 10, 50

# A known word starts to move at this keyness, and moves fully at the second. Drift counts towards it.
_KEYNESS, _DRIFT_WEIGHT = (0.25, 1.75), 1.0
_CHANCE = 6.0  # a few uses may all come from one text
_SHARE, _DRIFT_SHARE, _NEW_SHARE, _LEAST_SHARE = 0.54, 0.2, 0.55, 0.15
_HALF_USES, _NEW_HALF_USES, _LEAST_USES = 3, 2, 4
_NO_NOUN = 1.2  # a verb's or adjective's contexts say more of the topic than of its meaning
_FIELD_WEIGHT = 0.6
_WITNESSES, _SUPPORTERS, _STEM, _COMMON = 6_000, 3, 4, 6e-7


class Learnt(NamedTuple):
    """Each has an entry to a term, and a form has its lemma's but for `vectors`."""

    vectors: Floats
    shares: Array  # how far it moved, from 0 to 1
    contexts: Floats  # the direction in which its contexts differ from the corpus's
    keyness: Array


def learn_words(terms: Terms, strength: float) -> Learnt:
    """`strength` scales how far the known words move."""
    keyness, own = terms.keyness(), terms.vectors.copy()
    is_lemma = terms.has_content & (terms.lemmas == np.arange(len(terms)))
    is_usual = is_lemma & terms.is_word & (terms.uses >= _WELL_SEEN)
    weights = _associations(terms, is_lemma)
    # The words around a term have meanings of their own there, so the sums are taken twice.
    contexts = _sums(weights, own * np.where(terms.is_new, _COMPOSED_WEIGHT, 1)[:, None], is_usual, 1)
    first = _FIRST_SHARE * _eagerness(keyness) * terms.uses / (terms.uses + _HALF_USES)
    contexts = _sums(weights, _mixed(own, contexts, first), is_usual, _SPECTRUM_POWER)

    is_open = is_lemma & ~terms.is_new & (keyness > 0) & (terms.uses >= _LEAST_USES)
    drift = _drift(terms, contexts, is_open, is_lemma)
    signs = keyness + _DRIFT_WEIGHT * drift - _CHANCE / np.sqrt(terms.uses.clip(1))
    signs -= _NO_NOUN * (1 - terms.noun_shares(is_open))
    shares = _SHARE * (1 + _DRIFT_SHARE * drift) * _eagerness(signs) * is_open * strength
    shares *= terms.uses / (terms.uses + _HALF_USES)
    shares[shares < _LEAST_SHARE] = 0
    is_new = is_lemma & terms.is_new
    shares[is_new] = _NEW_SHARE * terms.uses[is_new] / (terms.uses[is_new] + _NEW_HALF_USES)
    shares *= contexts.any(axis=1)

    # What the moved words share keeps them nearer to each other than to the words of other fields.
    field = unit((np.sqrt(terms.uses) * (keyness - 1).clip(0, 3) * is_lemma * terms.is_word).astype(np.float32) @ own)
    shares, contexts, keyness = shares[terms.lemmas], contexts[terms.lemmas], keyness[terms.lemmas]
    is_new_form = terms.is_new & ~is_lemma & terms.has_content
    own[is_new_form] = unit(own[is_new_form] + own[terms.lemmas[is_new_form]])
    targets = contexts + np.float32(_FIELD_WEIGHT * strength) * field
    vectors = _mixed(own, targets, shares * terms.is_word)
    terms.compose_phrases(vectors)
    return Learnt(_mixed(vectors, targets, shares * ~terms.is_word), shares, contexts, keyness)


def _associations(terms: Terms, is_lemma: Array) -> csr_array:
    """Gives the positive pointwise mutual information of each term and word, times a power of their log count."""
    counts = count_contexts(terms)
    chances = (terms.uses * is_lemma)[: counts.shape[1]] ** _CONTEXT_SMOOTHING
    totals, rows = counts.sum(axis=1), np.arange(len(terms), dtype=np.int32).repeat(np.diff(counts.indptr))
    # One meeting is mostly chance, but it is all that there is of a rare word.
    is_kept = ((counts.data > _LEAST_PAIR) | (terms.uses < _WELL_SEEN)[rows]) & (rows != counts.indices)
    is_kept &= is_lemma[counts.indices]
    rows, columns, seen = rows[is_kept], counts.indices[is_kept], counts.data[is_kept]
    information = np.log(seen / totals[rows] / chances[columns] * chances.sum()).clip(0)
    weights = (information * np.log1p(seen) ** _COUNT_POWER).astype(np.float32)
    return csr_array((weights, (rows, columns)), (len(terms), len(terms)))


def _sums(weights: csr_array, vectors: Array, is_usual: Array, power: float) -> Floats:
    sums = unit(weights @ vectors.astype(np.float32))
    if np.count_nonzero(is_usual) < _FEWEST_WELL_SEEN:
        return sums
    # Axes that few words do not span would be lost by any other power.
    power = power if np.count_nonzero(is_usual) > 2 * sums.shape[1] else 1
    return unit(fit_spectrum(sums[is_usual], power=power)(sums)) * sums.any(axis=1, keepdims=True)


def _drift(terms: Terms, contexts: Floats, is_open: Array, is_lemma: Array) -> Array:
    """Gives up to 1 for a word that is used like none of its neighbours in the table, and down to -1 for one that is
    used as they are. `shell` has drifted in a manual where nothing like a clam stands in its place."""
    drift, shares = np.zeros(len(terms)), terms.general_shares()
    is_common = ~terms.is_new if shares is None else shares >= _COMMON
    witnesses = np.flatnonzero(is_lemma & terms.is_word & is_common & (terms.uses > _LEAST_USES))[:_WITNESSES]
    if len(witnesses) <= _SUPPORTERS or not len(asked := np.flatnonzero(is_open)):
        return drift
    stems = np.unique([spellings[0][:_STEM].lower() for spellings in terms.spellings], return_inverse=True)[1]
    support, rows, around = np.zeros(len(asked)), terms.vectors[witnesses].T, contexts[witnesses].T
    for block in blocks(len(asked)):
        own = asked[block]
        likeness = (terms.vectors[own] @ rows).clip(0) * (contexts[own] @ around).clip(0)
        likeness[stems[own, None] == stems[witnesses]] = 0
        support[block] = np.partition(likeness, -_SUPPORTERS)[:, -_SUPPORTERS:].mean(axis=1)
    is_usual = terms.uses[asked] >= min(2 * _WELL_SEEN, terms.uses[asked].max())
    drift[asked] = (1 - support / (np.median(support[is_usual]) or 1)).clip(-1, 1)
    return drift


def _eagerness(keyness: Array) -> Array:
    return np.asarray(np.interp(keyness, _KEYNESS, (0, 1)))


def _mixed(own: Floats, targets: Floats, shares: Array) -> Floats:
    return unit(own + shares[:, None].astype(np.float32) * (targets - own))
