"""A guess at each word's row that does not use its own entry in any list.

The teacher knows common words well, but takes a rare one for whatever is spelt like it: `tarro` for `tarot`. Spelling
is right for `radiador`, `amablemente` and `Hundehütte`. So a small network learns, from the words that the lists do
have, how near each candidate's row is likely to be. The guess is a mean of the best, and their mark is its trust.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from rapidfuzz import process
from rapidfuzz.distance import Indel, Postfix, Prefix
from scipy.sparse import csr_array, vstack

from staticlookup._arrays import Array, Floats
from staticlookup_builder.derive.language import candidates
from staticlookup_builder.derive.language.candidates import NONE, Pool
from staticlookup_builder.derive.language.listed import EnglishRows
from staticlookup_builder.derive.language.vocabulary import Word

_ENGLISH_BY_TEACHER, _OWN_BY_TEACHER = 12, 5
_ENGLISH_FUNCTION_WORDS = 300
_WORDS_AT_ONCE = 1024
_FEWEST_LESSONS, _MOST_LESSONS = 300, 12_000
_HIDDEN, _STEPS, _BATCH, _RATE = 32, 2000, 512, 0.01
_TEACHER_TEMPERATURE = 0.1
_TEMPERATURE = 0.05
_KEPT = 6

Cached = Callable[[Sequence[object], Callable[[], Array]], Array]


class Side(NamedTuple):
    """Words of one language. `facts` are columns of numbers, and `weights` give the rows of those that have one."""

    pool: Pool
    facts: Floats
    weights: csr_array


class Guesses(NamedTuple):
    weights: csr_array
    trust: Floats  # the cosine that the best candidates are expected to have with the word's true row

    def spread(self, places: Array, count: int) -> "Guesses":
        """Among `count` words, where these stand at `places` and the others have no guess."""
        scatter = csr_array((np.ones(len(places), np.float32), (places, np.arange(len(places)))), (count, len(places)))
        return Guesses(csr_array(scatter @ self.weights), scatter @ self.trust)


def guess(words: Sequence[Word], own: Side, english: Side, rows: EnglishRows, cached: Cached) -> Guesses:
    if not words:
        return Guesses(own.weights, np.zeros(0, np.float32))
    # The spellings and forms of one word are no candidates for each other.
    numbers: dict[str, int] = {}
    family = np.array([numbers.setdefault((word.lemma or word.key).lower(), len(numbers)) for word in words])
    lenders = np.flatnonzero([word.is_listed and word.is_offered and not word.is_function_word for word in words])
    found = _candidates(own.pool, english.pool, lenders, cached)
    is_own = found >= len(english.facts)
    families = np.concatenate([np.full(len(english.facts), NONE), family[lenders]])
    found[families[found] == family[:, None]] = NONE
    lent = Side(
        Pool(
            [*english.pool.spellings, *(own.pool.spellings[each] for each in lenders)],
            np.concatenate([english.pool.taught, own.pool.taught[lenders]]),
        ),
        np.concatenate([english.facts, own.facts[lenders]]),
        csr_array(vstack([english.weights, own.weights[lenders]])),
    )
    vectors = rows.mixed(lent.weights)
    features = np.concatenate(
        [
            _features(own, lent, vectors, block, found[block], is_own[block])
            for block in (slice(at, at + _WORDS_AT_ONCE) for at in range(0, len(found), _WORDS_AT_ONCE))
        ]
    )
    if len(lenders) < _FEWEST_LESSONS:
        marks = features[..., 0] ** 3  # the teacher's cosines, which are high even where it knows nothing
    else:
        lessons = np.random.default_rng(0).permutation(lenders)[:_MOST_LESSONS]
        truths = rows.mixed(own.weights[lessons])
        nearness = np.stack([np.vecdot(vectors[column], truths) for column in found[lessons].T], axis=1)
        is_there = found[lessons] != NONE
        marks = _learnt(features[lessons][is_there], nearness[is_there])(features)
    # A listed word needs no help from its relatives, which would only blur it.
    found[is_own & np.array([bool(word.senses) for word in words])[:, None]] = NONE
    for place in np.flatnonzero([word.is_function_word for word in words]).tolist():
        found[place], marks[place] = _function_words(own.pool, place, english.pool, found.shape[1])
    marks[found == NONE] = -np.inf
    return _best(found, marks, lent.weights, rows)


def _function_words(own: Pool, place: int, english: Pool, count: int) -> tuple[Array, Floats]:
    """The lists teach nothing about these. They are among English's commonest words, but `de` is not English's `de`."""
    is_other = [len(each) > 1 and each != own.spellings[place] for each in english.spellings[:_ENGLISH_FUNCTION_WORDS]]
    cosines = english.taught[:_ENGLISH_FUNCTION_WORDS] @ own.taught[place] * is_other
    best = np.resize(np.argsort(-cosines, kind="stable"), count)
    return best, cosines[best]


def _candidates(own: Pool, english: Pool, lenders: Array, cached: Cached) -> Array:
    """Positions among the English words and then the lenders."""
    spellings = [own.spellings[each] for each in lenders]

    def nearest(pool: Floats, count: int) -> Array:
        return cached([own.taught, pool, count], lambda: candidates.nearest_by_teacher(own.taught, pool, count))

    theirs = [nearest(english.taught, _ENGLISH_BY_TEACHER), candidates.starting_alike(own.spellings, english.spellings)]
    ours = np.hstack(
        [
            nearest(own.taught[lenders], _OWN_BY_TEACHER),
            candidates.starting_alike(own.spellings, spellings),
            candidates.ending_alike(own.spellings, spellings),
        ]
    )
    return candidates.without_repeats(np.hstack([*theirs, np.where(ours == NONE, NONE, ours + len(english.spellings))]))


def _features(own: Side, lent: Side, vectors: Floats, block: slice, found: Array, is_own: Array) -> Floats:
    """For each word and candidate. The first is their cosine by the teacher."""
    is_there, width = found != NONE, found.shape[1]
    cosines = np.einsum("qd,qkd->qk", own.pool.taught[block], lent.pool.taught[found]) * is_there
    first = [spelling for spelling in own.pool.spellings[block] for _ in range(width)]
    second = [lent.pool.spellings[each] for each in found.ravel().tolist()]
    alike, start, end = (
        process.cpdist(first, second, scorer=scorer, dtype=np.float32).reshape(found.shape) * is_there
        for scorer in (Indel.normalized_similarity, Prefix.similarity, Postfix.similarity)
    )
    lengths = [np.fromiter(map(len, side), np.float32).reshape(found.shape).clip(1) for side in (first, second)]
    spelling = [alike, *lengths, *(shared / length for shared in (start, end) for length in lengths)]
    # How far the others bear a candidate out: the teacher's favourites, those spelt alike, and those that are neither.
    rows = vectors[found]
    agreement = (rows @ rows.transpose(0, 2, 1)) * (1 - np.eye(width, dtype=np.float32))
    favoured = np.exp((cosines - 1) / _TEACHER_TEMPERATURE)
    support = []
    for votes in (favoured * ~is_own, favoured * is_own, alike**4 * ~is_own, alike**4 * is_own, favoured * (1 - alike)):
        votes = votes * is_there / (np.sum(votes * is_there, axis=1, keepdims=True) + 1e-9)
        support.append(backing := np.einsum("qkj,qj->qk", agreement, votes))
        support += [np.broadcast_to(np.vecdot(each, votes)[:, None], found.shape) for each in (backing, alike)]
    columns = np.stack([cosines, cosines - cosines.max(axis=1, keepdims=True), is_own, *spelling, *support], axis=2)
    facts = np.broadcast_to(own.facts[block, None], (*found.shape, own.facts.shape[1]))
    return np.concatenate([columns, facts, lent.facts[found]], axis=2, dtype=np.float32)


def _learnt(features: Floats, targets: Floats) -> Callable[[Floats], Floats]:
    centre, spread = features.mean(axis=0), features.std(axis=0) + 1e-3
    inputs, wanted = torch.from_numpy((features - centre) / spread), torch.from_numpy(targets)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        layers = [torch.nn.Linear(len(centre), _HIDDEN), torch.nn.ReLU(), torch.nn.Linear(_HIDDEN, _HIDDEN)]
        network = torch.nn.Sequential(*layers, torch.nn.ReLU(), torch.nn.Linear(_HIDDEN, 1))
        optimiser = torch.optim.Adam(network.parameters(), _RATE)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _STEPS)
        for batch in torch.randint(len(inputs), (_STEPS, _BATCH)):
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(network(inputs[batch])[:, 0], wanted[batch]).backward()
            optimiser.step()
            schedule.step()

    def predict(rows: Floats) -> Floats:
        # The network knows nothing beyond the lessons, such as a corpus's frequencies where the listed words have none.
        rows = (rows.clip(features.min(axis=0), features.max(axis=0)) - centre) / spread
        with torch.no_grad():
            return torch.cat([network(block)[..., 0] for block in torch.from_numpy(rows).split(_WORDS_AT_ONCE)]).numpy()

    return predict


def _best(found: Array, marks: Floats, lent: csr_array, rows: EnglishRows) -> Guesses:
    order = np.argsort(-marks, axis=1, kind="stable")[:, :_KEPT]
    found, marks = np.take_along_axis(found, order, 1), np.take_along_axis(marks, order, 1).clip(-1)
    shares = np.exp((marks - marks[:, :1]) / _TEMPERATURE) * (found != NONE)
    shares /= shares.sum(axis=1, keepdims=True) + 1e-9
    starts = np.arange(len(found) + 1) * found.shape[1]
    chosen = csr_array((shares.ravel(), found.ravel().clip(0), starts), (len(found), lent.shape[0]))
    return Guesses(rows.of_length_one(chosen @ lent), np.vecdot(shares, marks))
