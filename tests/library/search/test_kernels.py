"""k-means and BM25, against their definitions."""

import math

import numpy as np
import pytest

from staticlookup._maths.linalg import unit
from staticlookup._search.bm25 import bm25
from staticlookup._search.kmeans import KMeans
from tests.tables import cloud, noise


@pytest.mark.parametrize("cosine", [True, False])
def test_k_means_agrees_with_a_plain_loop(cosine):
    vectors = cloud(300, 6)
    centres = vectors[:5]
    for _ in range(5):
        distances = -vectors @ unit(centres).T if cosine else np.linalg.norm(vectors[:, None] - centres, axis=2)
        labels, before = distances.argmin(axis=1), centres
        centres = np.stack([vectors[labels == label].mean(axis=0) for label in range(5)])
    found = KMeans.from_centres(vectors, vectors[:5], 4, cosine=cosine)
    np.testing.assert_allclose(found.centres, before, atol=1e-5)
    assert (found.assign(vectors) == labels).all()


def test_a_centre_without_members_stays_where_it_was():
    vectors, first = np.array([[1, 0], [3, 0]], np.float32), np.array([[0, 0], [9, 9]], np.float32)
    assert KMeans.from_centres(vectors, first, 3, cosine=False).centres.tolist() == [[2, 0], [9, 9]]


def test_the_best_start_finds_a_small_cluster_among_large_ones():
    truth = np.repeat(np.arange(6), [200, 200, 100, 50, 5, 3])
    vectors = unit(noise(6, 32, seed=1)[truth] + noise(len(truth), 32) / 10)
    labels = KMeans.best_of_starts(vectors, 6, 20, np.random.default_rng(0)).assign(vectors)
    assert len(set(labels)) == len(set(zip(labels, truth, strict=True))) == 6


def test_bm25_follows_its_formula():
    scores = bm25([["wing", "flap"], ["wing", "wing"], []], [["wing", "wing", "tip"], ["tail"]])
    once = math.log(2) * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 3 / 2))
    np.testing.assert_allclose(scores, [[once, 0], [2 * once, 0], [0, 0]])


def test_bm25_takes_texts_without_tokens():
    assert bm25([["wing"]], [[], []]).tolist() == bm25([[]], [["wing"], []]).tolist() == [[0, 0]]
