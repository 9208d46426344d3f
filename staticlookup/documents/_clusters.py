"""Topics: spherical k-means on a sample, which starts from Ward's (1963) hierarchy and may choose where to cut it."""

from collections.abc import Sequence

import numpy as np

from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._search.exact import nearest_rows
from staticlookup._search.kmeans import KMeans
from staticlookup._table import Table
from staticlookup.documents._naming import name_clusters
from staticlookup.documents._results import Cluster
from staticlookup.documents._rows import TextVectors

_SAMPLE_TO_A_CLUSTER = 100
_SMALLEST_SAMPLE = 10_000
_ROUNDS = 25
_LEAVES = 2000  # of the hierarchy, which costs their square
_MOST_FROM_HIERARCHY = 100
_COUNTS_TRIED = (*range(2, 13), 14, 16, 18, 20, 23, 26, 30, 35, 40, 45, 50)
_TRIAL_ROUNDS = 2
# On real text the silhouette is nearly level over many counts, so a weak prior leans to this times the root of the
# number of texts. Both were chosen on samples of Banking77's training set, Reuters-21578 and XQuAD.
_USUAL_COUNT = 0.35
_PRIOR_WEIGHT = 0.05
_SAME = 1e-5


def find_clusters(table: Table, texts: Sequence[str], rows: TextVectors, count: int | None, seed: int) -> list[Cluster]:
    if not len(rows):
        return []
    random = np.random.default_rng(seed)
    sample = rows.sample(max(_SMALLEST_SAMPLE, (count or 0) * _SAMPLE_TO_A_CLUSTER), random)
    centres = unit(_fitted(sample, count, random).centres)
    found = [(*nearest_rows(block.vectors, centres, 1, cosine=False), block.spans) for block in rows.blocks]
    labels, cosines, indices = (np.concatenate(each)[:, 0] for each in zip(*found, strict=True))
    order = np.lexsort((-cosines, labels))
    used, starts = np.unique(labels[order], return_index=True)
    members = [each.tolist() for each in np.split(indices[order], starts[1:])]
    # What all the texts share names none of the clusters.
    directions = centres[used] - (unit(sample.mean(axis=0)) / 2 if len(used) > 1 else 0)
    clusters = map(Cluster, name_clusters(table, texts, members, directions), members)
    return sorted(clusters, key=lambda cluster: (-len(cluster.indices), min(cluster.indices)))


def _fitted(sample: Floats, count: int | None, random: "np.random.Generator") -> KMeans:
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(sample) == 1 or (count or 0) > _MOST_FROM_HIERARCHY:
        return KMeans.best_of_starts(sample, count or 1, _ROUNDS, random)
    leaves = sample[np.sort(random.permutation(len(sample))[:_LEAVES])]
    gaps = squareform(1 - leaves @ leaves.T, checks=False)
    tree = linkage(np.sqrt(np.where(gaps > _SAME, gaps, 0)), "ward")
    if count and count > 1 + np.count_nonzero(tree[:, 2]):  # the other texts may hold more that differ
        return KMeans.best_of_starts(sample, count, _ROUNDS, random)

    def cut(parts: int) -> Floats:
        return _membership(fcluster(tree, parts, "maxclust")).T @ leaves

    def merit(parts: int) -> float:
        labels = KMeans.from_centres(leaves, cut(parts), _TRIAL_ROUNDS).assign(leaves)
        surprise = np.log(parts / (_USUAL_COUNT * np.sqrt(len(leaves)))) ** 2
        return float(_silhouette(leaves, _membership(labels)) - _PRIOR_WEIGHT * surprise)

    count = count or max((each for each in _COUNTS_TRIED if each < len(leaves)), key=merit, default=1)
    return KMeans.from_centres(sample, cut(count), _ROUNDS)


def _membership(labels: Array) -> Floats:
    """A row to each vector, with a 1 in its cluster's column."""
    return np.asarray(labels[:, None] == np.unique(labels), np.float32)


def _silhouette(vectors: Floats, membership: Floats) -> float:
    """How much nearer a vector is to its own cluster than to the next, on average and by cosine (Rousseeuw 1987)."""
    sizes, is_own = membership.sum(axis=0), membership > 0
    if len(sizes) == 1:
        return 0
    distances = sizes - vectors @ (vectors.T @ membership)  # summed over each cluster
    fellows = membership @ sizes - 1
    own, other = distances[is_own] / fellows.clip(1), np.where(is_own, np.inf, distances / sizes).min(axis=1)
    return float(np.mean((other - own) / np.maximum(own, other).clip(_SAME) * (fellows > 0)))
