import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import normalize

from staticlookup import InputError
from staticlookup.analysis import File, predict

pytestmark = pytest.mark.usefixtures("in_folder")


@pytest.fixture(scope="module")
def lexicon(words_table):
    words = [first + second for first in ("ba", "de", "fi", "go", "hu") for second in "bcdfghjklmnpqrstvwxz"]
    return words_table(dict(zip(words, np.random.default_rng(0).normal(size=(100, 8)), strict=True)))


@pytest.fixture(scope="module")
def truth(lexicon):
    """`size` follows from the vectors, and `luck` does not."""
    size = 3 + 2 * normalize(lexicon.vectors)[:, 0].astype(float)
    return pd.DataFrame({"size": size, "luck": np.random.default_rng(1).normal(size=100)}, list(lexicon))


def test_every_word_gets_a_prediction_and_each_norm_a_held_out_score(lexicon, truth):
    result = predict(truth[:80], table=lexicon)
    assert list(result.labels) == list(lexicon)
    np.testing.assert_allclose(result.values[80:, 0], truth["size"][80:], atol=0.02)
    size, luck = result.norms
    assert (size.name, size.rated, size.score > 0.99) == ("size", 80, True)
    assert luck.low < 0 < luck.high


def test_a_word_rated_twice_is_not_its_own_test(words_table):
    rows = np.random.default_rng(0).normal(size=(60, 100))
    table = words_table({f"word{i}": row for i, row in enumerate(rows)})
    luck = np.random.default_rng(1).normal(size=60)
    twice = {spelling: value for i, value in enumerate(luck) for spelling in (f"word{i}", f"WORD{i}")}
    assert predict(twice, [], table=table).score < 0.35


@pytest.mark.parametrize(
    "save",
    [
        lambda f: f.to_csv("n.csv"),
        lambda f: f.to_csv("n.csv", header=False),
        lambda f: f.reset_index(names="Word").assign(remark="checked").to_csv("n.csv"),
        lambda f: f.reset_index().set_axis([0, 1, 2], axis=1).to_csv("n.csv"),
        lambda f: f.to_csv("n.csv", sep=";", decimal=",", na_rep="NA", quoting=csv.QUOTE_NONNUMERIC),
        lambda f: f.to_csv("n.txt", sep=" ", index_label=False, na_rep="NA"),
        lambda f: f.to_csv("n.csv", index_label="item", na_rep=" ", encoding="utf-8-sig"),
        lambda f: f.to_excel("n.xlsx", index_label="Stimulus", startrow=1),
        lambda f: pd.concat([f, f.mean().round(2).to_frame("Mean").T]).to_csv("n.csv"),
        lambda f: f.to_parquet("n.parquet"),
    ],
)
def test_files_of_norms_with_gaps(lexicon, truth, save):
    gappy = truth.assign(luck=truth["luck"].where(np.arange(100) % 4 != 1))
    save(gappy)
    result = predict(next(Path().glob("n.*")), ["bab"], table=lexicon)
    assert [each.rated for each in result.norms] == [100, 75]
    np.testing.assert_allclose(result.values, predict(gappy, ["bab"], table=lexicon).values, rtol=1e-5)
    assert len(result.stimuli) == 101


def test_one_norm_as_pandas_saves_a_series(lexicon, truth):
    truth["size"].to_csv("n.csv")
    assert [(each.name, each.rated) for each in predict("n.csv", [], table=lexicon).norms] == [("size", 100)]


def test_a_column_can_be_chosen_and_the_choice_is_said(lexicon, truth):
    truth.to_csv("n.csv", index_label="word")
    result = predict(File("n.csv", value_columns=["luck"]), [], table=lexicon)
    assert [each.name for each in result.norms] == ["luck"]
    assert any("the norms from column 3 ('luck')" in note for note in result.notes)


@pytest.mark.parametrize("header", ["", "Concept\tFeature\n"])
def test_a_list_of_features(lexicon, truth, header):
    lines = [f"{word}\t{'is_big' if size > 3 else 'is_small'}\n" for word, size in truth["size"].items()]
    Path("n.tsv").write_text(header + "".join(lines) + "bab\tis_rare\n")
    result = predict("n.tsv", [], table=lexicon)
    scores = {each.name: each.score for each in result.norms}
    assert min(scores["is_big"], scores["is_small"]) > 0.7
    assert np.isnan(scores["is_rare"])
    assert result.notes[-1].endswith("off the commonest value: is_rare")


