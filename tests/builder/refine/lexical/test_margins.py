import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from staticlookup_builder.refine import entailment_distance
from staticlookup_builder.refine.lexical.margins import ATTRACT, REPEL, Hinge, choose_rivals, hinge_gradient
from tests.builder.refine.tables import unit
from tests.tables import noise

PAIRS = st.lists(st.permutations(range(8)).map(lambda order: order[:2]), min_size=1, max_size=6).map(np.array)


def published_cost(x, hinge, rivals):
    """The papers' formulas, a pair at a time."""
    total = 0
    for i, (left, right) in enumerate(hinge.pairs):
        similarity = x[left] @ x[right]
        if rivals is None:
            distance, limit = 1 - similarity, 1 - hinge.bound
            total += torch.relu(distance - limit if hinge.sign == ATTRACT else limit - distance)
            continue
        for word, rival in zip((left, right), rivals[i], strict=True):
            gap = x[word] @ x[rival] - similarity
            total += torch.relu(hinge.bound + gap if hinge.sign == ATTRACT else hinge.bound - gap)
    return total


@given(PAIRS, st.sampled_from([ATTRACT, REPEL]), st.booleans(), st.integers(0, 99))
def test_the_gradient_is_that_of_the_published_cost(pairs, sign, contrast, seed):
    rows, hinge = unit(noise(8, 5, seed)), Hinge(pairs, sign, 0.3, contrast)
    rivals = choose_rivals(rows, hinge, np.random.default_rng(seed)) if contrast else None
    x = torch.tensor(rows, requires_grad=True)
    published_cost(x, hinge, rivals).backward()
    np.testing.assert_allclose(hinge_gradient(rows, hinge, rivals), x.grad.numpy(), atol=1e-5)


@given(PAIRS, st.sampled_from([ATTRACT, REPEL]), st.integers(0, 99))
def test_a_rival_is_never_a_word_of_its_pair(pairs, sign, seed):
    rivals = choose_rivals(unit(noise(8, 5, seed)), Hinge(pairs, sign, 0, True), np.random.default_rng(seed))
    assert not (rivals[:, :, None] == pairs[:, None, :]).any()


def test_the_entailment_distance_is_cosine_distance_plus_relative_length():
    short, long = np.array([1.0, 0]), np.array([0, 3.0])
    assert (entailment_distance(short, long), entailment_distance(long, short)) == (0.5, 1.5)
