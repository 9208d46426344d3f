"""The compiled scan of texts against its definition."""

import numpy as np
import pytest

from staticlookup._maths.linalg import unit
from staticlookup._search import texts

compiled = pytest.importorskip("staticlookup._search._texts")


def make_part(random, count, dimensions, most_rows, terms):
    firsts = np.cumsum([0, *random.integers(1, most_rows + 1, count)], dtype=np.uint32)
    vectors = unit(random.normal(size=(firsts[-1], dimensions)) * (random.random((firsts[-1], 1)) > 0.1))
    postings = texts.postings_of(
        random.choice(terms, 5 * len(vectors)), random.integers(len(vectors), size=5 * len(vectors))
    )
    owners = np.arange(count, dtype=np.uint32).repeat(np.diff(firsts))
    lengths = random.integers(50, size=count, dtype=np.uint32)
    return texts.TextRows(*texts.quantised(vectors), firsts, owners, lengths, postings)


@pytest.mark.parametrize("dimensions", [1, 7, 64, 101, 256, 700])
def test_the_scanners_agree(dimensions):
    random = np.random.default_rng(dimensions)
    hashes = np.uint64([0, texts.HASH, *random.integers(1 << 64, size=30, dtype=np.uint64) & texts.HASH])
    parts = [
        make_part(random, count, dimensions, rows, hashes) for count, rows in [(301, 1), (2, 600), (90, 5), (1, 1)]
    ]
    query, terms, weights = unit(random.normal(size=dimensions)), [*hashes[:4].tolist(), 1 << 40], [1, 2, 0.5, 3, 9]

    def answers(scanner):
        cosines, scores = np.empty((2, 394), np.float32)
        for own in range(3):
            scanner.cosines(query, 1.6, cosines, 3, own)
        scanner.bm25(terms, weights, 0.4, 0.03, scores)
        likeness = scanner.likeness([393, 0, 302, 5, 5], [0.7, 0.3])
        rows = [scanner.rows(text, query, -1, terms, weights) for text in (0, 301, 302, 350, 393)]
        return np.concatenate(
            [scanner.holders(terms), *(scanner.holding(terms[:n]) for n in range(6)), cosines, scores, likeness, *rows]
        )

    expected = answers(texts.PythonScanner(parts, dimensions))
    assert answers(compiled.Scanner(parts, dimensions)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("size", [0, 1, 15, 16, 300, 1025])
def test_the_choices_agree(size):
    first, second = np.random.default_rng(size).integers(-9, 9, (2, size)).astype(np.float32)  # with many ties
    first[first > 5] = -np.inf
    assert compiled.mean_and_top(first) == pytest.approx(texts.python_mean_and_top(first))
    for count in (1, 10, 2000):
        assert compiled.best(first, second, 0.5, count) == texts.python_best(first, second, 0.5, count)


def test_an_estimate_is_within_its_slack_of_the_cosine():
    vectors = unit(np.random.default_rng(0).normal(size=(2000, 255)) + np.eye(255)[0] * 9)
    codes, steps = texts.quantised(vectors)
    errors = (texts.decoded(codes, steps, 255) - vectors) @ vectors[:50].T / steps[:, None]
    assert 0.2 < errors.std() < 0.3 and np.abs(errors).max() < 1.6
