"""A study's other columns come through to every output."""

import csv
import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

import staticlookup
from staticlookup import InputError
from staticlookup.analysis import divergent_association, figure, fluency, predict, project, rsa, vectors

pytestmark = pytest.mark.usefixtures("in_folder")

STUDY = "item;word;Condition;RT\n007;dog;pet;-1,5\n7;cat;pet;NA\n8;zzqx;=1+1;3\n9;owl;wild;612\n10;fox;wild;2,25\n"
CARRIED = [["007", "pet", "-1.5"], ["7", "pet", ""], ["8", "'=1+1", "3"], ["9", "wild", "612"], ["10", "wild", "2.25"]]


def rows(path):
    return list(csv.reader(Path(path).read_text(encoding="utf-8").splitlines()))


@pytest.fixture
def study(in_folder):
    Path("s.csv").write_text(STUDY)
    return "s.csv"


def test_sheets_end_in_the_studys_columns(study, animals):
    norms = dict(zip(animals, range(16), strict=True))
    results = vectors(study, table=animals), project(study, "ant", "pig", table=animals)
    for number, result in enumerate([*results, predict(norms, study, table=animals)]):
        result.save(f"{number}.csv")
        assert [row[-3:] for row in rows(f"{number}.csv")] == [["item", "Condition", "RT"], *CARRIED]
        record = json.loads(Path(f"{number}.csv.json").read_bytes())
        assert record["stimuli"][-5]["columns"] == {"item": "007", "Condition": "pet", "RT": -1.5}


def test_other_formats_keep_texts_and_numbers_apart(study, animals):
    result = vectors(study, table=animals)
    result.save("v.mat")
    result.save("v.xlsx")
    saved = loadmat("v.mat", simplify_cells=True)["study_columns"]
    assert list(saved["item"]) == ["007", "7", "8", "9", "10"]
    np.testing.assert_array_equal(saved["RT"], [-1.5, np.nan, 3, 612, 2.25])
    frame = pd.read_excel("v.xlsx", dtype=object, engine="openpyxl")
    assert frame.iloc[[0, 2], -3:].to_numpy().tolist() == [["007", "pet", -1.5], ["8", "=1+1", 3]]


@pytest.mark.parametrize(
    ("heading", "cells", "expected"),
    [
        ("trial_id", ["1.1", "1.10"], ["1.1", "1.10"]),
        ("code", ["12345678901234567", "1"], ["12345678901234567", "1"]),
        ("count", ["1,250", "980"], ["1,250", "980"]),
        ("rating", ["1.250", "7,5"], ["1.250", "7,5"]),
        ("answer", ["none", "left"], ["none", "left"]),
        ("senses", ["3", "12"], [3, 12]),
    ],
)
def test_no_cell_is_changed_by_a_guess(animals, heading, cells, expected):
    Path("s.tsv").write_text(f"word\t{heading}\ndog\t{cells[0]}\ncat\t{cells[1]}\n")
    assert [each.columns for each in vectors("s.tsv", table=animals).stimuli] == [{heading: x} for x in expected]


def test_headings_that_clash_repeat_or_are_absent(animals):
    Path("s.csv").write_text(",word,score,note,note\n0,dog,5,a,b,a remark\n1,cat,6,c,d\n")
    project("s.csv", "ant", "pig", table=animals).save("p.csv")
    assert rows("p.csv")[0] == ["word", "score", "study_score", "note", "note_2"]
    Path("t.csv").write_text("target,condition\ndog,a\ncat,b\n")
    assert [each.columns for each in vectors("t.csv", table=animals).stimuli] == [{"condition": x} for x in "ab"]


def test_saved_vectors_are_read_back_without_the_studys_columns(cli, animals):
    Path("s.csv").write_text("word,group,rt\ndog,a,500\ncat,b,\nowl,b,700\n")
    for name in ("v.csv", "v.mat"):
        vectors("s.csv", table=animals).save(name)
        assert not cli("convert", name, f"{name}-table").error
        np.testing.assert_allclose(
            staticlookup.load(f"{name}-table").vectors, animals[["dog", "cat", "owl"]], rtol=1e-6
        )


def test_a_data_frame_brings_its_columns(animals):
    frame = pd.DataFrame({"word": ["dog", "cat"], "rt": [1.5, None]}, index=pd.Index(["a", "b"], name="code"))
    columns = [each.columns for each in vectors(frame, table=animals).stimuli]
    assert columns == [{"code": "a", "rt": 1.5}, {"code": "b", "rt": None}]


def test_a_matrix_stays_one_and_its_suggestions_keep_the_study(cli, folder):
    Path("s.csv").write_text("word,group\nbank,a\nmoney,b\ncat,b\nriver,a\n")
    assert not cli("matrix", "s.csv", "m.csv", "--suggest", "senses.csv", "--table", folder).error
    assert rows("m.csv")[0] == ["", "bank", "money", "cat", "river"]
    again = json.loads(cli("matrix", "senses.csv", "--json", "--table", folder).out)
    assert [each["columns"] for each in again["stimuli"]] == [{"group": x} for x in "abba"]
    assert not cli("matrix", "s.csv", "m.mat", "--table", folder).error
    assert rsa("m.mat", table=folder, permutations=0).score == pytest.approx(1)


