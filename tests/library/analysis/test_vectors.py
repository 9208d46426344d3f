import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat, savemat

import staticlookup
from staticlookup import InputError
from staticlookup.analysis import File, figure, project, vectors
from tests.tables import TableData

pytestmark = pytest.mark.usefixtures("in_folder")


def ways(result):
    return [(each.key, each.how) for each in result.stimuli]


def test_rows_keep_their_order_and_say_how_they_were_found(table):
    result = vectors(["dog", "Mice", "elephnat", ("bank", "bank.n.01"), "bank%1:14:00::", "bank", "dog"], table=table)
    assert [each.how for each in result.stimuli] == ["exact", "lemma", "missing", "synset", "sense", "exact", "exact"]
    np.testing.assert_array_equal(result.vectors[[0, 1, 5, 6]], table[["dog", "mouse", "bank", "dog"]])
    np.testing.assert_array_equal(result.vectors[3], table.synsets["bank.n.01"])
    assert np.isnan(result.vectors[2]).all()
    assert result.notes == [
        "1 missing, and their rows are NaN: elephnat (elephant?)",
        "1 found in another form: Mice -> mouse",
        "1 ambiguous, so the word's vector stands for all its senses: bank",
    ]


def test_no_stimulus_is_taken_for_a_typo(table):
    result = vectors(["elephnat", "cold river", ("cat", "bank.n.01")], table=table, compose=True)
    assert [each.how for each in result.stimuli] == ["composed", "composed", "synset"]
    np.testing.assert_array_equal(result.vectors[0], table.lookup("elephnat", correct=False).vector)
    assert "cat (it is a sense of bank)" in result.notes[1]
    assert ways(vectors(["recovre", "cat"], table=table, compose=True, level="synset"))[0] == (None, "missing")


@pytest.mark.parametrize(
    ("level", "keys"),
    [
        ("word", ["bank", "cat", "cat"]),
        ("senses", ["bank%1:17:01::", "cat%1:05:00::", "cat%1:05:00::"]),
        ("synset", ["bank.n.01", "cat.n.01", "cat.n.01"]),
        ("concept", ["bank.n.01", "cat.n.01", "cat.n.01"]),
    ],
)
def test_a_level_takes_every_stimulus_there(table, level, keys):
    result = vectors([("bank", "09213565-n"), "cat%1:05:00::", "cat"], table=table, level=level)
    assert [each.key for each in result.stimuli] == keys
    np.testing.assert_array_equal(result.vectors, getattr(table, level.removesuffix("s") + "s")[keys])


def test_a_word_gets_the_sense_that_suits_the_others(table):
    assert ways(vectors(["bank"], table=table, level="synset")) == [("bank.n.01", "first sense")]
    [bank, _] = vectors(["bank", "money"], table=table, level="synset").stimuli
    assert (bank.key, bank.how, bank.note) == ("depository_financial_institution.n.01", "likely sense", "a lender")


def test_tables_that_lack_a_level(imported, store, table_data):
    with pytest.raises(InputError, match=r"has no senses, so it cannot give cat\.n\.01"):
        vectors(["cat.n.01"], table=imported)
    assert ways(vectors(["cat.n.01"], table=imported, level="word")) == [("cat", "exact")]
    with pytest.raises(InputError, match="no synset level"):
        vectors(["cat"], table=imported, level="synset")
    synsets = store(TableData({"synsets": table_data.parts["synsets"]}))
    assert ways(vectors(["cat.n.01", "dog"], table=synsets)) == [("cat.n.01", "synset"), (None, "missing")]
    with pytest.raises(InputError, match=r"0 of 1 stimuli have a vector.*'zzqx' is not in the table"):
        vectors(["zzqx"], table=imported)


