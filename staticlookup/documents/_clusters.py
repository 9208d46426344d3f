"""Topics: spherical k-means on a sample, and words to name each cluster."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from staticlookup._maths.linalg import Floats, unit
from staticlookup._search.exact import nearest_rows
from staticlookup._search.kmeans import KMeans
from staticlookup._table import Table, lexicon_of
from staticlookup.documents._results import Cluster
from staticlookup.documents._rows import TextVectors

_SAMPLE_TO_A_CLUSTER = 100
_SMALLEST_SAMPLE = 10_000
_ROUNDS = 25
_TEXTS_READ = 200
_CHARACTERS_READ = 5_000
_WORDS_SHOWN = 5


def find_clusters(table: Table, texts: Sequence[str], rows: TextVectors, count: int, seed: int) -> list[Cluster]:
    if not len(rows):
        return []
    random = np.random.default_rng(seed)
    sample = rows.sample(max(_SMALLEST_SAMPLE, count * _SAMPLE_TO_A_CLUSTER), random)
    centres = unit(KMeans.best_of_starts(sample, count, _ROUNDS, random).centres)
    found = [nearest_rows(block.vectors, centres, 1, cosine=False) for block in rows.blocks]
    labels, cosines = (np.concatenate(each)[:, 0] for each in zip(*found, strict=True))
    order = np.lexsort((-cosines, labels))
    indices = np.concatenate([block.spans[:, 0] for block in rows.blocks])[order]
    used, starts = np.unique(labels[order], return_index=True)
    # What all the texts share names none of the clusters.
    directions = centres[used] - (unit(sample.mean(axis=0)) / 2 if len(used) > 1 else 0)
    clusters = [
        Cluster(_naming_words(table, [texts[i] for i in members[:_TEXTS_READ]], direction), members.tolist())
        for members, direction in zip(np.split(indices, starts[1:]), directions, strict=True)
    ]
    return sorted(clusters, key=lambda cluster: (-len(cluster.indices), min(cluster.indices)))


def _naming_words(table: Table, texts: list[str], direction: Floats) -> list[str]:
    """Chooses words that lie in the cluster's direction, and that many of its texts hold; each in one form only."""
    lexicon = lexicon_of(table)
    mended = (lexicon.mend(text[:_CHARACTERS_READ]).text for text in texts)
    holders = Counter(word for text in mended for word in lexicon.pipeline.content_words(text))
    words = sorted(word for word in holders if word[0].isalpha() and "'" not in word)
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
