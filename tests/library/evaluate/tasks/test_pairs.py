from pathlib import Path

import numpy as np
import pytest

from staticlookup import InputError, TableError
from staticlookup.evaluate import evaluate


@pytest.mark.parametrize(("unknown", "scored", "score"), [("skip", 3, 1), ("zero", 4, 0.8)])
def test_coverage_is_the_same_under_either_policy(small_table, pair_file, unknown, scored, score):
    [result] = evaluate(small_table, pair_file, unknown=unknown).results
    assert (result.covered, result.total, result.scored, result.unknown) == (3, 4, scored, unknown)
    assert result.score == pytest.approx(score)


def test_lookup_fills_in_without_counting_as_coverage(small_table, pair_file):
    pair_file.write_text("cat,dog,9\ndog,car,5\ncat,bus,1\ncat,dog car,3\n")
    [result] = evaluate(small_table, pair_file, unknown="lookup").results
    assert (result.covered, result.scored, result.score) == (3, 4, pytest.approx(1))


@pytest.mark.parametrize(("match", "covered"), [("exact", 1), ("lower", 4), ("gensim", 4)])
def test_the_rules_for_matching(make_table, pair_file, match, covered):
    table = make_table({"cat": [1, 0], "Bush": [1, 1], "éclair": [1, 2], "ice_cream": [1, 3]})
    pair_file.write_text("cat,Bush,1\nCat,cat,2\ncat,Éclair,3\ncat,ice cream,4\ncat,bush,5\n", encoding="utf-8")
    assert evaluate(table, pair_file, match=match).results[0].covered == covered


@pytest.mark.parametrize("name", ["simlex999.txt", "wordsim353.tsv"])
@pytest.mark.parametrize("match", ["exact", "gensim"])
@pytest.mark.parametrize("unknown", ["skip", "zero"])
def test_the_figures_are_gensims(gensim, make_table, name, match, unknown):
    path = Path(gensim.test.utils.datapath(name))
    random = np.random.default_rng(0)
    words = [word for line in path.read_text().splitlines() if line[0] != "#" for word in line.split()[:2]]
    spellings = {form for word in words for form in (word, word.swapcase())}
    keys = [str(key) for key in random.permutation(sorted(spellings)) if random.random() < 0.8]
    theirs = gensim.models.KeyedVectors(8)
    theirs.add_vectors(keys, random.normal(size=(len(keys), 8)))
    pearson, spearman, missing = theirs.evaluate_word_pairs(
        path, case_insensitive=match == "gensim", dummy4unknown=unknown == "zero"
    )
    [ours] = evaluate(make_table({key: theirs[key] for key in keys}), path, match=match, unknown=unknown).results
    assert (ours.score, ours.beside["Pearson"]) == pytest.approx((spearman[0], pearson[0]), abs=1e-5)
    assert 100 * (1 - ours.covered / ours.total) == pytest.approx(missing)


def test_no_coverage_gives_no_score(make_table, pair_file):
    [result] = evaluate(make_table({"other": [1, 0]}), pair_file).results
    assert (result.score, result.low, result.covered) == (None, None, 0)
    assert "no score" in result.notes[0]


def test_tables_are_compared_on_the_pairs_that_both_cover(make_table, tmp_path):
    angles = np.linspace(0.1, 3, 40)
    good = {"base": [1, 0]} | {f"w{i}": [np.cos(angle), np.sin(angle)] for i, angle in enumerate(angles)}
    reversed_half = {"base": [-1, 0]} | {f"w{i}": good[f"w{i}"] for i in range(20)}
    (tmp_path / "pairs.csv").write_text("".join(f"base,w{i},{-i}\n" for i in range(40)))
    first, second = evaluate(
        {"good": make_table(good), "bad": make_table(reversed_half)}, tmp_path / "pairs.csv"
    ).results
    assert first.comparison is None
    assert (second.table, second.comparison.against, second.comparison.shared) == ("bad", "good", 20)
    assert second.comparison.difference == pytest.approx(-2)
    assert second.comparison.p < 0.01


def test_results_carry_the_split_and_what_went_into_the_table(make_table, data_folder):
    step = {
        "name": "attract-repel",
        "settings": {"without": ["simlex", {"name": "mine.csv"}]},
        "knowledge": ["wordnet-relations"],
    }
    fit = {"name": "ridge", "settings": {"without": "none"}, "knowledge": ["human-judgements"]}
    table = make_table(
        {"old": [1, 0], "new": [1, 1], "smart": [0, 1], "intelligent": [1, 9]},
        {"knowledge": ["wordnet-glosses"], "steps": [step, fit]},
    )
    test, dev = evaluate(table, ["SimLex-999", "rg65"]).results
    assert (test.task, test.split, dev.split) == ("simlex", "test", "dev")
    assert test.knowledge == ("wordnet-glosses", "wordnet-relations", "human-judgements")
    assert "may include rated pairs; it left out simlex, mine.csv" in test.notes[0]
    assert ["fitted to human judgements" in note for note in test.notes] == [False, True]
    assert evaluate(make_table({"old": [1, 0]}), "rg65").results[0].knowledge is None


def test_a_malformed_record_of_knowledge_is_named(make_table, pair_file):
    with pytest.raises(TableError, match="'knowledge' or 'steps'"):
        evaluate(make_table({"cat": [1, 0]}, {"steps": ["abtt"]}), pair_file)


def test_a_word_with_itself_always_ties(make_table, pair_file):
    rows = np.random.default_rng(0).normal(size=(20, 50))
    pair_file.write_text("".join(f"w{i},w{i},{i}\n" for i in range(20)))
    assert evaluate(make_table({f"w{i}": row for i, row in enumerate(rows)}), pair_file).results[0].score is None


def test_the_public_sets_are_read_whole(small_table, data_folder):
    sizes = [result.total for result in evaluate(small_table, ["pairs", "disjoint"]).results]
    assert sizes == [999, 353, 203, 252, 3000, 3500, 2034, 65, 666, 222, 111, 2951, 3330, 2033, 35]


def test_the_dev_group_holds_no_test_data(command):
    rows = [line.split() for line in command("--list", "dev").stdout.partition("\n\n")[0].splitlines()[1:]]
    assert {row[2] for row in rows} == {"dev"}
    assert "pairs" not in {row[1] for row in rows}


@pytest.mark.parametrize(
    ("options", "message"),
    [({"unknown": "drop"}, "skip, zero, lookup"), ({"level": "words"}, "word, sense"), ({"spectrum": np.nan}, "power")],
)
def test_bad_options_are_refused(small_table, pair_file, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(small_table, pair_file, **options)


def test_no_word_is_corrected_before_it_is_scored(make_table, tmp_path):
    table = make_table(
        {"elephant": np.eye(64)[0], "mouse": np.eye(64)[:2].sum(axis=0), "car": np.eye(64)[1:4].sum(axis=0)}
    )
    pairs = tmp_path / "pairs.tsv"
    pairs.write_text("elephant\tmouse\t9\nmouse\tcar\t5\nelephant\telephnat\t1\n")
    [result] = evaluate(table, pairs, unknown="lookup").results
    assert (result.scored, result.score) == (3, pytest.approx(1))
