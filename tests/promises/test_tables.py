"""Tables and languages that earlier releases wrote open whole, and give what they gave."""

import json
from pathlib import Path

import numpy as np
import pytest

import staticlookup
from staticlookup._maths.linalg import unit
from staticlookup._search.exact import RowReader
from staticlookup_builder.refine import refine_table
from tests.promises.contents import answers, digests
from tests.tables import manifest_of, read_table, verify

HERE = Path(__file__).parent
VERSION_1 = [f"version_1/{name}" for name in ("plain", "compact_int8", "compact_float16", "named")]
BUILT = [*VERSION_1, "version_2/compact_int4", "version_2/odd_int4"]
INDEXED = "version_1/indexed"


def recorded(name):
    return json.loads((HERE / f"{name}.json").read_text(encoding="utf-8"))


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


@pytest.mark.parametrize("name", [*BUILT, INDEXED])
def test_every_column_and_tensor_is_read_as_it_was(name):
    verify(HERE / name)
    assert_holds(digests(HERE / name), recorded(name)["digests"], "digests")


@pytest.mark.parametrize("name", BUILT)
def test_queries_give_the_same_answers(name):
    expected = recorded(name)
    del expected["digests"]
    assert_holds(answers(HERE / name), expected)


@pytest.mark.parametrize("name", VERSION_1)
def test_texts_are_still_encoded_and_senses_chosen(name):
    table = staticlookup.load(HERE / name)
    assert table.most_similar(table.encode("a mouse"), topn=1)[0].key == "mouse"
    assert table.disambiguate("mouse", "the puppy chased a mouse", pos="n")[0].synset == "mouse.n.01"


def test_names_minor_words_and_emphasis_still_count():
    table = staticlookup.load(HERE / "version_1/named")
    assert "paris" in table and "aardvark" in table
    assert "aardvark" not in [key for key, _ in table.most_similar("mouse", topn=len(table))]
    assert table._lexicon.part.numbers("emphasis").any()


def test_the_stored_index_answers(monkeypatch):
    table = staticlookup.load(HERE / INDEXED)
    rows = unit(table.vectors)
    # So small a table would be searched exactly, and so would one whose index had been misread.
    monkeypatch.setattr("staticlookup._search.ivf.worth_indexing", lambda count, dimensions: True)
    monkeypatch.delattr(RowReader, "nearest")
    for row in range(0, len(rows), 30):
        nearest = np.argsort(-rows @ rows[row])[1:6]
        assert [key for key, _ in table.most_similar(str(row), topn=5)] == list(map(str, nearest))


@pytest.mark.parametrize("name", [*BUILT, INDEXED])
def test_they_can_be_refined_and_saved_again(name, tmp_path):
    old, new = HERE / name, tmp_path / "refined"
    refine_table(old, new, ["pca:2"])
    verify(new)
    assert (manifest_of(new)["dimensions"], manifest_of(new)["parts"]) == (2, manifest_of(old)["parts"])
    assert read_table(new).extras.keys() >= read_table(old).extras.keys()
    table = staticlookup.load(old)
    np.testing.assert_array_equal(table.save(tmp_path / "saved", dtype="float32").vectors, table.vectors)


def test_a_language_means_what_the_format_says():
    english = staticlookup.load(HERE / "version_2" / "compact_int4")
    language = english.language(HERE / "version_3" / "language")
    language._stored.verify()
    assert list(language) == ["río", "ratón", "ratones"] and language.lookup("ŕío").key == "río"
    assert language["ratón"] == pytest.approx(
        unit(3 * unit(english.synsets["mouse.n.01"]) + unit(english["mouse"])), abs=1e-6
    )
    assert [sense.key for sense in language.senses_of("ratones")] == ["ratón%1:mouse.n.01"]
    assert language.get_vecattr("río", "count") == 100_000
    assert [key for key, _ in language.most_similar("río")] == ["ratón"]


def test_sentence_rows_in_int4_are_read_as_they_were():
    verify(folder := HERE / "version_4" / "table")
    assert_holds(digests(folder), recorded("version_4/table")["digests"], "digests")
    assert (
        staticlookup.load(folder).encode(["cat", "dog"]) @ unit(np.array([[1, -1, 0, 0], [0, 0, 1, 1]])).T
    ).trace() > 1.9
