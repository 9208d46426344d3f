"""The table in the package, as a user meets it."""

import pickle
from collections import Counter

import numpy as np
import pytest

import staticlookup
from staticlookup._sources.names import BUNDLED
from staticlookup._store.tensors import pack_rows, unpack_rows
from staticlookup._table import stored_of


@pytest.fixture(scope="module")
def table():
    return staticlookup.load()


def nearest(table, *arguments):
    return [key for key, _ in table.most_similar(*arguments)]


def test_it_holds_all_of_wordnet_and_todays_senses_in_95_mb(table):
    sources = Counter(stored_of(table).part("synsets").text_columns()["source"])
    assert sources.pop("") == 117_659 and sources.keys() == {"Open English WordNet", "Wiktionary", "model-written"}
    assert (len(table.synsets), len(table.concepts), len(table.senses)) == (131_177, 131_177, 223_197)
    lemmas = {key.partition("%")[0].replace("_", " ") for key in table.senses}
    assert all(table.senses_of(lemma) and table.lookup(lemma).key for lemma in lemmas if lemma not in table)
    assert table.synset("02121620-n").name == "cat.n.01"
    sizes = {path.name: path.stat().st_size for path in BUNDLED.iterdir()}
    assert sum(sizes.values()) <= 95_000_000
    assert sizes["tagger.safetensors"] <= 6_000_000 and sizes["words.search.lists.safetensors"] <= 4_000_000


@pytest.mark.parametrize(
    ("word", "wanted", "unwanted"),
    [
        ("cat", "kitten", "true cat"),
        ("apple", "pear", "Macintosh"),
        ("Apple", "Macintosh", "pear"),
        ("turkey", "poultry", "Ankara"),
        ("Turkey", "Ankara", "poultry"),
        ("hot", "heated", "cold"),
        ("ice cream", "dessert", "ice-cream"),
        # These lean to their use today.
        ("docker", "Kubernetes", "longshoreman"),
        ("startup", "entrepreneur", "beginning"),
        ("python", "Jupyter", "pygmy"),
    ],
)
def test_neighbours(table, word, wanted, unwanted):
    assert wanted in nearest(table, word) and unwanted not in nearest(table, word)


@pytest.mark.parametrize(
    ("word", "wanted"),
    [("covid", "pandemic"), ("hoodie", "sweatshirt"), ("tweet", "Twitter"), ("legit", "legitimate"), ("🍕", "pizza")],
)
def test_todays_words(table, word, wanted):
    assert table.lookup(word).how == "exact" and wanted in nearest(table, word)


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("cloud", "We moved our servers and backups to the cloud."),
        ("stream", "You can stream the film on any device."),
        ("tweet", "Her tweet got a thousand likes."),
        ("viral", "The video went viral on social media."),
        ("app", "Download the app on your phone."),
    ],
)
def test_todays_senses_are_chosen_unless_wordnet_alone_is_asked_for(table, word, text):
    assert table.disambiguate(word, text)[0].source != "WordNet 3.0"
    assert {sense.source for sense in table.senses_of(word, wordnet="3.0")} <= {"WordNet 3.0"}


@pytest.mark.parametrize("words", ["jump jumped climb climbed", "sing singing cook cooking", "fork forks goose geese"])
def test_inflections_make_analogies(table, words):
    a, b, c, answer = words.split()
    assert nearest(table, [b, c], [a])[0] == answer


def test_slurs_have_rows_but_are_not_offered(table):
    offered = {key for key, _ in table.most_similar("person", topn=len(table))}
    slurs = {"nigger", "faggot", "wop", "Redskins", "tranny"}
    assert all(word in table for word in slurs) and not slurs & offered
    assert {"Indian", "tom", "black", "frog"} <= offered


def test_counterparts_are_not_opposites(table):
    assert nearest(table, ["king", "woman"], ["man"])[0] == "queen"


@pytest.mark.parametrize(
    ("typo", "meant"),
    [("freind", "friend"), ("thier", "their"), ("tommorow", "tomorrow"), ("restaraunt", "restaurant")],
)
def test_a_typo_falls_by_its_word(table, typo, meant):
    assert nearest(table, table.lookup(typo).vector)[0] == meant


def test_a_new_word_starts_from_a_whole_one(table):
    assert table.lookup("giraffeless").parts == ("giraffe", "##less")


def test_its_lists_and_its_scan_agree_with_exact_search(table, monkeypatch):
    words = table.index_to_key[:50_000:400]
    analogies = [[(a, 1), (b, 1), (c, -1)] for a, b, c in zip(words, words[1:], words[2:], strict=False)]
    exact = [list(map(dict, table.most_similar_batch(queries, exact=True))) for queries in (words, analogies)]
    monkeypatch.delattr("staticlookup._search.exact.RowReader.nearest")
    found = [dict(table.most_similar(query)) for query in analogies]
    assert sum(len(a.keys() & b.keys()) for a, b in zip(found, exact[1], strict=True)) >= 0.995 * 10 * len(found)
    monkeypatch.delattr("staticlookup._lookup.searcher.Searcher.nearest")
    for word, expected in zip(words, exact[0], strict=True):
        assert dict(table.most_similar(word)) == pytest.approx(expected, abs=1e-6)


