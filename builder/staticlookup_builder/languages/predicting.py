"""Predicting a word's row without its entry in any list, from its neighbours by a teacher and by spelling.

The teacher knows common words well, but takes a rare one for whatever is spelt like it: `tarro` for `tarot`. Spelling
is right for `radiador`, `amablemente` and `Hundehütte`. So a small network learns, from the words that the lists do
have, how near each candidate's row is likely to be. The candidates are English words and seed words: the language's
own searchable, listed words. The prediction is a mean of the best candidates, and their score is its confidence.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
import torch
from rapidfuzz import process
from rapidfuzz.distance import Indel, Postfix, Prefix
from scipy.sparse import csr_array, vstack

from staticlookup._files.progress import progress_bar
from staticlookup._maths.linalg import Array, Floats, blocks, unit
from staticlookup._search.exact import nearest_rows
from staticlookup._text.pipeline import ENGLISH
from staticlookup_builder.languages.mixing import EnglishRows
from staticlookup_builder.languages.vocabulary import Use, Word
from staticlookup_builder.runtime.devices import resolve_device
from staticlookup_builder.runtime.ragged import pack_lines, unpack_lines
from staticlookup_builder.runtime.work import Tensors, WorkFolder, digest
from staticlookup_builder.teacher.choose import check_precision, pin_backend
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.model import Model
from staticlookup_builder.teacher.shard import Job
from staticlookup_builder.teacher.tokenizer import Spans
from staticlookup_builder.train.networks import as_row_map, feed_forward, seeded

_SHARD_WORDS = 10_000

_NONE = -1
_EACH_SIDE = 2
_QUERIES_AT_ONCE = 128
# Over these leading axes the teacher's neighbours are nearly the same, and found three times as fast.
_SEARCHED_AXES = 128

_ENGLISH_BY_TEACHER, _OWN_BY_TEACHER = 12, 5
_ENGLISH_FUNCTION_WORDS = 200
_FEWEST_EXAMPLES, _MOST_EXAMPLES = 300, 12_000
_HIDDEN, _STEPS, _BATCH, _RATE = 32, 2000, 512, 0.01
_TEACHER_TEMPERATURE = 0.1
_TEMPERATURE = 0.05
_KEPT = 6


class WordTeacher:
    def __init__(self, model: str, revision: str, precision: str, device: str, work: WorkFolder) -> None:
        self.model = Model(model, revision)
        layers, chosen = self.model.resolve_layers(self.model.default_layers), resolve_device(device)
        check_precision(precision, self.model, layers, chosen)
        self._encoder = Encoder(self.model, layers, "fp32", chosen)
        self._precision: str | None = precision  # until the first words have chosen the back end
        self.work = work

    def vectors(self, words: Sequence[str], language: str) -> Floats:
        """`language` only names the shards, so that one language does not read another's."""
        if self._precision:
            job = Job.row_to_a_span("words", Spans.whole(words))
            self._encoder, self._precision = pin_backend(self._encoder, self._precision, [job], self.work), None
        names = (f"words-{digest(self._encoder.identity, language)}-{number}" for number in count())
        known: dict[str, Floats] = {}
        while shard := self.work.load(name := next(names)):
            known.update(zip(unpack_lines(shard["words"]), shard["vectors"], strict=True))
        missing = [word for word in dict.fromkeys(words) if word not in known]
        with progress_bar(f"encoding {language}", len(missing), "words") as bar:
            for block in blocks(len(missing), _SHARD_WORDS):
                batch = missing[block]
                vectors = self._encoded(Spans.whole(batch))["vectors"]
                self.work.save(name, {"words": pack_lines(batch), "vectors": vectors})
                known.update(zip(batch, vectors, strict=True))
                name = next(names)
                bar.update(len(batch))
        return np.array([known[word] for word in words], np.float32).reshape(len(words), self._encoder.width)

    def in_context(self, uses: Sequence[Sequence[Use]]) -> Floats:
        """Gives the direction of each word's mean vector in these sentences, less that of all; zero if it has none."""
        flat = [(word, *use) for word, own in enumerate(uses) for use in own]
        totals = np.zeros((len(uses), self._encoder.width), np.float32)
        with progress_bar("encoding the corpus", len(flat), "uses") as bar:
            for block in blocks(len(flat), _SHARD_WORDS):
                words, sentences, starts, ends = zip(*flat[block], strict=True)
                spans = Spans.of(sentences, list(zip(count(), starts, ends, strict=False)))
                name = f"uses-{digest(self._encoder.identity, sentences, starts, ends)}"
                np.add.at(totals, list(words), self.work.cached(name, partial(self._encoded, spans))["vectors"])
                bar.update(len(words))
        counts = np.array(list(map(len, uses)), np.float32)[:, None]
        return unit(totals - counts * totals.sum(axis=0) / max(len(flat), 1))

    def described(self) -> dict[str, str | None]:
        model, backend = self.model, self._encoder.backend
        return {"id": model.name, "revision": model.revision, "licence": model.licence, "backend": backend}

    def _encoded(self, spans: Spans) -> Tensors:
        return {"vectors": self._encoder.encode(spans)[0].cpu().numpy().astype(np.float16)}


