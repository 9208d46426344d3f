"""Topics: spherical k-means (Dhillon and Modha 2001) on a sample, and words to name each cluster."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._table import Table, lexicon_of
from staticlookup.documents._results import Cluster
from staticlookup.documents._rows import Rows, nearest

_SAMPLE_TO_A_CLUSTER = 100
_SMALLEST_SAMPLE = 10_000
_STARTS = 4
_ROUNDS = 25
_CANDIDATES = 5  # for each first centre
_SAME = 1e-5
_TEXTS_READ = 200
_CHARACTERS_READ = 5_000
_WORDS_SHOWN = 5


def find_clusters(table: Table, texts: Sequence[str], rows: Rows, count: int, seed: int) -> list[Cluster]:
    if not len(rows):
        return []
    random = np.random.default_rng(seed)
    sample = rows.sample(max(_SMALLEST_SAMPLE, count * _SAMPLE_TO_A_CLUSTER), random)
    centres, _ = max((_fit(sample, count, random) for _ in range(_STARTS)), key=lambda fitted: fitted[1])
    found = [nearest(block.vectors, centres, 1) for block in rows.blocks]
    labels, cosines = (np.concatenate(each)[:, 0] for each in zip(*found, strict=True))
    order = np.lexsort((-cosines, labels))
    indices = np.concatenate([block.spans[:, 0] for block in rows.blocks])[order]
    used, starts = np.unique(labels[order], return_index=True)
    # What all the texts share names none of the clusters.
    directions = centres[used] - (unit(sample.mean(axis=0)) / 2 if len(used) > 1 else 0)
    clusters = [
        Cluster(_telling_words(table, [texts[i] for i in members[:_TEXTS_READ]], direction), members.tolist())
        for members, direction in zip(np.split(indices, starts[1:]), directions, strict=True)
    ]
    return sorted(clusters, key=lambda cluster: (-len(cluster.indices), min(cluster.indices)))


def _fit(vectors: Floats, count: int, random: np.random.Generator) -> tuple[Floats, float]:
    """The centres, and the mean cosine of a vector with its own."""
    from scipy.sparse import csr_array

    centres = _first_centres(vectors, count, random)
    before: Array = np.empty(0)
    for _ in range(_ROUNDS):
        labels, cosines = (each[:, 0] for each in nearest(vectors, centres, 1))
        if np.array_equal(labels, before):
            break
        members = csr_array((np.ones(len(labels), np.float32), (labels, np.arange(len(labels)))))
        centres, before = unit(members @ vectors)[np.unique(labels)], labels
    return centres, float(cosines.mean())


def _first_centres(vectors: Floats, count: int, random: np.random.Generator) -> Floats:
    """By greedy k-means++ (Arthur and Vassilvitskii 2007). There are fewer if the distinct vectors run out."""
    chosen = [random.integers(len(vectors))]
    distances = 1 - vectors @ vectors[chosen[0]]
    while len(chosen) < count and (chances := np.where(distances > _SAME, distances, 0).astype(np.float64)).any():
        candidates = random.choice(len(vectors), _CANDIDATES, p=chances / chances.sum())
        tried = np.minimum(distances, 1 - vectors[candidates] @ vectors.T)
        best = tried.sum(axis=1).argmin()
        chosen.append(candidates[best])
        distances = tried[best]
    return vectors[chosen]


def _content_words(table: Table, text: str) -> set[str]:
    return lexicon_of(table).pipeline.content_words(text)


def _telling_words(table: Table, texts: list[str], direction: Floats) -> list[str]:
    """Those that lie in the cluster's direction, and that many of its texts hold; each in one form only."""
    holders = Counter(word for text in texts for word in _content_words(table, text[:_CHARACTERS_READ]))
    words = sorted(word for word in holders if word[0].isalpha() and "'" not in word)
    lexicon = lexicon_of(table)
    rows = np.array([-1 if (row := lexicon.find(word, "key")) is None else row for word in words], np.intp)
    weights = np.ones(len(words))
    weights[rows >= 0] = lexicon.weights.of(rows[rows >= 0].tolist())
    scores = (table.encode(words) @ direction).clip(0) * weights * np.log1p([holders[word] for word in words])
    chosen: list[str] = []
    seen: set[str] = set()
    for i in np.argsort(-scores, kind="stable"):
        if len(chosen) == _WORDS_SHOWN or scores[i] <= 0:
            break
        if seen.isdisjoint(own := lexicon.roots(words[i])):
            chosen.append(words[i])
        seen |= own
    return chosen
