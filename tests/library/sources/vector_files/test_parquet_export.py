import sys

import numpy as np
import pandas as pd
import pytest

import staticlookup


@pytest.fixture
def table(folder):
    return staticlookup.load(folder)


@pytest.mark.parametrize("level", ["word", "sense", "synset"])
def test_an_export_reads_back(convert, folder, table, tmp_path, level):
    convert(folder, tmp_path / "a.parquet", "--level", level)
    found, original = staticlookup.load(tmp_path / "a.parquet"), getattr(table, f"{level}s")
    assert list(found) == list(original)
    np.testing.assert_array_equal(found.vectors, original.vectors)


def test_keys_and_vectors_come_back_as_they_are(cli, folder, table, tmp_path, monkeypatch):
    monkeypatch.setattr("staticlookup._sources.vector_files.writing._ROW_GROUP_VALUES", 10 * table.vector_size)
    assert "(parquet)" in cli("convert", folder, tmp_path / "words.parquet").out
    frame = pd.read_parquet(tmp_path / "words.parquet")
    assert list(frame) == ["key", "vector", "lemma", "pos", "gloss", "frequency", "tag_count"]
    assert frame["key"].tolist() == list(table)
    np.testing.assert_array_equal(np.stack(frame["vector"]), table[list(table)], strict=True)


def test_synsets_bring_their_lemmas_and_glosses(cli, folder, tmp_path):
    cli("convert", folder, tmp_path / "synsets", "--to", "parquet", "--level", "synset")
    row = pd.read_parquet(tmp_path / "synsets").set_index("key").loc["cat.n.01"]
    assert (list(row["lemmas"]), row["gloss"]) == (["cat", "true_cat"], "a small feline")


def test_what_cannot_be_written(cli, folder, tmp_path, monkeypatch):
    assert "compresses itself" in cli("convert", folder, tmp_path / "words.parquet.gz").error
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "staticlookup[parquet]" in cli("convert", folder, tmp_path / "words.parquet").error
    assert not list(tmp_path.iterdir())
