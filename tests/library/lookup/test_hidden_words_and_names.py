import re

import numpy as np
import pytest

import staticlookup
from tests.tables import Part, TableData

KEYS = ["cat", "Paris", "dog", "Turkey", "turkey", "Évian", "true cat", "moggy"]
ANGLES = np.array([0, 1.5, 0.5, 1.6, 0.9, 1.7, 0.1, 0.2])
POS = [1, 1, 3, 1, 1, 1, 1, 3]


@pytest.fixture(scope="module", params=["last", "scattered"])
def folder(request, store):
    vectors = np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1).astype(np.float32)
    words = Part(KEYS, vectors, {"minor": np.array([0] * 6 + [1] * 2), "pos": np.array(POS)})
    order = range(8) if request.param == "last" else [0, 6, 1, 2, 7, 3, 4, 5]
    return store(TableData({"words": words.select(order)}, {"names": True}))


@pytest.fixture(scope="module")
def table(folder):
    return staticlookup.load(folder)


def keys(neighbours):
    return [key for key, _ in neighbours]


def test_hidden_words_are_no_neighbours(table):
    assert keys(table.most_similar("cat", topn=2)) == ["dog", "turkey"]
    assert keys(table.most_similar("cat", pos="v")) == ["dog"]
    assert keys(table.most_similar_batch(["cat"], topn=2)[0]) == ["dog", "turkey"]
    assert keys(table.most_similar_cosmul("cat", topn=2)) == ["dog", "turkey"]
    assert keys(table.most_similar("true cat", topn=1)) == ["cat"]


def test_hidden_words_answer_when_asked_for(table):
    assert keys(table.most_similar("cat", topn=2, restrict_vocab=len(table))) == ["true cat", "moggy"]
    assert keys(table.most_similar("cat", pos="v", restrict_vocab=len(table))) == ["moggy", "dog"]
    assert keys(table.most_similar_cosmul("cat", topn=1, restrict_vocab=len(table))) == ["true cat"]
    assert keys(table.most_similar("cat", among=["dog", "moggy"])) == ["moggy", "dog"]
    assert len(table.most_similar("cat", topn=None)) == len(table)


def test_a_name_answers_to_its_lower_case_unless_that_is_a_word(table):
    assert table.get_index("paris") == table.get_index("Paris") and "évian" in table
    assert table.get_index("turkey") != table.get_index("Turkey")
    assert "PARIS" not in table and "Cat" not in table and "truecat" not in table
    assert table.lookup("paris").how == "case"
    assert table.most_similar("paris") == table.most_similar("Paris") == table.most_similar_batch(["paris"])[0]
    assert keys(table.most_similar("cat", among=["paris", "turkey", "PARIS"])) == ["turkey", "Paris"]


def test_an_export_says_which_rows_are_free_of_hidden_words(cli, table, folder, tmp_path):
    first = table.get_index("true cat")
    said = cli("convert", folder, tmp_path / "v.txt").out
    assert re.search(rf" 2 (minor|hidden) words as neighbours; the first {first} rows", said)


def test_other_tables_stay_strict_about_case(words_table):
    assert "paris" not in words_table({"Paris": [1, 0], "cat": [0, 1]})


def test_encode_reads_a_hidden_phrase_as_its_words_and_follows_the_log_weights(store):
    numbers = {"minor": np.array([0, 0, 1]), "frequency": np.zeros(3, int), "emphasis": np.log([1, 3, 1])}
    words = Part(["hot", "dog", "hot dog"], np.eye(3, dtype=np.float32), numbers)
    table = staticlookup.load(store(TableData({"words": words}, {"corpus_words": 10**6})))
    assert np.allclose(table.encode("hot dog"), np.array([1, 3, 0]) / 10**0.5)
