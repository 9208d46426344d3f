"""The lexicon's policies, over keys in memory and over a stored index, and its search for near keys."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from staticlookup._lookup.lexicon import Lexicon
from staticlookup._table import lexicon_of

KEYS = ["Apple", "apple", "Ice_Cream", "ice_cream", "Paris", unicodedata.normalize("NFD", "café")]


@pytest.mark.parametrize(
    ("policy", "rows"),
    [
        ("lookup", [1, 0, 3, 2, 4, 5, None]),
        ("any case", [1, 0, 2, None, 4, 5, None]),
        ("lower", [1, 1, 3, None, None, 5, None]),
        ("gensim", [0, 0, None, None, 4, 5, None]),
        ("exact", [1, None, None, None, None, 5, None]),
        ("key", [1, None, None, None, None, None, None]),
    ],
)
def test_a_policy_finds_the_same_rows_in_memory_and_in_a_table(words_table, policy, rows):
    texts = ["apple", "APPLE", "ice cream", "ICE-CREAM", "paris", "café", "pear"]
    for lexicon in (Lexicon(KEYS), lexicon_of(words_table({key: [1, 0] for key in KEYS}))):
        assert [lexicon.find(text, policy) for text in texts] == rows


@given(text=st.text("acetsoé ", max_size=6), edits=st.integers(0, 2))
def test_near_keys_agree_with_comparing_every_key(table, text, edits):
    near = lexicon_of(table).near
    distances = [(OSA.distance(text.replace("é", "e"), key), position) for position, key in enumerate(near.typed)]
    assert near.within(text, edits) == sorted(each for each in distances if each[0] <= edits)
