"""The structure of a matrix of cosines: its tree, its clusters and its map in two dimensions."""

import numpy as np

from staticlookup._arrays import Array

_BEST_ORDER_UP_TO = 1000  # finding it takes cubic time


def cluster_tree(cosines: Array) -> Array:
    """SciPy's linkage matrix, by Ward's (1963) method, with similar leaves side by side."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    distances = squareform(_distances(cosines), checks=False)
    return np.asarray(linkage(distances, "ward", optimal_ordering=len(cosines) <= _BEST_ORDER_UP_TO))


def leaf_clusters(tree: Array, most: int) -> list[Array]:
    """The members of at most so many clusters, all in the order of the tree's leaves."""
    from scipy.cluster.hierarchy import fcluster, leaves_list

    order = leaves_list(tree)
    return np.split(order, np.flatnonzero(np.diff(fcluster(tree, most, "maxclust")[order])) + 1)


def by_centrality(cosines: Array, members: Array) -> Array:
    """The members, from the one most like the others to the one least so."""
    return members[np.argsort(-cosines[np.ix_(members, members)].sum(axis=1), kind="stable")]


def classical_scaling(cosines: Array) -> Array:
    """Torgerson's (1952) multidimensional scaling, which needs no random start."""
    from scipy.linalg import eigh

    centred = cosines - cosines.mean(axis=0) - cosines.mean(axis=1, keepdims=True) + cosines.mean()
    variances, axes = eigh(centred.astype(np.float64), subset_by_index=[len(cosines) - 2, len(cosines) - 1])
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])  # so that no machine mirrors the map
    return np.asarray(axes * np.sqrt(variances.clip(0)))[:, ::-1]


def mds_map(cosines: Array) -> Array:
    """Metric multidimensional scaling of cosine distances by SMACOF, from the classical solution."""
    from sklearn.manifold import smacof

    distances = _distances(cosines) ** 2 / 2
    return np.asarray(smacof(distances, init=classical_scaling(cosines), n_init=1, eps=1e-5)[0])


def tsne_map(cosines: Array, seed: int) -> Array:
    """t-SNE (van der Maaten and Hinton 2008), from the classical solution."""
    from sklearn.manifold import TSNE

    start = classical_scaling(cosines)
    perplexity = min(30, (len(cosines) - 1) / 3)
    model = TSNE(perplexity=perplexity, metric="precomputed", init=1e-4 * start / start.std(), random_state=seed)
    return np.asarray(model.fit_transform(_distances(cosines)))


def _distances(cosines: Array) -> Array:
    """Euclidean, between vectors of length 1."""
    distances = np.sqrt((2 - (cosines + cosines.T).astype(np.float64)).clip(0))
    np.fill_diagonal(distances, 0)
    return np.asarray(distances)
