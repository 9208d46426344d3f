import json
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform

import staticlookup
from staticlookup import InputError
from staticlookup.analysis import rsa


@pytest.fixture
def run(animals):
    def analyse(matrices, stimuli=tuple(animals), **options):
        return rsa(matrices, stimuli, **{"table": animals, "permutations": 0, **options})

    return analyse


@pytest.mark.parametrize(("method", "theirs"), [("spearman", "spearman"), ("pearson", "corr")])
def test_scores_and_noise_ceiling_are_rsatoolboxs(run, animals, people, method, theirs):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from rsatoolbox.inference import boot_noise_ceiling
        from rsatoolbox.rdm import RDMs, compare

    rated = people.round()  # with many ties
    model = RDMs(pdist(animals.vectors, "cosine")[None])
    result = run(rated, method=method)
    np.testing.assert_allclose(result.scores, compare(model, RDMs(rated), theirs)[0], atol=1e-6)
    assert result.score == pytest.approx(np.mean(result.scores))
    assert result.noise_ceiling == pytest.approx(boot_noise_ceiling(RDMs(rated), theirs))
    assert 0 < result.low < result.score < result.high < 1


def test_similarities_and_distances_agree(run, people):
    distances, similarities = run(people[0]), run(10 - people[0])
    assert (distances.settings["kind"], similarities.settings["kind"]) == ("distance", "similarity")
    assert distances.score == pytest.approx(similarities.score)
    assert run(people[0], kind="similarity").score == pytest.approx(-distances.score)
    assert "a measure of distance" in distances.notes[0]


def test_a_control_gives_the_partial_correlation(run, animals, people):
    x, y, z = pdist(animals.vectors, "cosine"), squareform(people[0]), squareform(people[1])
    precision = np.linalg.inv(stats.spearmanr(np.c_[x, y, z]).statistic)
    partial = -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])
    assert run(people[0], controls=[people[1]]).score == pytest.approx(partial)
    assert run(people[0], controls=[z, -z]).score == pytest.approx(partial)


def test_missing_stimuli_and_empty_pairs_are_left_out_and_said(run, animals, people):
    matrix = people[0].copy()
    matrix[1, 2] = matrix[2, 1] = np.nan
    result = run(matrix, ["zzqx", *list(animals)[1:]])
    x, y = pdist(animals.vectors[1:], "cosine"), squareform(people[0][1:, 1:])
    assert result.score == pytest.approx(stats.spearmanr(x[1:], y[1:]).statistic)
    assert (result.objects, result.pairs) == (15, 104)
    assert {"1 missing, and left out: zzqx", "1 of 105 values are empty, and left out"} <= set(result.notes)


def test_two_tables_are_compared_on_the_stimuli_that_both_have(run, animals, people, words_table):
    noise = words_table(dict(zip(list(animals)[1:], np.random.default_rng(2).normal(size=(15, 6)), strict=True)))
    result, alone = run(people, other=noise), run(people, table=noise)
    assert (result.objects, result.comparison.digest) == (15, noise.digest)
    assert result.comparison.score == pytest.approx(alone.score)
    assert result.comparison.difference == pytest.approx(result.score - alone.score)
    assert result.comparison.difference_low > 0
    assert result.comparison.p < 0.01
    assert run(people, other=animals).comparison.p == 1


def test_a_data_frame_names_its_own_stimuli(run, animals, people):
    frame = pd.DataFrame(people[0], list(animals), list(animals))
    assert run(frame.iloc[::-1], None).score == run(people[0].tolist()).score


def test_senses_are_told_apart(table):
    stimuli = ["bank (bank.n.01)", "river", ("bank", "bank%1:14:00::"), "money", "cat.n.01", "cats"]
    same_topic = np.kron(np.eye(3), np.ones((2, 2)))
    named, blended = (rsa(same_topic, stimuli, table=table, method="pearson", level=each) for each in (None, "word"))
    assert named.score > 0.99 > 0.9 > blended.score


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: {"matrices": squareform(m)}, "no diagonal that tells similarities from distances"),
        (lambda m: {"matrices": m[:15, :15]}, "is 15 by 15, but 16 stimuli need"),
        (lambda m: {"matrices": m, "stimuli": None}, "does not name its stimuli"),
        (lambda m: {"matrices": 1 - np.eye(16)}, "do not vary"),
        (lambda m: {"matrices": [m, np.full_like(m, np.nan)], "kind": "distance"}, "matrix 2 has no correlation"),
        (lambda m: {"matrices": m, "controls": m}, "once the controls are partialled out"),
        (lambda m: {"matrices": [m, -m]}, "matrix 2 seems to hold similarities"),
        (lambda m: {"matrices": np.where(m > 5, np.inf, m)}, "infinite"),
        (lambda m: {"matrices": m[:3, :3], "stimuli": ["ant", "bee", "cat"]}, "RSA needs 4"),
        (lambda m: {"matrices": m, "stimuli": ["ant"] * 5001}, "the limit is 5,000"),
        (lambda m: {"matrices": m, "method": "tau"}, "method should be"),
        (lambda m: {"matrices": m, "permutations": -1}, "permutations should be"),
        (lambda m: {"matrices": {"a": 1}}, "a file or an array of numbers"),
        (lambda m: {"matrices": []}, "no matrix"),
    ],
)
def test_what_cannot_be_analysed_is_refused(run, people, change, message):
    with pytest.raises(InputError, match=message):
        run(**change(people[0]))


