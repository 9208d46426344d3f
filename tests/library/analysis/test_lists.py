import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from staticlookup import InputError
from staticlookup.analysis import File, divergent_association, fluency

pytestmark = pytest.mark.usefixtures("in_folder")

LISTS = {"p1": ["cat", "dog", "ice cream", "river", "money"], "p2": ["swim", "mouse", "cream", "cat"]}
LONG = pd.DataFrame([(name, word) for name, words in LISTS.items() for word in words], columns=["subject", "response"])
WIDE = pd.DataFrame({name: pd.Series(words) for name, words in LISTS.items()}).T


def test_a_drop_in_similarity_starts_a_cluster(table):
    result = fluency(["cat", "cats", "river", "zzqx", "swim", "color", "colour", "Cat"], table=table)
    assert [step.cluster for step in result.steps] == [1, 1, 2, None, 2, 3, 3, 3]
    assert result.steps[4].cosine == pytest.approx(table.similarity("river", "swim"), abs=1e-5)
    [score] = result.lists
    assert (score.responses, score.found, score.repeats, score.switches, score.clusters) == (8, 7, 1, 2, 3)
    assert score.mean_cluster_size == pytest.approx(7 / 3)
    assert score.mean_step == pytest.approx(np.nanmean([step.cosine for step in result.steps]), abs=1e-5)
    assert result.notes[0] == "1 missing, and stepped over: zzqx"


def test_a_threshold_judges_every_step(table):
    steps = fluency([["cat", "river", "swim", "money"]], table=table, threshold=0.4).steps
    assert [step.switch for step in steps] == [False, True, False, True]


def test_lists_too_short_for_a_step(table):
    lists = fluency({"a": [], "b": ["zzqx"], "c": ["cat"]}, table=table).to_dict()["lists"]
    assert [(each["clusters"], each["mean_step"]) for each in lists] == [(0, None), (0, None), (1, None)]


@pytest.mark.parametrize(
    "save",
    [
        lambda: LONG.to_csv("l.csv"),
        lambda: LONG.to_csv("l.csv", index=False, header=False),
        lambda: LONG.set_axis([0, 1], axis=1).to_csv("l.csv"),
        lambda: LONG.assign(rt=range(9), group="patients").to_csv("l.csv", index=False, sep=";"),
        lambda: LONG.set_axis(["Who", "Animal"], axis=1).assign(rt=range(9)).to_csv("l.csv", index=False),
        lambda: LONG.to_excel("l.xlsx", startrow=2),
        lambda: LONG.to_parquet("l.parquet"),
        lambda: WIDE.to_csv("l.csv"),
        lambda: WIDE.to_csv("l.csv", header=False),
        lambda: WIDE.add_prefix("word.").assign(sex="f").to_csv("l.tsv", sep="\t", index_label="id", na_rep="NA"),
        lambda: WIDE.add_prefix("Q1_").to_csv("l.csv", index_label="Participant"),
        lambda: pd.Series(LISTS, name="responses").str.join(", ").to_csv("l.csv", index_label="id"),
    ],
)
def test_a_response_to_a_row_or_a_list_to_a_row(table, save):
    save()
    assert fluency(next(Path().glob("l.*")), table=table).lists == fluency(LISTS, table=table).lists


def test_a_plain_list_and_lists_with_no_names(table):
    Path("l.txt").write_text("cat\ndog\nriver\n")
    assert [step.response for step in fluency("l.txt", table=table).steps] == ["cat", "dog", "river"]
    WIDE.to_csv("l.csv", header=False, index=False)
    assert fluency("l.csv", table=table).lists == fluency(list(LISTS.values()), table=table).lists


def test_a_participants_lists_stay_apart(table):
    LONG.assign(subject="p", listnum=[0] * 5 + [1] * 4, day=1).to_csv("l.csv", index=False)
    assert [each.name for each in fluency("l.csv", table=table).lists] == ["p/0", "p/1"]
    assert [each.responses for each in fluency(File("l.csv", id_columns=["day"]), table=table).lists] == [9]
    WIDE.set_axis(["p1", "p1"]).to_csv("l.csv")
    with pytest.raises(InputError, match="line 3: a second list is named 'p1'"):
        fluency("l.csv", table=table)


def test_doubtful_files_are_not_read_in_silence(table):
    LONG.assign(category=list("aabbaaaaa")).to_csv("l.csv", index=False)
    assert any("line 6 goes on with the earlier list 'p1/a'" in note for note in fluency("l.csv", table=table).notes)
    LONG.assign(response=np.arange(9) / 2).to_csv("l.csv", index=False)
    with pytest.raises(InputError, match="has no column of words"):
        fluency("l.csv", table=table)


def test_divergent_association_takes_the_first_known_and_distinct_words(animals):
    words = list(animals)
    result = divergent_association({"a": ["ant", "zzqx", "Ant", *words[1:10]], "b": words[:6]}, table=animals)
    assert result.lists[0].words == words[:7]
    assert result.lists[0].score == pytest.approx(100 * pdist(animals[words[:7]], "cosine").mean(), abs=1e-3)
    assert np.isnan(result.lists[1].score)
    assert result.notes[-1] == "1 with under 7 usable words, and so no score: b"


def test_the_commands(cli, table, folder):
    LONG.replace("p1", "=1+1").to_csv("l.csv", index=False)
    assert cli("fluency", "l.csv", "scores.csv", "--steps", "steps.csv", "--table", folder).error is None
    assert list(pd.read_csv("scores.csv").name) == ["'=1+1", "p2"]
    assert list(pd.read_csv("steps.csv").response) == list(LONG.response)
    printed = json.loads(cli("dat", "l.csv", "--count", 4, "--table", folder, "--json").out)
    assert [each["score"] for each in printed["lists"]] == [
        each.score for each in divergent_association(LISTS, table=table, count=4).lists
    ]
    assert "rows of text go in" in cli("dat", "l.csv", "scores.npy", "--table", folder).error


def test_real_lists(data_folder):
    """People give related animals one after another, so their steps are shorter than those of shuffled lists."""
    frame = pd.read_csv(data_folder / "fluency/snafu_sample.csv").query("category == 'animals'")[:1500]
    frame.to_csv("given.csv", index=False)
    frame.sample(frac=1, random_state=0).to_csv("shuffled.csv", index=False)
    given, shuffled = (fluency(name).lists for name in ("given.csv", "shuffled.csv"))
    assert len(given) == frame.groupby(["id", "listnum"]).ngroups
    assert np.mean([each.mean_step for each in given]) > np.mean([each.mean_step for each in shuffled]) + 0.04
