"""What is uploaded can be read without the library, from every stored form."""

import re
import shutil
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import pytest

import staticlookup
from staticlookup import InputError
from staticlookup._store.write import write_language
from staticlookup._table import stored_of
from staticlookup_builder.cli import main
from staticlookup_builder.publish import write_files
from tests.library.sources.stand_in_hub import TOKEN
from tests.tables import Part, TableData, noise, write_table

PROMISES = Path(__file__).parents[2] / "promises"
NAME = "owner/vectors"
COLUMNS = ["key", "vector", "lemma", "pos", "gloss", "frequency", "tag_count"]
FORMS = {
    "float32": {},
    "float16": {"dtype": "float16"},
    "int8": {"dtype": "int8"},
    "int4": {"dtype": "int4"},
    "compact": {"dtype": "int4", "compact": True},
}


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")


def written(folder, **options):
    names, rows = ["cloud.n.01", "cloud.n.101"], noise(2, 7)
    texts = {
        "gloss": ["water in the sky", "remote servers"],
        "lemmas": ["cloud", "cloud\tcloud_computing"],
        "source": ["", "model-written"],
    }
    numbers = {"frequency": np.array([70, 30, -1]), "pos": np.array([3, 1, 0]), "minor": np.array([0, 0, 1])}
    keys = ["cloud%1:27:00::", "cloud%1:06:101::", "cloud_computing%1:06:101::"]
    parts = {
        "words": Part(["cloud", "clouds", "NaN"], noise(3, 7, 1), numbers),
        "senses": Part(keys, rows[[0, 1, 1]], {"prior": np.array([24, 2, 1])}, {"synset": [*names, names[1]]}),
        "concepts": Part(names[1:], rows[1:], {}, {"lemmas": texts["lemmas"][1:]}),
        "synsets": Part(names, rows, {}, texts),
        "forms": Part(["clouds"], None, {}, {"lemmas": ["n:cloud"]}),
    }
    write_table(folder, TableData(parts, {"wordnet": {"version": "3.0"}}), **options)
    return folder


def three_lines(folder):
    lines = re.search(r"```python\n(.*?)```", (folder / "README.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    assert len(lines.splitlines()) == 3 and "staticlookup" not in lines
    return lines


def assert_reads_back(lines, table):
    exec(lines, names := {})
    assert list(names["vectors"]) == list(table)
    np.testing.assert_array_equal(np.stack(list(names["vectors"].values())), table.vectors, strict=True)


def small_language(folder):
    """Words alone, so that no file has all the bundled synsets."""
    english = staticlookup.load()
    write_language(
        folder,
        stored_of(english),
        ["txakur"],
        shares=[0.001],
        minor=[False],
        lemmas=np.array([-1]),
        weights=[{english.get_index("dog"): 1.0}],
        priors=[[]],
        letters={},
        about={"language": {"code": "eu", "english": english.digest}},
        credits=stored_of(english).credits(),
    )
    return folder


@pytest.mark.parametrize("form", [*FORMS, "language"])
def test_the_cards_three_lines_read_every_stored_form(cli, tmp_path, monkeypatch, form):
    folder = small_language(tmp_path / "table") if form == "language" else written(tmp_path / "table", **FORMS[form])
    write_files(folder, out := tmp_path / "upload", NAME, "v1")
    assert_reads_back(three_lines(out).replace(NAME, out.as_posix()), table := staticlookup.load(folder))
    assert staticlookup.load(out).digest == table.digest

    monkeypatch.chdir(tmp_path)
    assert not cli("convert", folder, "words.parquet", "--level", "word").error
    assert_reads_back(three_lines(folder), table)
    assert Path("words.parquet").read_bytes() == (out / "words.parquet").read_bytes()


def test_each_level_is_a_configuration_that_describes_its_keys(tmp_path):
    write_files(written(tmp_path / "table", compact=True), out := tmp_path / "upload", NAME)
    assert datasets.get_dataset_config_names(str(out)) == ["words", "senses", "concepts", "synsets"]

    def rows(*level):
        found = datasets.load_dataset(str(out), *level, split="train")
        assert found.column_names[:7] == COLUMNS
        return [list(row.values()) for row in found.remove_columns("vector")]

    assert rows() == [
        ["cloud", "cloud", "n,v", None, 70, 26, False],
        ["clouds", "cloud", "n", None, 30, None, False],
        ["NaN", "NaN", None, None, None, None, True],
    ]
    assert rows("senses")[::2] == [
        ["cloud%1:27:00::", "cloud", "n", "water in the sky", None, 24, "cloud.n.01", None],
        [
            "cloud_computing%1:06:101::",
            "cloud computing",
            "n",
            "remote servers",
            None,
            1,
            "cloud.n.101",
            "model-written",
        ],
    ]
    added = ["cloud.n.101", "cloud", "n", "remote servers", None, 3, ["cloud", "cloud_computing"], "model-written"]
    assert rows("synsets")[1:] == rows("concepts") == [added]


def test_the_card_is_in_order_and_the_notices_lie_beside_it(tmp_path):
    write_files(written(tmp_path / "table"), out := tmp_path / "upload", NAME)
    headings = re.findall(r"^## (.*)", (out / "README.md").read_text(encoding="utf-8"), re.MULTILINE)
    order = "Usage, Levels, Scores, Limits, Social bias, Sources and licences, The table's licence, Citation"
    assert ", ".join(headings) == order
    assert "WordNet 3.0 Copyright 2006" in (out / "NOTICES.txt").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="not an empty folder"):
        write_files(tmp_path / "table", out, NAME)


def test_a_card_of_0_2_0_is_revised_without_leftovers_and_keeps_its_notices_and_notes(cli, tmp_path):
    folder = shutil.copytree(PROMISES / "version_2" / "compact_int4", tmp_path / "table")
    card = folder / "README.md"
    card.write_text(card.read_text(encoding="utf-8").replace("## Limits", "Ask Ann.\n\n## Limits"), encoding="utf-8")
    assert not cli("card", folder, "--licence", "mit", main=main).error
    assert card.read_text(encoding="utf-8").endswith("-->\n\nAsk Ann.\n")
    assert "Princeton University" in (folder / "NOTICES.txt").read_text(encoding="utf-8")


def test_a_users_own_notices_are_not_replaced(tmp_path):
    (written(tmp_path / "table") / "NOTICES.txt").write_text("Mine")
    with pytest.raises(InputError, match=r"holds 'NOTICES\.txt'"):
        written(tmp_path / "table")


@pytest.mark.filterwarnings("ignore:Use 'content=<...>' to upload:DeprecationWarning")
def test_a_language_on_the_hub_opens_and_has_its_parquet_file(cli, hub, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert not cli("publish", small_language(tmp_path / "eu"), NAME, "--licence", "mit", main=main).error
    (tmp_path / "words.parquet").write_bytes(hub.repositories[NAME].files["words.parquet"])
    assert pd.read_parquet(tmp_path / "words.parquet")["frequency"].tolist() == [1_000_000]
    assert staticlookup.load().most_similar(staticlookup.load(NAME)["txakur"])[0].key == "dog"


def test_a_language_of_0_2_0_on_the_hub_opens(hub):
    hub.put(NAME, PROMISES / "bundled_0_2_0" / "language")
    assert staticlookup.load(NAME).senses_of("perro")[0].synset == "dog.n.01"
