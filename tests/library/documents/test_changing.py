"""Ids, metadata, replacing, removing and filters."""

import datetime
import pickle
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from staticlookup import InputError
from staticlookup.documents import Index, _segments
from staticlookup.documents._filters import typed_conditions


def held(index):
    return [(index.id(i), index.text(i), index.metadata(i)) for i in range(len(index))]


def test_an_id_is_replaced_in_its_place_and_removed(table, tmp_path):
    index = Index(["cat", "river", "money"], table, ids=["a", 1, "1"], metadata=[{"year": 2020}, None, {"year": 1}])
    index.add(["ice cream", "elephant", "dog"], ids=["new", "a", None])
    assert held(index)[:2] == [("a", "elephant", {}), (1, "river", {})]
    assert index.search("cat", mode="keyword") == []
    assert (index.remove([1, "absent", 1]), index.position("1"), 1 in index, "1" in index) == (1, 1, False, True)
    index.save(tmp_path)
    best = Index.open(tmp_path).search("money")[0]
    assert (best.index, best.id, best.metadata) == (1, "1", {"year": 1})
    assert (index.remove(where={"year": 1}), index.remove(indices=[-1, 2])) == (1, 1)
    assert [text for _, text, _ in held(index)] == ["elephant", "ice cream"]
    with pytest.raises(KeyError):
        index.position("1")
    with pytest.raises(IndexError, match="2 texts"):
        index.remove(indices=[0, 2])
    assert index.remove(["a", "new"]) == 2 and index.search("elephant") == []


def test_metadata_is_copied_both_ways_and_hits_are_plain_data(table):
    given = {"tags": ["pet"], "owner": {"name": "Zoë\n\ud83d"}}
    index = Index(["the cats"], table, metadata=[given])
    given["tags"].clear()
    index.search("cat")[0].metadata["tags"].clear()
    [hit] = index.search("cat")
    assert hit.metadata == vars(hit)["metadata"] == {"tags": ["pet"], "owner": {"name": "Zoë\n\ud83d"}}
    copy = pickle.loads(pickle.dumps(hit))
    assert (copy, copy.words, hash(copy)) == (hit, ["cats"], hash(hit))


FRAME = pd.DataFrame(
    {
        "year": [2019, 2020, 2021, 2022],
        "price": [1.5, np.nan, 3, 0],
        "day": pd.to_datetime(["2021-01-31", "2021-02-01", "2021-12-01", "2022-01-01"]),
        "tags": [["a", "b"], ["b"], [], "a"],
        "mixed": [True, 1, "1", None],
    }
)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({}, [0, 1, 2, 3, 4]),
        ({"year": 2021}, [2]),
        ({"year": np.float32(2021)}, [2]),
        ({"year": "2021"}, []),
        ({"year": [2019, 2022, 1]}, [0, 3]),
        ({"year": []}, []),
        ({"year": range(2020, 2022)}, [1, 2]),
        ({"year": {"gt": 2019, "lte": 2021}}, [1, 2]),
        ({"year": {"gte": 2022, "lt": 2020}}, []),
        ({"year": {"gte": 2020}, "tags": "a"}, [3]),
        ({"price": {"lt": 2}}, [0, 3]),
        ({"price": None}, [1, 4]),
        ({"day": {"gte": datetime.date(2021, 2, 1), "lt": "2022"}}, [1, 2]),
        ({"day": {"lte": datetime.date(2021, 2, 1)}}, [0, 1]),
        ({"year": [2019, {"gt": 2021}]}, [0, 3]),
        ({"day": FRAME["day"][2]}, [2]),
        ({"tags": {"b", "c"}}, [0, 1]),
        ({"mixed": True}, [0]),
        ({"mixed": 1}, [1]),
        ({"absent": 1}, []),
    ],
)
def test_filters(table, where, expected):
    index = Index(["cat"] * 5, table, ids=np.arange(5), metadata=[*FRAME.to_dict("records"), None])
    for mode in ("hybrid", "vector", "keyword"):
        assert [hit.id for hit in index.search("cat", where=where, mode=mode)] == expected


