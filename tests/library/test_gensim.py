"""Each call is made on real gensim and on a table of the same vectors, and must give the same."""

import inspect
import logging

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import staticlookup
from staticlookup import StaticLookupError

KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors
datapath = pytest.importorskip("gensim.test.utils").datapath


@pytest.fixture(scope="module")
def theirs():
    return KeyedVectors.load_word2vec_format(datapath("lee_fasttext.vec"))


@pytest.fixture(scope="module")
def ours(theirs, words_table):
    return words_table({key: theirs[key] for key in theirs.index_to_key})


def assert_same(found, expected):
    if isinstance(expected, (list, tuple)):
        assert isinstance(found, type(expected))
        assert len(found) == len(expected)
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, np.ndarray):
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        np.testing.assert_allclose(found, expected, atol=1e-5, rtol=1e-5)
    elif isinstance(expected, (float, np.floating)):
        assert found == pytest.approx(expected, abs=1e-5, rel=1e-5)
    else:
        assert found == expected


CALLS = [
    "len(kv), kv.vector_size, kv.index_to_key, kv.key_to_index, kv.vectors",
    "['<pad>'] + kv.index_to_key[:5], dict(kv.key_to_index)",
    "kv['police'], kv[['police', 'fire']], kv[('police', 'fire')], kv[7], kv[np.int64(7)], kv[np.array([1, 2])]",
    "kv[np.array(['police', 'fire'])]",
    "'police' in kv, 'zzz' in kv, 3 in kv, -1 in kv, 10**9 in kv, None in kv, kv.has_index_for('fire')",
    "kv.get_index('fire'), kv.get_index('zzz', default=-1), kv.get_index(4)",
    "kv.get_vector('fire'), kv.get_vector('fire', norm=True), kv.get_vector(key='fire', norm=False)",
    "kv.get_normed_vectors(), kv.fill_norms(), kv.norms",
    "kv.get_mean_vector(['police', 'fire', 'zzz'])",
    "kv.get_mean_vector(['zzz'])",
    "kv.get_mean_vector(['police', 'zzz', kv['fire']], weights=[2, 5, -1], post_normalize=True)",
    "kv.get_mean_vector(kv.vectors[:3], np.float32([1, 2, 3]), pre_normalize=False)",
    "kv.similarity('police', 'fire'), kv.similarity(w1=3, w2='fire'), kv.distance('police', 'fire')",
    "kv.n_similarity(['police', 'fire'], ['government', 'zzz']), kv.n_similarity(['zzz'], ['fire'])",
    "kv.distances('fire'), kv.distances(kv['fire'], ['police', 'the']), kv.distances('fire', other_words=('the',))",
    "kv.cosine_similarities(kv['fire'], kv.vectors[:9])",
    "kv.relative_cosine_similarity('fire', 'police'), kv.relative_cosine_similarity('fire', 'police', topn=3)",
    "kv.doesnt_match(['police', 'fire', 'government', 'zzz', 'the'])",
    "kv.rank_by_centrality(['police', 'fire', 'the']), kv.rank_by_centrality(['police', 'fire', 'the'], False)",
    "kv.most_similar_to_given('fire', ['police', 'the', 'government'])",
    "kv.closer_than('fire', 'police'), kv.rank('fire', 'police'), kv.rank('fire', 'fire')",
    "kv.most_similar('fire'), kv.most_similar(['fire']), kv.most_similar(5), kv.most_similar(positive='fire', topn=3)",
    "kv.most_similar(['fire', 'police'], ['the'], 4), kv.most_similar(positive='fire', negative='the')",
    "kv.most_similar(negative=['fire'])",
    "kv.most_similar([('fire', 2.0), 'police', ['man', np.float32(.5)]], [('the', -0.5), ('said', 1)])",
    "kv.most_similar(kv['fire']), kv.most_similar([kv['fire'], 'police'], [(kv['the'], -1)])",
    "kv.most_similar(kv[['fire', 'police']]), kv.most_similar(kv['fire'].astype(float))",
    "kv.most_similar('fire', topn=None), kv.most_similar('fire', topn=None, restrict_vocab=50)",
    "kv.most_similar('fire', topn=0), kv.most_similar('zzz', topn=-1), len(kv.most_similar('fire', topn=10**6))",
    "kv.most_similar('fire', restrict_vocab=20), kv.most_similar('the', restrict_vocab=3, topn=np.int64(5))",
    "kv.most_similar('fire', clip_start=100, clip_end=200), kv.most_similar('fire', clip_start=1700)",
    "kv.most_similar('fire', clip_start=5, clip_end=9, topn=None), kv.most_similar('fire', restrict_vocab=10**6)",
    "kv.similar_by_word('fire', 3), kv.similar_by_key(key='fire', topn=None), kv.similar_by_word(word='fire')",
    "kv.similar_by_vector(kv['fire']), kv.similar_by_vector(vector=kv['fire'], topn=3, restrict_vocab=40)",
    "kv.most_similar_cosmul(['fire', 'police'], ['the']), kv.most_similar_cosmul('fire', topn=3)",
    "kv.most_similar_cosmul([kv['fire'] / 9, 'police'], 'the', topn=None), kv.most_similar_cosmul('fire', topn=0)",
    "kv.evaluate_word_pairs(datapath('wordsim353.tsv'))",
    "kv.evaluate_word_pairs(datapath('simlex999.txt'), restrict_vocab=900, case_insensitive=False, dummy4unknown=True)",
    "kv.evaluate_word_analogies(datapath('questions-words.txt'))",
    "kv.evaluate_word_analogies(datapath('questions-words.txt'), 900, case_insensitive=False, dummy4unknown=True)",
]
FAILING_CALLS = [
    ("kv['zzz']", KeyError),
    ("kv[['fire', 'zzz']]", KeyError),
    ("kv[10**9]", KeyError),
    ("kv.similarity('zzz', 'fire')", KeyError),
    ("kv.most_similar(['fire'], ['zzz'])", KeyError),
    ("kv.most_similar_cosmul('zzz')", KeyError),
    ("kv.rank('fire', 'zzz')", KeyError),
    ("kv.distances('fire', ['zzz'])", KeyError),
    ("kv.get_mean_vector(['zzz'], ignore_missing=False)", KeyError),
    ("kv.get_vecattr('fire', 'colour')", KeyError),
    ("kv.most_similar()", ValueError),
    ("kv.most_similar(np.ones(3))", ValueError),
    ("kv.most_similar_cosmul(negative='fire')", ValueError),
    ("kv.get_mean_vector([])", ValueError),
    ("kv.get_mean_vector(['fire'], [1, 2])", ValueError),
    ("kv.doesnt_match(['zzz'])", ValueError),
    ("kv.most_similar_to_given('fire', [])", ValueError),
    ("kv.n_similarity([], ['fire'])", ZeroDivisionError),
    ("kv.evaluate_word_pairs(datapath('questions-words.txt'))", ValueError),
    ("kv.evaluate_word_analogies(datapath('wordsim353.tsv'))", ValueError),
]