def nearest_by_teacher(queries: Floats, pool: Floats, count: int) -> Array:
    found = np.full((len(queries), count), _NONE, np.int32)
    if not len(pool) or not len(queries):
        return found
    axes = np.linalg.eigh(pool.T @ pool)[1][:, -_SEARCHED_AXES:]
    reduced = pool @ axes
    for block in blocks(len(queries), _QUERIES_AT_ONCE):
        near = nearest_rows(queries[block] @ axes, reduced, 3 * count, cosine=False)[0]
        order = np.argsort(-np.einsum("qd,qkd->qk", queries[block], pool[near]), axis=1, kind="stable")[:, :count]
        found[block, : order.shape[1]] = np.take_along_axis(near, order, 1)
    return found


def starting_alike(queries: Sequence[str], pool: Sequence[str]) -> Array:
    """Each query's neighbours in alphabetical order, and the longest word that it starts with."""
    order = sorted(range(len(pool)), key=pool.__getitem__)
    listed = [pool[place] for place in order]
    places = {spelling: place for place, spelling in reversed(list(enumerate(pool)))}
    found = np.full((len(queries), 2 * _EACH_SIDE + 2), _NONE, np.int32)
    for row, query in zip(found, queries, strict=True):
        middle = bisect_left(listed, query)
        around = order[max(0, middle - _EACH_SIDE) : middle + _EACH_SIDE + 1]
        around = [each for each in around if pool[each][:1] == query[:1]]
        row[: len(around)] = around
        row[-1] = next((places[query[:end]] for end in range(len(query) - 1, 0, -1) if query[:end] in places), _NONE)
    return found


class Entries(NamedTuple):
    """Words as the network sees them. `weights` give the rows of those that have one."""

    spellings: list[str]  # folded
    encoded: Floats  # unit vectors from the teacher
    traits: Floats  # the log rank, and whether it has a capital or a space
    weights: csr_array

    @classmethod
    def of(cls, keys: list[str], ranks: list[float], encoded: Floats, weights: csr_array) -> "Entries":
        traits = [(np.log(rank + 10), key[0].isupper(), " " in key) for key, rank in zip(keys, ranks, strict=True)]
        return cls(list(map(ENGLISH.root, keys)), encoded, np.array(traits, np.float32).reshape(-1, 3), weights)

    def followed_by(self, other: "Entries", chosen: Array) -> "Entries":
        return Entries(
            [*self.spellings, *(other.spellings[each] for each in chosen)],
            np.concatenate([self.encoded, other.encoded[chosen]]),
            np.concatenate([self.traits, other.traits[chosen]]),
            csr_array(vstack([self.weights, other.weights[chosen]])),
        )


def predict(
    words: Sequence[Word], own: Entries, english: Entries, rows: EnglishRows, work: WorkFolder
) -> tuple[csr_array, Floats]:
    """Gives each word's weights on the English rows, and the confidence in them."""
    if not words:
        return own.weights, np.zeros(0, np.float32)
    # The spellings and forms of one word are no candidates for each other.
    numbers: dict[str, int] = {}
    family = np.array([numbers.setdefault((word.lemma or word.key).lower(), len(numbers)) for word in words])
    seeds = np.flatnonzero([word.is_listed and word.is_searchable and not word.is_function_word for word in words])
    found = _candidates(own, english, seeds, work)
    is_own = found >= len(english.traits)
    families = np.concatenate([np.full(len(english.traits), _NONE), family[seeds]])
    found[families[found] == family[:, None]] = _NONE
    pool = english.followed_by(own, seeds)
    vectors = rows.mixed(pool.weights)
    features = np.concatenate(
        [_features(own, pool, vectors, block, found[block], is_own[block]) for block in blocks(len(found))]
    )
    if len(seeds) < _FEWEST_EXAMPLES:
        scores = features[..., 0] ** 3  # the teacher's cosines, which are high even where it knows nothing
    else:
        examples = np.random.default_rng(0).permutation(seeds)[:_MOST_EXAMPLES]
        truths = rows.mixed(own.weights[examples])
        nearness = np.stack([np.vecdot(vectors[column], truths) for column in found[examples].T], axis=1)
        is_there = found[examples] != _NONE
        scores = _fit_scorer(features[examples][is_there], nearness[is_there])(features)
    # A listed word needs no help from its relatives, which would only blur it.
    found[is_own & np.array([bool(word.senses) for word in words])[:, None]] = _NONE
    if len(places := np.flatnonzero([word.is_function_word for word in words])):
        found[places], scores[places] = _function_words(own, places, english, found.shape[1])
    scores[found == _NONE] = -np.inf
    return _best(found, scores, pool.weights, rows)


