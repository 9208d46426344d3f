"""Tables that earlier releases wrote open whole, and give what they gave."""

import json
from pathlib import Path

import numpy as np
import pytest

import staticlookup
from staticlookup._lookup import searcher
from staticlookup._maths.linalg import unit
from staticlookup._search.exact import RowReader
from staticlookup._store.read import StoredTable
from staticlookup_builder.refine.chain import refine_table
from tests.promises.contents import answers, digests

FOLDER = Path(__file__).with_name("version_1")
BUILT = ["plain", "compact_int8", "compact_float16", "named"]


def recorded(name):
    return json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))


def assert_holds(found, expected, place="answers"):
    """A later release may give more fields, and another processor may round differently."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert_holds(found[name], value, f"{place}.{name}")
    elif isinstance(expected, list):
        for i, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{place}[{i}]")
    else:
        assert found == (pytest.approx(expected, abs=1e-5) if isinstance(expected, float) else expected), place


@pytest.mark.parametrize("name", [*BUILT, "indexed"])
def test_every_column_and_tensor_is_read_as_it_was(name):
    StoredTable(FOLDER / name).verify()
    assert_holds(digests(FOLDER / name), recorded(name)["digests"], "digests")


@pytest.mark.parametrize("name", BUILT)
def test_queries_give_the_same_answers(name):
    expected = recorded(name)
    del expected["digests"]
    assert_holds(answers(FOLDER / name), expected)


@pytest.mark.parametrize("name", BUILT)
def test_texts_are_still_encoded_and_senses_chosen(name):
    table = staticlookup.load(FOLDER / name)
    assert table.most_similar(table.encode("a mouse"), topn=1)[0].key == "mouse"
    assert table.disambiguate("mouse", "the puppy chased a mouse", pos="n")[0].synset == "mouse.n.01"


def test_names_minor_words_and_emphasis_still_count():
    table = staticlookup.load(FOLDER / "named")
    assert "paris" in table and "aardvark" in table
    assert "aardvark" not in [key for key, _ in table.most_similar("mouse", topn=len(table))]
    assert table._part.numbers("emphasis").any()


def test_the_stored_index_answers(monkeypatch):
    table = staticlookup.load(FOLDER / "indexed")
    rows = unit(table.vectors)
    # So small a table would be searched exactly, and so would one whose index had been misread.
    monkeypatch.setattr(searcher, "worth_indexing", lambda count, dimensions: True)
    monkeypatch.delattr(RowReader, "nearest")
    for row in range(0, len(rows), 30):
        nearest = np.argsort(-rows @ rows[row])[1:6]
        assert [key for key, _ in table.most_similar(str(row), topn=5)] == list(map(str, nearest))


@pytest.mark.parametrize("name", [*BUILT, "indexed"])
def test_they_can_be_refined_and_saved_again(name, tmp_path):
    old = StoredTable(FOLDER / name)
    refine_table(old.folder, tmp_path / "refined", ["pca:2"])
    new = StoredTable(tmp_path / "refined")
    new.verify()
    assert (new.manifest.dimensions, new.manifest.parts) == (2, old.manifest.parts)
    assert set(new.extras) >= set(old.extras)
    table = staticlookup.load(old.folder)
    np.testing.assert_array_equal(table.save(tmp_path / "saved", dtype="float32").vectors, table.vectors)