def test_lists_keep_their_ids_apart(cli, animals):
    lines = [
        "id,listnum,group,item,rt",
        "a/b,c,old,dog,10",
        "a/b,c,Old.,cat,20",
        "a,b/c,young,owl,5",
        "a,b/c,young,hen,5",
    ]
    Path("f.csv").write_text("\n".join(lines))
    result = fluency("f.csv", table=animals)
    result.save("lists.csv")
    for _ in range(2):
        result.save_steps("steps.csv")
    assert [row[-3:] for row in rows("lists.csv")] == [
        ["id", "listnum", "group"],
        ["a/b", "c", "old"],
        ["a", "b/c", "young"],
    ]
    assert [row[-1] for row in rows("steps.csv")] == ["rt", "10", "20", "5", "5"]
    Path("steps.csv").write_text(Path("steps.csv").read_text().replace(",rt", ",rt,mine"))
    with pytest.raises(InputError, match="not an earlier output"):
        result.save_steps("steps.csv")


def test_a_survey_tools_personal_columns_stay_behind(animals):
    Path("q.csv").write_text(
        "StartDate,IPAddress,RecipientEmail,ResponseId,Condition,Q1_1,Q1_2,Q1_3,Q1_4\n"
        "2024-01-01,192.0.2.1,a@example.org,R_1,drug,dog,cat,owl,hen\n"
        "2024-01-02,192.0.2.2,b@example.org,R_2,placebo,ant,bee,eel,fox\n"
    )
    divergent_association("q.csv", table=animals, count=4).save("d.csv")
    assert [row[3:] for row in rows("d.csv")] == [["ResponseId", "Condition"], ["R_1", "drug"], ["R_2", "placebo"]]
    assert "192.0.2" not in Path("d.csv.json").read_text()


def test_rsa_keeps_the_columns_of_stimuli_pairs_and_people(animals):
    words = ["ant", "bee", "cat", "dog", "eel"]
    values = iter(np.random.default_rng(0).random(20))
    lines = [
        f"{who},{age},{b},{a},{next(values)},{a[0]}{b[0]}-pair"
        for who, age in (("p1", 20), ("p2", 70))
        for a, b in combinations(words, 2)
    ]
    Path("pairs.csv").write_text(
        "\n".join(["subject,group,word1,word2,similarity,tag", *lines])
        .replace(",20,", ",young,")
        .replace(",70,", ",old,")
    )
    Path("s.csv").write_text("word,legs\neel,0\ndog,4\ncat,4\nbee,6\nant,6\n")
    result = rsa("pairs.csv", "s.csv", table=animals, permutations=0)
    assert [(each["subject"], each["group"]) for each in result.participants] == [("p1", "young"), ("p2", "old")]
    result.save("out.csv")
    saved, legs = pd.read_csv("out.csv"), {"eel": 0, "dog": 4, "cat": 4, "bee": 6, "ant": 6}
    assert list(saved.columns[4:]) == ["tag", "legs1", "legs2"]
    for row in saved.itertuples():
        assert (row.legs1, row.legs2) == (legs[row.word1], legs[row.word2])
        assert row.tag == "".join(sorted([row.word1[0], row.word2[0]])) + "-pair"
    result.save_figure("f.svg", colour="legs")
    assert all(f">{text}<" in Path("f.svg").read_text() for text in ("legs", "same", "different"))


@pytest.mark.parametrize("kind", ["heatmap", "dendrogram", "mds"])
def test_a_figure_is_coloured_by_a_column(animals, kind):
    frame = pd.DataFrame({"word": ["zzqx", *animals], "Group": ["gone", *["_a<b"] * 5, *["c"] * 10, None]})
    figure(kind, frame, "f.svg", table=animals, colour="group")
    drawn = Path("f.svg").read_text()
    assert all(f">{text}<" in drawn for text in ("Group", "_a&lt;b", "c", "(no value)"))
    assert "gone" not in drawn
    # A mark to each stimulus, and one in the legend.
    assert (drawn.count("fill: #0072b2"), drawn.count("fill: #d55e00")) == (5 + 1, 10 + 1)


def test_measurements_get_a_scale_and_other_columns_a_message(cli, animals):
    frame = pd.DataFrame({"word": list(animals), "rt": np.linspace(500, 800, 16)})
    figure("dendrogram", frame, "f.svg", table=animals, colour="rt")
    assert all(f">{text}<" in Path("f.svg").read_text() for text in ("rt", "600", "700"))
    with pytest.raises(InputError, match="no column 'group' to colour by; they have 'rt'"):
        figure("heatmap", frame, "f.svg", table=animals, colour="group")