def test_the_command_writes_each_format_with_its_record(cli, table, folder):
    Path("s.csv").write_text("word\ndog\nzzqx\ncat\n")
    expected = np.insert(table[["dog", "cat"]], 1, np.nan, axis=0)
    for name in ("v.npy", "v.csv", "v.mat", "v.xlsx"):
        assert cli("vectors", "s.csv", name, "--table", folder).error is None
        record = json.loads(Path(f"{name}.json").read_text())
        assert (record["version"], record["digest"]) == (staticlookup.__version__, table.digest)
        assert [each["how"] for each in record["stimuli"]] == ["exact", "missing", "exact"]
    matlab = loadmat("v.mat", simplify_cells=True)
    sheets = pd.read_csv("v.csv", index_col=0), pd.read_excel("v.xlsx", index_col=0, engine="openpyxl")
    for rows in (np.load("v.npy"), matlab["vectors"], *sheets):
        np.testing.assert_allclose(rows, expected, rtol=1e-6)
    assert list(matlab["labels"]) == list(sheets[0].index) == ["dog", "zzqx", "cat"]
    assert json.loads(cli("vectors", "s.csv", "--table", folder, "--json").out)["vectors"][1] == [None] * 32
    assert "it is an input" in cli("vectors", "s.csv", "s.csv", "--table", folder).error


def test_stimuli_come_from_any_kind_of_file(table):
    savemat("s.mat", {"words": np.array(["dog", "ice cream"], dtype=object)})
    with pd.ExcelWriter("s.xlsx") as book:
        pd.DataFrame({"word": ["cat"]}).to_excel(book, sheet_name="practice")
        pd.DataFrame({"word": ["cat", "cat"], "shown": ["dog", "ice cream"]}).to_excel(book, sheet_name="main")
    for file in ("s.mat", File("s.xlsx", sheet="main", word_column="shown"), pd.Series(["dog", "ice cream"])):
        assert ways(vectors(file, table=table)) == [("dog", "exact"), ("ice cream", "exact")]


@pytest.fixture(scope="module")
def sizes(words_table):
    angles = {"tiny": -0.6, "small": -0.5, "little": -0.4, "ant": -0.3, "cat": 0, "whale": 0.4, "big": 0.5}
    return words_table({word: [np.cos(angle), np.sin(angle)] for word, angle in angles.items()})


def test_a_projection_runs_from_one_pole_to_the_other(cli, sizes):
    scores = project(["small", "ant", "cat", "zzqx", "big"], "small", ["big"], table=sizes).scores
    np.testing.assert_allclose(scores, [-1, np.sin(-0.3) / np.sin(0.5), 0, np.nan, 1], atol=1e-6)
    Path("s.txt").write_text("whale\nant\n")
    command = ("project", "s.txt", "--low", "tiny, small", "--high", "big", "--table", sizes._stored.folder)
    printed = json.loads(cli(*command, "--json").out)
    assert printed["settings"]["low"] == ["tiny", "small"]
    assert printed["scores"][0] > 0.5 > -0.4 > printed["scores"][1]
    assert cli(*command).out.startswith("word,score\r\nwhale,0.")


def test_doubtful_poles(sizes):
    assert "put 'whale' nearer" in project(["cat"], ["tiny", "small", "whale"], "big", table=sizes).notes[0]
    for low, message in (["smal", "did you mean 'small'"], ["big", "same vectors"], [[], "low end needs 1"]):
        with pytest.raises(InputError, match=message):
            project(["cat"], low, "big", table=sizes)


@pytest.mark.parametrize("kind", ["heatmap", "dendrogram", "mds", "tsne"])
def test_figures(cli, table, folder, kind):
    Path("s.txt").write_text("cat\nriver\nzzqx\ncats\nswim\n")
    printed = json.loads(cli("figure", kind, "s.txt", "f.svg", "--table", folder, "--json").out)
    assert {frozenset(printed["order"][:2]), frozenset(printed["order"][2:])} == {
        frozenset(["cat", "cats"]),
        frozenset(["river", "swim"]),
    }
    drawn = Path("f.svg").read_text()
    assert ">river<" in drawn
    assert table.digest in drawn
    assert (printed["points"] and printed["points"][2]) == ([None, None] if kind in ("mds", "tsne") else None)


def test_a_figure_says_what_it_cannot_draw(table):
    assert "lacks letters of पानी" in figure("heatmap", ["cat", "dog", "पानी"], "f.png", table=table).notes[0]
    with pytest.raises(InputError, match="the kinds are heatmap"):
        figure("pie", ["cat"], "f.png", table=table)


def test_a_sole_column_of_senses_is_used_under_any_heading(table):
    Path("s.csv").write_text("word,rt,meaning\nbank,500,bank.n.01\ncat,600,cat.n.01\n")
    assert [each.key for each in vectors("s.csv", table=table).stimuli] == ["bank.n.01", "cat.n.01"]
