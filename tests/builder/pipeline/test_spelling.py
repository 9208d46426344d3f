import numpy as np
from sklearn.preprocessing import normalize

from staticlookup_builder.pipeline.assemble import remove_pieces, separate_case_variants, trust_in_word_alone
from staticlookup_builder.teacher.shard import RowStatistics


def test_what_pieces_add_is_taken_out_even_of_words_with_no_gloss():
    random = np.random.default_rng(0)
    meanings, effects = (normalize(random.normal(size=(rows, 32)).astype(np.float32)) for rows in (3000, 40))
    pieces = random.integers(40, size=(3000, 2)).tolist()
    pieces[-1], words = [0], [f"w{i}" for i in range(3000)]
    before = normalize(meanings + 0.5 * effects[[ids * (3 - len(ids)) for ids in pieces]].sum(axis=1))
    has_gloss = np.arange(3000) < 2500
    after = before.copy()
    remove_pieces(after, words, pieces, RowStatistics(meanings * has_gloss[:, None], has_gloss.astype(int)), 1)
    assert np.vecdot(before, meanings)[2500:].mean() < 0.85
    assert np.vecdot(after, meanings)[2500:].mean() > 0.97
    assert np.array_equal(after[-1], before[-1])


def test_too_few_glosses_change_nothing():
    vectors = np.eye(3, dtype=np.float32)
    remove_pieces(vectors, ["ab", "ac", "ad"], [[0, 1], [0, 2], [0, 3]], RowStatistics(vectors.copy(), np.ones(3)), 1)
    assert np.array_equal(vectors, np.eye(3))


def test_case_variants_part_only_if_they_differ_and_the_rarer_moves_most():
    words, frequency = ["berlin", "Berlin", "king", "King", "cat"], np.array([0, 9999, 500, 500, 7])
    angles = np.array([0, 0.9, 2, 2.2, 3])
    vectors = np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)
    separate_case_variants(vectors, words, frequency)
    moved = np.arctan2(vectors[:, 1], vectors[:, 0]) - angles
    assert moved[0] < -0.2 and 0 < moved[1] < 0.01 and np.allclose(moved[2:], 0, atol=1e-6)
    assert np.allclose(trust_in_word_alone(words, frequency), [0.01, 1, 1, 1, 1])