DAYS = ["2021-02-01", pd.Timestamp("2021-02-01"), "2021-02-01 10:00", "2021-02-01T23:00-05:00", "2021-02-02T01:00Z"]
PRICES = [95, "95", "250", "1e-05", "12345678901234567890", 2500.5, "N/A"]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"day": datetime.date(2021, 2, 1)}, [0, 1, 2, 3]),
        ({"day": pd.Timestamp("2021-02-01")}, [0, 1]),
        ({"day": {"gte": pd.Timestamp("2021-02-01")}}, [0, 1, 2, 3, 4]),
        ({"day": {"gt": datetime.datetime(2021, 2, 1, 9), "lte": "2021-02-01"}}, [2, 3]),
        ({"day": {"gt": pd.Timestamp("2021-02-02 02:00", tz="UTC")}}, [3]),
        ({"day": "2021-02-02T02:00+01:00"}, [4]),
        ({"day": {"gte": "2021"}}, [0, 1, 2, 3, 4]),
        ({"day": None}, [5]),
        ({"paid": None}, [2, 3, 4, 5, 6]),
        (["day>2020"], [0, 1, 2, 3, 4]),
        (["day=2021-02-02"], [4]),
        (["price>100"], [2, 4, 5]),
        (["price>1000"], [4, 5]),
        (["price>12345678901234567889"], [4]),
        (["price<.5"], [3]),
        (["paid=true"], [0, 1]),
    ],
)
def test_dates_and_numbers_are_compared_however_they_are_written(table, where, expected):
    columns = [*DAYS, pd.NaT, "unknown"], PRICES, ["TRUE", True, *[pd.NA] * 5]
    metadata = [dict(zip(("day", "price", "paid"), row, strict=True)) for row in zip(*columns, strict=True)]
    where = typed_conditions(where) if isinstance(where, list) else where
    assert [hit.index for hit in Index(["cat"] * 7, table, metadata=metadata).search("cat", where=where)] == expected


def test_what_would_change_the_wrong_texts_is_refused(table):
    index = Index(["cat", "dog", "river"], table)
    with pytest.raises(InputError, match="bools"):
        index.remove(indices=[False, False, True])
    with pytest.raises(InputError, match="should be a list, found the int"):
        index.remove(2)
    with pytest.raises(InputError, match="found a set"):
        index.add(["ice", "swim"], ids={"a", "b"})
    with pytest.raises(InputError, match="2 ids for 1 text"):
        index.add(["ice"], ids=["a", "b"])
    assert len(index) == 3


def test_a_filter_is_applied_before_the_best_are_chosen(table):
    index = Index(["the cat"] * 500 + ["money", ""], table, metadata=[{"user": int(i >= 500)} for i in range(502)])
    assert [hit.text for hit in index.search('"the cat"', where={"user": 1})] == ["money"]


STEPS = st.lists(st.dictionaries(st.integers(0, 25), st.none() | st.integers(0, 11), max_size=12), max_size=6)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(STEPS)
def test_any_history_gives_the_answers_of_a_new_index(random_table, random_texts, tmp_path_factory, steps):
    texts = [*random_texts(8), "", *random_texts(3, length=180)]
    index, model, folder = Index([], random_table), {}, tmp_path_factory.mktemp("index")
    with patch.object(_segments, "MOST_ROWS", 9):
        for turn, step in enumerate(steps):
            index.remove(gone := [name for name, number in step.items() if number is None])
            new = {name: (texts[number], {"turn": turn}) for name, number in step.items() if number is not None}
            index.add([text for text, _ in new.values()], ids=new.keys(), metadata=[{"turn": turn}] * len(new))
            model = {name: value for name, value in (model | new).items() if name not in gone}
            index.save(folder)
        index = Index.open(folder, random_table) if steps else index
    assert held(index) == [(name, *value) for name, value in model.items()]
    fresh = Index(
        [text for text, _ in model.values()], random_table, ids=list(model), metadata=[m for _, m in model.values()]
    )
    for mode in ("hybrid", "vector", "keyword"):
        for where in (None, {"turn": {"gte": 2}}):
            queries = [texts[0], texts[-1][:30]]
            for query, hits in zip(queries, index.search_batch(queries, 30, mode=mode, where=where), strict=True):
                expected = {(hit.id, hit.start): hit.score for hit in fresh.search(query, 30, mode=mode, where=where)}
                assert {(hit.id, hit.start): hit.score for hit in hits} == pytest.approx(expected, abs=1e-3)
