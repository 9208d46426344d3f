"""Typos are corrected, and names and new words are left alone. `benchmarks/typos.py` measures both on thousands."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

import staticlookup

NEW_WORDS = "ozempic oauth webhook figma nichelle lakisha latisha tameka wegovy klarna vercel kubectl rizz delulu gpt4"
TYPOS = {
    "elephnat": "elephant",
    "pasword": "password",
    "hosptial": "hospital",
    "umbrela": "umbrella",
    "computor": "computer",
    "kitchenn": "kitchen",
    "dinasour": "dinosaur",
    "keybpard": "keyboard",
    "chocolte": "chocolate",
    "wendesday": "Wednesday",
    "austrailia": "Australia",
}


@pytest.fixture(scope="module")
def bundled():
    return staticlookup.load()


@pytest.mark.parametrize("case", [str.lower, str.capitalize, str.upper])
def test_names_and_new_words_are_left_alone(bundled, case):
    assert [pair for word in NEW_WORDS.split() for pair in bundled.lookup(case(word)).corrections] == []


@pytest.mark.parametrize("case", [str.lower, str.capitalize, str.upper])
def test_typos_find_their_word(bundled, case):
    found = {typo: bundled.most_similar(bundled.lookup(case(typo)).vector, topn=1)[0].key for typo in TYPOS}
    assert found == TYPOS


@pytest.mark.parametrize(
    ("code", "typo", "meant", "name"),
    [
        ("es", "elefnate", "elefante", "Nichelle"),
        ("de", "Krankehnaus", "Krankenhaus", "Ozempic"),
        ("fr", "ordinatuer", "ordinateur", "figma"),
        ("ru", "бибилотека", "библиотека", "Оземпик"),
    ],
)
def test_other_languages_tell_them_apart_too(bundled, code, typo, meant, name):
    language = bundled.language(code)
    assert [language.lookup(word).corrections for word in (typo, name)] == [((typo, meant),), ()]


def test_a_small_table_does_not_take_other_words_for_its_own(bundled, tmp_path):
    small = bundled.save(tmp_path / "small", words=bundled.index_to_key[:2000])
    assert small.lookup("govrenment").corrections == (("govrenment", "government"),)
    assert [pair for word in ("mouse", "louse", "waiter", "Nichelle") for pair in small.lookup(word).corrections] == []


@given(text=st.text("acetsoé ", max_size=6), edits=st.integers(0, 2))
def test_near_keys_agree_with_comparing_every_key(table, text, edits):
    near = table._near
    distances = [(OSA.distance(text.replace("é", "e"), key), position) for position, key in enumerate(near.keys)]
    assert near.within(text, edits) == sorted(each for each in distances if each[0] <= edits)