def test_a_first_query_is_answered_as_a_later_one(table):
    """It unpacks only the searchable keys."""
    for word in ("cat", "Dog", "ice cream", "icecream", "paris", "café", table.index_to_key[-1]):
        assert staticlookup.load().most_similar(word) == table.most_similar(word, exact=True)


def test_no_searchable_word_makes_a_later_query_wait_for_the_hidden_keys(table):
    fresh = staticlookup.load()
    words = [key for key in table.index_to_key[:50_000] if not key.isascii()][::10]
    assert all(fresh.most_similar(word) == table.most_similar(word, exact=True) for word in words)
    assert len(words) > 20 and "keys" not in vars(stored_of(fresh).part("words"))


def test_sentences(table):
    guitar, music, market = table.encode(["A man plays the guitar.", "Someone is making music.", "Share prices fell."])
    assert guitar @ music > guitar @ market + 0.3 and np.isclose(guitar @ guitar, 1)


def test_it_unpickles_in_any_installation(table):
    for level in (table, table.senses):
        assert b"_bundled" not in (stored := pickle.dumps(level))
        assert len(pickle.loads(stored)) == len(level)


@pytest.mark.parametrize(("country", "capital"), [("japan", "Tokyo"), ("china", "Beijing"), ("turkey", "Ankara")])
def test_beside_names_in_lower_case_a_word_is_taken_for_its_name(table, cli, country, capital):
    assert capital in nearest(table, ["paris", country], ["france"])[:3]
    assert capital in [key for key, _ in table.most_similar_cosmul(["paris", country], ["france"], topn=3)]
    assert capital in cli("analogy", "france", "paris", country, "--topn", 3).out
    assert nearest(table, ["Paris", country], ["France"]) != nearest(table, ["paris", country], ["france"])


def test_a_word_that_is_common_itself_stays_a_word(table):
    assert nearest(table, ["paris", "apple"]) == nearest(table, ["Paris", "apple"])


@pytest.mark.parametrize(
    ("word", "variants", "other"),
    [
        ("canceled", {"cancelled", "cancel", "cancelling"}, "cancellation"),
        ("traveled", {"travelled", "travel", "travelling"}, "traveler"),
        ("gray", {"grey"}, "beige"),
        ("judgement", {"judgment", "judgments"}, "judging"),
        ("whisky", {"whiskey"}, "bourbon"),
        ("dinner", {"dinners"}, "diner"),
    ],
)
def test_no_other_spelling_is_offered_with_exclude_variants(table, word, variants, other):
    found = {key for key, _ in table.most_similar(word, exclude_variants=True)}
    assert variants & set(nearest(table, word))
    assert other in found and not variants & found


def test_the_query_in_another_case_is_not_its_neighbour(table):
    assert nearest(table, "Dog") == nearest(table, "dog") == [key for key, _ in table.most_similar_batch(["Dog"])[0]]
    assert "ice cream" not in nearest(table, "icecream")
    assert table.similarity("Apple", "apple") < 0.7


@pytest.mark.parametrize("word", ["cat", "Cat"])
def test_ranks_can_agree_with_most_similar(table, word):
    found = [key for key, _ in table.most_similar(word, topn=3, exact=True)]
    assert [table.rank(word, key, include_minor=False) for key in found] == [1, 2, 3]
    assert set(table.closer_than(word, found[2], include_minor=False)) == set(found[:2])
    assert table.rank(word, found[2]) > 3


def test_no_answer_stands_beside_its_plural_with_exclude_variants(table):
    queries = table.index_to_key[1000:21_000:200]
    for query, answers in zip(queries, table.most_similar_batch(queries, exclude_variants=True), strict=True):
        words = [word.lower() for word in (query, *dict(answers))]
        assert len(set(words)) == 11
        assert not [word for word in words if len(word) > 2 and word[-1] != "s" and f"{word}s" in words]


@pytest.mark.parametrize(("word", "lemma"), [("banks", "bank"), ("gates", "gate"), ("led", "lead"), ("sat", "sit")])
def test_an_inflection_in_lower_case_is_not_taken_for_a_name_first(table, word, lemma):
    lower, capital = ([sense.key for sense in table.senses_of(each)] for each in (word, word.title()))
    assert lower[0].startswith(f"{lemma}%") and capital[0].startswith(f"{word}%")
    assert sorted(lower) == sorted(capital)


def test_its_rows_are_written_again_bit_for_bit(table):
    """`save` and `builder extend` promise to leave them as they are."""
    rows = table[range(0, len(table), 20)]
    packed = pack_rows(rows, "int4")
    assert np.array_equal(unpack_rows(packed["vectors"], packed["scales"], table.vector_size), rows)
