import numpy as np
import pytest

import staticlookup
from staticlookup import InputError, UnknownKeyError
from tests.tables import manifest_of, read_table


def test_a_subset_keeps_what_its_words_need(table, tmp_path):
    table.most_similar("river")
    small = table.save(tmp_path / "small", words=["ice cream", "river", "cats", "the", "bank", "river"])
    assert list(small) == ["the", "bank", "river", "cats", "ice cream"]
    assert {key.partition("%")[0] for key in small.senses} == {"bank", "cat", "ice_cream"}
    assert set(small.synsets) == {sense.synset for word in small for sense in table.senses_of(word)}
    assert list(small.concepts) == ["cat.n.01", "bank.n.01"]
    assert small.senses_of("banks") == table.senses_of("banks")
    assert small.lookup("ice creams").how == "lemma"
    assert small.most_similar("river") == staticlookup.load(tmp_path / "small").most_similar("river")
    assert len(small.most_similar("river")) == 4
    np.testing.assert_allclose(small.encode("the aquatic river"), table.encode("the aquatic river"), atol=1e-6)
    assert small.about["steps"] == [{"name": "subset", "settings": {"words": 5}, "knowledge": []}]
    assert "steps" not in table.about


def test_a_subset_of_words_with_no_senses(table, tmp_path):
    small = table.save(tmp_path / "small", words=["the"], compact=True)
    assert small.senses_of("the") == small.most_similar("the", level="synset") == []


def test_fewer_dimensions_move_everything_alike(table, table_data, tmp_path):
    narrow = table.save(tmp_path / "narrow", dimensions=14)
    stored = read_table(tmp_path / "narrow")
    transform = stored.extras["transform"]
    for name, part in table_data.parts.items():
        if part.vectors is not None:
            blended = (part.vectors - 1) / 2  # undoes the source's transform
            expected = blended @ transform["matrix"] + transform["shift"]
            np.testing.assert_allclose(stored.parts[name].vectors, expected, atol=1e-5)
    assert narrow.vector_size == 14
    assert narrow.most_similar("cat", level="synset")[0].key == "cat.n.01"
    assert narrow.most_similar(narrow.lookup("aquatic").vector)[0].key == "river"


def test_subsets_in_fewer_dimensions_share_a_space(table, tmp_path):
    first = table.save(tmp_path / "a", words=["cat", "dog"], dimensions=8)
    second = table.save(tmp_path / "b", words=["cat", "river"], dimensions=8)
    np.testing.assert_allclose(first["cat"], second["cat"], atol=1e-6)
    assert [step["name"] for step in first.about["steps"]] == ["subset", "pca"]


def test_storage_is_chosen_or_inherited(table, folder, tmp_path):
    table.save(tmp_path / "a", dtype="int8", compact=True).save(tmp_path / "b")
    manifest = manifest_of(tmp_path / "b")
    assert (manifest["dtype"], manifest["compact"], manifest["parts"]) == ("int8", True, manifest_of(folder)["parts"])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"words": ["cat", "zzz"]}, UnknownKeyError, "zzz"),
        ({"words": []}, InputError, "empty"),
        ({"words": "cat"}, InputError, "should be a list"),
        ({"dimensions": 33}, InputError, "32, found 33"),
        ({"dimensions": 0}, InputError, "found 0"),
        ({"dtype": "int4"}, InputError, "int4"),
    ],
)
def test_a_refusal_writes_nothing(table, tmp_path, options, error, message):
    with pytest.raises(error, match=message):
        table.save(tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())


def test_the_source_is_never_replaced(table, folder):
    with pytest.raises(InputError, match="is the source or lies inside it"):
        table.save(folder, words=["cat"])