def test_the_command_prints_the_score_with_its_record(cli, run, animals, people, in_folder):
    pd.DataFrame(people[0], list(animals), list(animals)).to_csv("m.csv")
    command = ("rsa", "m.csv", "--table", animals._stored.folder, "--permutations", 99)
    printed = json.loads(cli(*command, "--json", "--figure", "f.svg", "--out", "pairs.csv").out)
    assert printed["score"] == pytest.approx(run(people[0]).score)
    assert (printed["p"], printed["version"], printed["digest"]) == (0.01, staticlookup.__version__, animals.digest)
    assert printed["settings"]["matrices"] == [{"name": "m.csv"}]
    assert animals.digest in (in_folder / "f.svg").read_text()
    pairs = pd.read_csv("pairs.csv")
    assert stats.spearmanr(pairs.distance, pairs.cosine).statistic == pytest.approx(-printed["score"])
    assert f"{printed['score']:.3f}, 95% interval" in cli(*command).out
    assert "it is an input" in cli(*command, "--out", "m.csv").error
    assert "a figure's name ends in" in cli(*command, "--figure", "f.jpg").error


OBJECTS = ["cat", "dog", "horse", "cow", "car", "bus", "truck", "apple", "pear", "plum", "ice cream", "hammer"]


@pytest.mark.parametrize("count", [5, 12])
def test_similarities_with_a_zero_diagonal_need_their_kind(english, count):
    words = OBJECTS[:count]
    zeroed = english.similarity_matrix(words) * (1 - np.eye(count))
    with pytest.raises(InputError, match="give --kind"):
        rsa(zeroed, words, table=english)
    assert rsa(zeroed, words, table=english, kind="similarity").score == pytest.approx(1)
    assert rsa(zeroed, words, table=english, kind="distance").score == pytest.approx(-1)
    assert rsa((1 - zeroed) * (1 - np.eye(count)), words, table=english).score == pytest.approx(1)


def test_values_that_the_table_does_not_explain_still_show_their_kind(animals):
    distances = np.abs(np.subtract.outer(*[np.random.default_rng(0).random(16)] * 2))
    assert rsa(distances, list(animals), table=animals).settings["kind"] == "distance"
    with pytest.raises(InputError, match="give --kind"):
        rsa((1 - distances) * (1 - np.eye(16)), list(animals), table=animals)


@pytest.mark.parametrize("form", ["{}.png", "images/{}.JPG", "C:\\my study\\{}_01b.jpeg", "07_{}.bmp", "{}2.tiff"])
def test_a_picture_is_its_bare_word(english, form):
    files = [form.format(word.replace(" ", "_")) for word in OBJECTS]
    cosines = english.similarity_matrix(OBJECTS)
    labelled = pd.DataFrame(cosines, files, files)
    for matrix, stimuli in ((labelled, None), (labelled, OBJECTS[::-1]), (cosines, files)):
        result = rsa(matrix, stimuli, table=english, permutations=0)
        assert (result.score, result.objects) == (pytest.approx(1), 12)
        assert result.notes[0].startswith("12 named as pictures")


def test_a_stimulus_that_is_typed_in_two_ways_is_one(english, tmp_path):
    pairs = "a,b,rating\ncafé,tea,9\ncafe\u0301,dog,2\nCafé,cat,1\ntea,dog,3\ntea,cat.,2\ndog,cat,8\n"
    (tmp_path / "p.csv").write_text(pairs, encoding="utf-8")
    assert rsa(tmp_path / "p.csv", kind="similarity", table=english).objects == 4
