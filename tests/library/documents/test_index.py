import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from staticlookup import InputError
from staticlookup.documents import Index

TEXTS = ["the cat", "", "money on the bank", "ice cream", " ?! ", "swim on the river"]


def test_a_search_gives_places_texts_and_cosines(table):
    index = Index(iter(TEXTS), table, sources=list("abcdef"))
    hits = index.search("dog", mode="vector")
    assert (hits[0].index, hits[0].text, hits[0].passage, hits[0].source) == (0, "the cat", "the cat", "a")
    assert hits[0].score == pytest.approx(table.encode("dog") @ table.encode("the cat"), abs=1e-6)
    assert sorted(hit.index for hit in hits) == [0, 2, 3, 5]
    assert (len(index), index.text(3), index.source(3)) == (6, "ice cream", "d")
    assert index.search("dog", np.uint8(2), mode="vector") == hits[:2]


def test_nothing_to_find(table):
    assert Index(TEXTS, table).search("...") == Index(TEXTS, table).search("cat", 0) == []
    for index in (Index([], table), Index(["", " "], table)):
        assert index.search("cat") == index.duplicates() == index.clusters() == []


def test_a_search_agrees_with_comparing_every_text(random_table, random_texts):
    texts = random_texts(20_000)  # more than one segment
    index, vectors = Index(texts, random_table), random_table.encode(texts)
    for query in random_texts(10, seed=1):
        hits, cosines = index.search(query, mode="vector"), vectors @ random_table.encode(query)
        assert [hit.score for hit in hits] == pytest.approx(-np.sort(-cosines)[:10], abs=1e-6)
        assert [hit.score for hit in hits] == pytest.approx(cosines[[hit.index for hit in hits]], abs=1e-6)


@given(st.lists(st.integers(0, 60), max_size=8))
def test_how_the_texts_were_added_makes_no_difference(random_table, random_texts, cuts):
    texts = [*random_texts(20), "", *random_texts(20), *random_texts(4, length=200), *random_texts(15, seed=1)]
    whole, index = Index(texts, random_table), Index([], random_table)
    for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), 60], strict=True):
        index.add(texts[start:end])
    found, expected = (each.search(texts[3], 7) for each in (index, whole))
    assert [hit.passage for hit in found] == [hit.passage for hit in expected]
    assert index.duplicates() == whole.duplicates() == [[i, i + 21] for i in range(20)]


def test_adding_one_at_a_time_leaves_few_segments(table):
    index = Index([], table)
    for _ in range(200):
        index.add(["cat"])
    assert len(index._contents.segments) <= 8
    assert [hit.index for hit in index.search("cat", 3)] == [0, 1, 2]


def test_a_long_text_is_found_by_a_passage_and_only_once(table):
    long = "Money on the bank. " * 300 + "\n\n" + "The elephant. " * 30 + "\n\n" + "Money on the bank. " * 300
    index = Index(["elephant on ice cream", long, "money on ice", "cat"], table)
    best = index.search("elephant")[0]
    assert (best.index, best.text) == (1, long)
    assert "elephant" in best.passage and len(best.passage) <= 500
    assert [hit.index for hit in index.search("money bank", 2)] == [1, 2]
    assert index.search(long, mode="vector")[0].score == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("a cat", "should be a list"),
        (pd.DataFrame({"text": ["cat"]}), "one column"),
        ({"a": "cat"}, "found a dict"),
        (None, "NoneType"),
        (pd.Series(["cat", None]), "position 1"),
        ([b"cat"], "position 0"),
    ],
)
def test_what_is_no_list_of_texts_adds_nothing(table, texts, message):
    index = Index(["dog"], table)
    with pytest.raises(InputError, match=message):
        index.add(texts)
    assert len(index) == len(index.search("cat")) == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda index: index.add(["cat"], sources=["a", "b"]),
        lambda index: index.add(["cat", "dog"], ids=["a", "a"]),
        lambda index: index.add(["cat"], ids="a"),
        lambda index: index.add(["cat"], ids=[1.5]),
        lambda index: index.add(["cat"], ids=[True]),
        lambda index: index.add(["cat"], metadata={"year": 2020}),
        lambda index: index.add(["cat"], metadata=[{1: "a"}]),
        lambda index: index.add(["cat"], metadata=[{"a": object()}]),
        lambda index: index.remove("a"),
        lambda index: index.remove(),
        lambda index: index.remove(where={}),
        lambda index: index.remove(["a"], where={"year": 1}),
        lambda index: index.search("cat", mode="bm25"),
        lambda index: index.search("cat", where="year"),
        lambda index: index.search("cat", where={"year": {"from": 1}}),
        lambda index: index.search("cat", where={"year": {"gt": 1, "lt": "9"}}),
        lambda index: index.search("cat", where={"year": [[1]]}),
        lambda index: index.search("cat", language=["es"]),
        lambda index: index.search_batch("cat"),
        lambda index: index.search(["cat"]),
        lambda index: index.search("cat", -1),
        lambda index: index.search("cat", 1.5),
        lambda index: index.duplicates(95),
        lambda index: index.duplicates(float("nan")),
        lambda index: index.clusters(0),
    ],
)
def test_bad_arguments(table, call):
    with pytest.raises(InputError):
        call(Index(TEXTS, table))


def test_a_bar_is_shown_only_on_request(table, capsys):
    Index(TEXTS, table)
    assert not capsys.readouterr().err
    Index(TEXTS, table, progress=True)
    assert "6/6" in capsys.readouterr().err


def test_clusters_follow_topics_and_are_named(table):
    pets, water = ["the cat", "the cats", "dog", "a cat on the dog"], ["the river", "swim on the river", "river"]
    index = Index([*pets, "", *water], table)
    first, second = index.clusters(2)
    assert (sorted(first.indices), sorted(second.indices)) == ([0, 1, 2, 3], [5, 6, 7])
    assert (set(first.words[:2]), second.words[:2]) == ({"cat", "dog"}, ["river", "swim"])
    assert "cats" not in first.words
    assert index.clusters(2) == [first, second]


def test_there_are_no_more_clusters_than_different_texts(table):
    assert [cluster.indices for cluster in Index(["cat", "river", "river"], table).clusters(10)] == [[1, 2], [0]]


def test_search_keeps_off_faiss_on_a_mac_that_has_torch():
    script = (
        "import sys; from staticlookup.documents import Index; index = Index(['a dog', 'a car']); "
        "sys.platform = 'darwin'; print(index.search('puppy')[0].text, 'faiss' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "a dog False"
