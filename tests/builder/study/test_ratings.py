import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat
from scipy.stats import spearmanr
from sklearn.preprocessing import normalize

from staticlookup import InputError
from staticlookup_builder.runtime.ragged import Ragged
from staticlookup_builder.runtime.work import WorkFolder
from staticlookup_builder.study.ratings import RatedObjects, RatedPairs, open_ratings
from staticlookup_builder.study.run import run_study

VECTORS = np.random.default_rng(0).normal(size=(9, 4)).astype(np.float32)


@given(st.lists(st.lists(st.integers(0, 8), min_size=1, max_size=4), min_size=2, max_size=5), st.data())
def test_a_pair_takes_its_two_closest_rows(rows, data):
    item = st.integers(0, len(rows) - 1)
    first, second = np.array(data.draw(st.lists(st.tuples(item, item), min_size=1, max_size=6))).T
    rated = RatedPairs("", [], [], first, second, np.zeros(len(first)))
    expected = [
        (normalize(VECTORS[rows[a]]) @ normalize(VECTORS[rows[b]]).T).max() for a, b in zip(first, second, strict=True)
    ]
    assert rated.cosines(VECTORS, Ragged.of(rows), np.arange(len(first))) == pytest.approx(expected, abs=1e-5)


def test_a_subset_is_seeded_and_keeps_ratings_with_their_words(files):
    def drawn(most, seed):
        [rated] = open_ratings([str(files / "pairs.csv")], most, seed)
        pairs = rated.pairs(np.arange(rated.total))
        return set(zip(pairs.first, pairs.second, pairs.ratings, strict=True))

    assert len(drawn(5, 0)) == 5
    assert drawn(5, 0) < drawn(9, 0) < drawn(None, 0) == drawn(1000, 1)
    assert drawn(5, 0) != drawn(5, 1)


def test_the_48_objects_keep_their_own_matrix(data_folder):
    [whole], [rated] = open_ratings(["things-48"]), open_ratings(["things-48"], 10)
    measured = 1 - loadmat(data_folder / "things" / "RDM48_triplet.mat")["RDM48_triplet"]
    places = list(map(whole.ids.index, rated.ids))
    np.testing.assert_allclose(rated.similarity, measured[np.ix_(places, places)], atol=1e-6)


def test_a_task_that_needs_a_table_is_refused():
    with pytest.raises(InputError, match=r"cannot score google.*staticlookup eval"):
        open_ratings(["google"])


def test_missing_data_is_skipped_aloud(files, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("STATICLOOKUP_DATA", str(tmp_path))
    assert len(open_ratings(["simlex", str(files / "pairs.csv")])) == 1
    assert "Skipped simlex" in capsys.readouterr().err
    with pytest.raises(InputError, match="none of simlex can be studied"):
        open_ratings(["simlex"])


def test_objects_that_share_a_word_differ_only_by_sense(make_setup, findings, tmp_path):
    words = ["mouse", "mouse", "cat", "dog", "river", "aardvark", "car", "zebra", "money"]
    keys = ["mouse%1:05:00::", "mouse%1:06:00::", "cat%1:05:00::", "dog%1:05:00::", "river%1:17:00::"]
    keys += ["aardvark%1:05:00::", "car%1:06:00::", "zebra%1:05:00::", ""]
    synsets = [findings.setup.inputs.wordnet.senses[key].synset if key else "" for key in keys]
    human = VECTORS @ VECTORS.T
    rated = RatedObjects("things-rsa", [], words, list("abcdefghi"), keys, synsets, human)
    found = run_study(make_setup(ratings=[rated], levels="word,concept", contexts=2), WorkFolder(tmp_path))

    [scored], design = found.scored, found.observed.design
    assert scored.cases.tolist() == [0, 1, 2, 3, 4, 5, 6, 8]
    vectors = normalize(found.observed.sums(0)[[design.words.index(words[i]) for i in scored.cases]])
    upper = np.triu_indices(8, 1)
    expected = spearmanr((vectors @ vectors.T)[upper], human[np.ix_(scored.cases, scored.cases)][upper]).statistic
    assert scored.comparisons["layer"][0].scores[0].score == pytest.approx(expected, abs=0.02)
    assert [(curve.variant, curve.cases) for curve in scored.comparisons["level"]] == [("word", 7), ("concept", 7)]
    # Of all the synsets of these words, only the objects' own are read.
    assert len(design.pools) == 8 < len(design.plan.build_keys.synsets)