def test_one_norm_of_four_words_is_predicted_but_not_scored(cli, table, folder):
    Path("n.csv").write_text("cat,4.9\ndog,4.8\nthe,1.2\non,1.4\n")
    printed = json.loads(cli("predict", "n.csv", "all.csv", "--table", folder, "--json").out)
    assert printed["score"] is None
    assert "not tested" in printed["notes"][-1]
    predicted = pd.read_csv("all.csv", index_col=0).iloc[:, 0]
    assert len(predicted) == len(table)
    assert predicted["cats"] > 4 > 2 > predicted["not"]


def test_the_command_shows_the_held_out_correlation(cli, lexicon, truth):
    truth.to_csv("n.csv")
    assert "size  100    0.99" in cli("predict", "n.csv", "--table", lexicon._stored.folder).out


def test_norms_of_synsets_are_predicted_for_synsets(table):
    result = predict({"cat.n.01": 5, "bank.n.01": 4, "bargain.n.01": 1}, table=table)
    assert list(result.labels) == list(table.synsets)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word,size\nbab,1\nbac,big\nbad,3\nbaf,4", "line 3: expected a number in column 2, found 'big'"),
        ("bab\nbac\nbad", "needs a word and a number"),
        ("bab,1\nbac,1\nbad,1", "no norm has values that differ"),
        ("bab,1\nbac,2\nzzqx,3", "2 of 3 stimuli have a vector"),
        ("bab,1\nbac,2\nbad,1e300", "rescale"),
    ],
)
def test_faults_are_named(lexicon, content, message):
    Path("n.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        predict("n.csv", table=lexicon)


def test_a_words_rows_are_averaged(english, tmp_path):
    words = [word for word in english.index_to_key[2000:2200] if word.islower()][:60]
    ratings = pd.Series(np.random.default_rng(0).normal(size=600), words * 10, name="rating")
    frame = ratings.rename_axis("word").reset_index().assign(participant=np.arange(600) // 60)
    frame.to_csv(tmp_path / "long.csv", index=False)
    expected = predict(ratings.groupby(level=0, sort=False).mean(), words, table=english)
    for source in (ratings, tmp_path / "long.csv"):
        result = predict(source, words, table=english)
        [norm] = result.norms
        assert (norm.rated, norm.low) == (60, pytest.approx(expected.norms[0].low))
        np.testing.assert_allclose(result.values, expected.values, atol=1e-5)


def test_the_interval_seldom_excludes_zero_for_random_values(english):
    words = [word for word in english.index_to_key[2000:2200] if word.islower()][:60]
    norms = predict(pd.DataFrame(np.random.default_rng(0).normal(size=(60, 400)), words), (), table=english).norms
    assert np.mean([not each.low < 0 < each.high for each in norms]) < 0.08


def test_a_mistyped_first_value_is_no_header(animals, tmp_path):
    (tmp_path / "n.csv").write_text("word,size\nant,about 1\nbee,2\ncat,3\ndog,5\neel,4\n")
    with pytest.raises(InputError, match="line 2: expected a number in column 2, found 'about 1'"):
        predict(tmp_path / "n.csv", table=animals)


def test_rows_that_hold_only_their_number_are_passed_over(animals, tmp_path):
    (tmp_path / "n.csv").write_text("no,word,size\n1,ant,1.5\n2,bee,2\n3,cat,7\n4,dog,5\n5,,\n")
    assert predict(tmp_path / "n.csv", tmp_path / "n.csv", table=animals).labels.tolist() == [
        "ant",
        "bee",
        "cat",
        "dog",
    ]


@pytest.mark.parametrize(
    ("rows", "message"), [("cat,7,5\ndog,2\n", "line 2: expected 2 cells, found 3"), ("cat,1\ndog,2,25\n", "line 3")]
)
def test_a_decimal_comma_that_splits_a_value_is_refused(tmp_path, rows, message):
    (tmp_path / "norms.csv").write_text("word,size\n" + rows)
    with pytest.raises(InputError, match=message):
        predict(tmp_path / "norms.csv")