def _function_words(own: Entries, places: Array, english: Entries, count: int) -> tuple[Array, Floats]:
    """The lists say nothing of these. They are among English's commonest words."""
    import wordfreq

    common = set(filter(str.isalpha, wordfreq.top_n_list("en", _ENGLISH_FUNCTION_WORDS)))
    first = {spelling: place for place, spelling in reversed(list(enumerate(english.spellings))) if spelling in common}
    choices = np.array(sorted(first.values()) or [0])
    cosines = own.encoded[places] @ english.encoded[choices].T
    best = np.argsort(-cosines, axis=1, kind="stable")[:, np.arange(count) % len(choices)]
    return choices[best], np.take_along_axis(cosines, best, 1)


def _candidates(own: Entries, english: Entries, seeds: Array, work: WorkFolder) -> Array:
    """Gives positions among the English words and then the seed words."""
    spellings = [own.spellings[each] for each in seeds]

    def nearest(pool: Floats, count: int) -> Array:
        name = f"nearest-{digest(own.encoded, pool, count)}"
        return work.cached(name, lambda: {"found": nearest_by_teacher(own.encoded, pool, count)})["found"]

    theirs = [nearest(english.encoded, _ENGLISH_BY_TEACHER), starting_alike(own.spellings, english.spellings)]
    # Backwards, these are the nearest rhymes, and the longest word that each ends with, which is a compound's head.
    endings = starting_alike(*([each[::-1] for each in side] for side in (own.spellings, spellings)))[:, [1, 2, 3, -1]]
    ours = np.hstack([nearest(own.encoded[seeds], _OWN_BY_TEACHER), starting_alike(own.spellings, spellings), endings])
    found = np.sort(np.hstack([*theirs, np.where(ours == _NONE, _NONE, ours + len(english.spellings))]), axis=1)
    found[:, 1:][found[:, 1:] == found[:, :-1]] = _NONE  # a second mention
    return found


def _features(own: Entries, pool: Entries, vectors: Floats, block: slice, found: Array, is_own: Array) -> Floats:
    """Describes each word and candidate. The first feature is their cosine by the teacher."""
    is_there, width = found != _NONE, found.shape[1]
    cosines = np.einsum("qd,qkd->qk", own.encoded[block], pool.encoded[found]) * is_there
    first = [spelling for spelling in own.spellings[block] for _ in range(width)]
    second = [pool.spellings[each] for each in found.ravel().tolist()]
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
    traits = np.broadcast_to(own.traits[block, None], (*found.shape, own.traits.shape[1]))
    return np.concatenate([columns, traits, pool.traits[found]], axis=2, dtype=np.float32)


def _fit_scorer(features: Floats, targets: Floats) -> Callable[[Floats], Floats]:
    centre, spread = features.mean(axis=0), features.std(axis=0) + 1e-3
    inputs, wanted = torch.from_numpy((features - centre) / spread), torch.from_numpy(targets)
    with seeded(0):
        network = feed_forward([len(centre), _HIDDEN, _HIDDEN, 1])
        optimiser = torch.optim.Adam(network.parameters(), _RATE)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _STEPS)
        for batch in torch.randint(len(inputs), (_STEPS, _BATCH)):
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(network(inputs[batch])[:, 0], wanted[batch]).backward()
            optimiser.step()
            schedule.step()

    def score(rows: Floats) -> Floats:
        # The network knows nothing beyond its examples, such as a corpus's frequencies where listed words have none.
        rows = (rows.clip(features.min(axis=0), features.max(axis=0)) - centre) / spread
        return np.concatenate([as_row_map(network)(rows[block])[..., 0] for block in blocks(len(rows))])

    return score


def _best(found: Array, scores: Floats, pool: csr_array, rows: EnglishRows) -> tuple[csr_array, Floats]:
    order = np.argsort(-scores, axis=1, kind="stable")[:, :_KEPT]
    found, scores = np.take_along_axis(found, order, 1), np.take_along_axis(scores, order, 1).clip(-1)
    shares = np.exp((scores - scores[:, :1]) / _TEMPERATURE) * (found != _NONE)
    shares /= shares.sum(axis=1, keepdims=True) + 1e-9
    starts = np.arange(len(found) + 1) * found.shape[1]
    chosen = csr_array((shares.ravel(), found.ravel().clip(0), starts), (len(found), pool.shape[0]))
    return rows.of_length_one(chosen @ pool), np.vecdot(shares, scores)