def run(call, kv):
    return eval(call, {"kv": kv, "np": np, "datapath": datapath})


@pytest.mark.filterwarnings("ignore:Call to deprecated `init_sims`")
@pytest.mark.parametrize("call", CALLS)
def test_same_answer(call, ours, theirs):
    assert_same(run(call, ours), run(call, theirs))


@pytest.mark.filterwarnings("ignore:Call to deprecated `init_sims`")
@pytest.mark.parametrize(("call", "kind"), FAILING_CALLS)
def test_same_kind_of_error(call, kind, ours, theirs, caplog):
    caplog.set_level(logging.ERROR)
    with pytest.raises(kind):
        run(call, theirs)
    with pytest.raises(kind) as caught:
        run(call, ours)
    assert isinstance(caught.value, StaticLookupError)


def test_same_arguments_and_defaults():
    def arguments(owner, name):
        parameters = inspect.signature(getattr(owner, name)).parameters.values()
        return [(each.name, each.default) for each in parameters if each.kind is not each.KEYWORD_ONLY]

    shared = {name for name in dir(KeyedVectors) if name[0] != "_" and hasattr(staticlookup.Vectors, name)}
    assert len(shared) > 25
    for name in shared - {"save_word2vec_format", "evaluate_word_analogies"}:
        assert arguments(staticlookup.Vectors, name) == arguments(KeyedVectors, name), name


