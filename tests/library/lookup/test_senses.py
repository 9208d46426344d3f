from dataclasses import replace

import numpy as np
import pytest

import staticlookup
from staticlookup import Synset, TableError, UnknownKeyError
from tests.tables import Part, TableData

BANK = ["bank%1:17:01::", "bank%1:14:00::", "bank%2:40:00::"]


def keys(senses):
    return [sense.key for sense in senses]


def test_what_a_sense_holds(table):
    sense = table.senses_of("bank")[0]
    assert (sense.synset, sense.pos, sense.gloss, sense.count) == ("bank.n.01", "n", "the slope beside a river", 50)
    np.testing.assert_array_equal(sense.vector, table.senses[sense.key])
    assert table.sense(" Bank%1:17:01:: ") == sense


@pytest.mark.parametrize(
    ("word", "pos", "expected"),
    [
        ("bank", None, BANK),
        ("Banks", None, BANK),
        ("banks,", "NOUN", BANK[:2]),
        ("bank", "r", []),
        ("saw", None, ["saw%1:06:00::", "see%2:39:00::"]),
        ("saw", "v", ["see%2:39:00::"]),
        ("cats", "v", []),
        ("us", None, []),
        ("zzz", None, []),
        ("bank%1:17:01::", None, []),
        ("ice cream", None, ["ice_cream%1:13:00::"]),
        ("Ice-creams", None, ["ice_cream%1:13:00::"]),
        ("recover", None, ["recover%2:40:00::"]),
        ("re-cover", None, ["re-cover%2:35:00::"]),
        ("first", "a", ["first%5:00:00:ordinal:00"]),
        ("first", "s", ["first%5:00:00:ordinal:00"]),
    ],
)
def test_senses_of(table, word, pos, expected):
    assert keys(table.senses_of(word, pos)) == expected


def test_context_chooses_the_sense(table):
    by_river = table.disambiguate("bank", "She sat on the river bank.", pos="n")
    assert keys(by_river) == BANK[:2]
    assert sum(sense.score for sense in by_river) == pytest.approx(1)
    assert by_river[0].score > by_river[1].score
    assert keys(table.disambiguate("banks", "money in banks", pos="n")) == BANK[1::-1]
    assert table.disambiguate("zzz", "the zzz") == []


@pytest.mark.parametrize("form", ["bank", "Banks", "bank's"])
def test_near_words_count_for_more(table, form):
    assert table.disambiguate("bank", f"money {form} on the the the the river")[0].key == BANK[1]
    assert table.disambiguate("bank", f"money on the the the the river {form}")[0].key == BANK[0]


def test_the_word_itself_is_no_evidence(table):
    assert table.disambiguate("saw", "Saw!") == table.disambiguate("saw", "")


def test_with_no_context_the_commonest_sense_wins(table):
    assert keys(table.disambiguate("bank", "")) == BANK
    assert table.disambiguate("saw", "")[0].key == "see%2:39:00::"


@pytest.mark.parametrize(
    "reference",
    ["cat.n.01", "Cat.n.1", "cat%1:05:00::", "02121620-n", "2121620-n", "n02121620", "wn:02121620n", "N#02121620"],
)
def test_a_synset_by_any_reference(table, reference):
    synset = table.synset(reference)
    assert synset == Synset("cat.n.01", ("cat", "true_cat"), "a small feline", "02121620-n", 5, None)
    np.testing.assert_array_equal(synset.vector, table.synsets["cat.n.01"])


def test_a_sense_key_does_not_give_the_rank(table):
    assert table.synset("deal%1:10:00::").name == "bargain.n.01"


@pytest.mark.parametrize("reference", ["first%5:00:00:ordinal:00", "first.a.02", "02186338-a", "02186338-s"])
def test_satellites_resolve(table, reference):
    assert table.synset(reference).name == "first.s.02"


def test_an_offset_belongs_to_one_part_of_speech(table):
    with pytest.raises(UnknownKeyError):
        table.synset("02121620-v")


def test_another_version_of_wordnet_is_reported(table):
    with pytest.raises(UnknownKeyError, match=r"'02124272-n' is not in the table.*WordNet 3\.0"):
        table.synset("02124272-n")
    with pytest.raises(TableError, match=r"built on WordNet 3\.0.*from WordNet 3\.1"):
        table.synset("02121620-n", wordnet="3.1")
    assert table.synset("02121620-n", wordnet="3.0") == table.synset("cat%1:05:00::", wordnet="3.1")


def test_a_table_without_princeton_offsets_says_so(store, table_data):
    table = staticlookup.load(store(TableData({"synsets": replace(table_data.parts["synsets"], numbers={})})))
    assert table.synset("cat.n.01").offset is None
    with pytest.raises(TableError, match="did not have Princeton's offsets"):
        table.synset("02121620-n")


def test_senses_found_by_clustering(store, table_data, table):
    clusters = Part(["bank%k:1", "bank%k:2"], table[["money", "river"]], {}, {"gloss": ["a bank loan", "a muddy bank"]})
    table = staticlookup.load(store(TableData({"words": table_data.parts["words"], "senses": clusters})))
    best = table.disambiguate("bank", "by the river", pos="v")[0]
    assert (best.key, best.synset, best.pos, best.gloss, best.count) == ("bank%k:2", None, None, "a muddy bank", None)
    assert table.most_similar("money", level="sense", pos="n")[0].key == "bank%k:1"
