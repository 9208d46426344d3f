"""What users of other search libraries have tripped over."""

import numpy as np
import pytest

import staticlookup
from tests.tables import write_words


def table_of(folder, **vectors):
    return staticlookup.load(write_words(folder, vectors))


def test_neighbours_are_ranked_by_cosine_and_never_padded(tmp_path):
    found = table_of(tmp_path, cat=[1, 0], dog=[0.8, 0.6], big=[10, 10]).most_similar("cat", topn=10)
    assert found == [("dog", pytest.approx(0.8)), ("big", pytest.approx(0.5**0.5))]


def test_the_query_is_dropped_by_key_and_not_by_place(tmp_path):
    found = table_of(tmp_path, a=[1, 1], b=[1, 1], c=[1, 0]).most_similar("b")
    assert [key for key, _ in found] == ["a", "c"]
    assert 1 - 1e-6 < found[0].score <= 1


def test_copies_of_the_query_come_first_in_an_indexed_table(indexed):
    found = staticlookup.load(indexed).most_similar("w20000", topn=3)
    assert [key for key, _ in found] == ["w7", "w9000", "w27999"]
    assert all(1 - 1e-6 < score <= 1 for _, score in found)


def test_an_index_is_never_stale(tmp_path, rows):
    write_words(tmp_path, rows)
    old = staticlookup.load(tmp_path)
    before = old.most_similar("w1")

    write_words(tmp_path, np.concatenate([rows[::-1], rows[[-2]] + 0.01]))
    new = staticlookup.load(tmp_path)
    assert new.most_similar("w1", topn=1)[0].key == f"w{len(rows)}"
    assert old.most_similar("w1") == before

    write_words(tmp_path, rows[:50])
    assert not list(tmp_path.glob("*.search.*"))


def test_a_derived_table_has_an_index_of_its_own(tmp_path, indexed):
    table = staticlookup.load(indexed)
    table.most_similar("w1")
    table.save(tmp_path, words=[key for key in table if key != "w0"], dtype="int8")
    derived = staticlookup.load(tmp_path)
    assert (tmp_path / "words.search.safetensors").is_file()
    assert derived.most_similar("w1") == derived.most_similar("w1", exact=True)