@given(st.lists(st.tuples(st.integers(0, 1700), st.floats(0.1, 3)), min_size=1, max_size=4), st.integers(1, 30))
def test_any_weighted_query(ours, theirs, terms, topn):
    found, expected = (kv.most_similar(terms, topn=topn) for kv in (ours, theirs))
    assert_same([score for _, score in found], [score for _, score in expected])
    cosines = theirs.most_similar(terms, topn=None)
    assert_same([score for _, score in found], [cosines[theirs.get_index(key)] for key, _ in found])


def test_neighbours_print_as_in_gensim(ours):
    first = ours.most_similar("fire")[0]
    assert str([first]) == f"[({first.key!r}, {first.score})]"


def test_cosmul_honours_restrict_vocab(ours):
    assert {key for key, _ in ours.most_similar_cosmul("fire", restrict_vocab=4)} == set(ours.index_to_key[:4])


def test_an_indexer_answers_in_our_place(ours, theirs):
    class FirstRows:
        def most_similar(self, vector, num_neighbors):
            return theirs.similar_by_vector(vector, num_neighbors, restrict_vocab=5)

    assert_same(ours.most_similar("fire", indexer=FirstRows()), theirs.most_similar("fire", indexer=FirstRows()))


def test_movers_distance_is_the_best_assignment_between_equal_bags(ours):
    first, second = ["police", "fire", "fire", "the"], ["government", "said", "man", "fire"]
    costs = cdist(*([ours.get_vector(word, norm=True) for word in bag] for bag in (first, second)))
    assert ours.wmdistance([*first, "zzz"], second) == pytest.approx(costs[linear_sum_assignment(costs)].mean())
    assert ours.wmdistance(["fire"], ["man"], norm=False) == pytest.approx(np.linalg.norm(ours["fire"] - ours["man"]))
    assert ours.wmdistance(["zzz"], second) == np.inf


@pytest.mark.parametrize("binary", [False, True])
def test_gensim_reads_what_is_saved(ours, tmp_path, binary):
    ours.wv.save_word2vec_format(tmp_path / "out", binary=binary)
    again = KeyedVectors.load_word2vec_format(tmp_path / "out", binary=binary)
    assert_same((again.index_to_key, again.vectors), (ours.index_to_key, ours.vectors))


def test_count_is_the_corpus_frequency_or_unknown(table, ours):
    assert table.get_vecattr("bank", "count") == 700
    assert ours.get_vecattr("fire", "count") is None


def test_gensims_term_similarity_matrix_can_be_made_from_a_table(gensim, words_table):
    from gensim.similarities import SparseTermSimilarityMatrix, WordEmbeddingSimilarityIndex

    rows = {f"w{i}": row for i, row in enumerate(np.random.default_rng(0).normal(size=(40, 8)))}
    theirs = gensim.models.KeyedVectors(8)
    theirs.add_vectors(list(rows), list(rows.values()))
    dictionary = gensim.corpora.Dictionary([list(rows)])
    ours, expected = (
        SparseTermSimilarityMatrix(WordEmbeddingSimilarityIndex(each), dictionary, nonzero_limit=limit).matrix.toarray()
        for each, limit in ((words_table(rows), 300), (theirs, 100))
    )
    np.testing.assert_allclose(ours, expected, atol=1e-5)
