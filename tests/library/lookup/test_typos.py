"""Typos are corrected, and names and new words are left alone. `benchmarks/typos.py` measures both on thousands."""

import pytest

NEW_WORDS = "ozempic oauth webhook figma nichelle lakisha latisha tameka wegovy klarna vercel kubectl rizz delulu gpt4"
TYPOS = {
    "elephnat": "elephant",
    "pasword": "password",
    "hosptial": "hospital",
    "umbrela": "umbrella",
    "computor": "computer",
    "kitchenn": "kitchen",
    "dinosuar": "dinosaur",
    "keybpard": "keyboard",
    "chocolte": "chocolate",
    "wendesday": "Wednesday",
    "austrailia": "Australia",
}


@pytest.mark.parametrize("case", [str.lower, str.capitalize, str.upper])
def test_names_and_new_words_are_left_alone(bundled, case):
    assert [pair for word in NEW_WORDS.split() for pair in bundled.lookup(case(word)).corrections] == []


@pytest.mark.parametrize("case", [str.lower, str.capitalize, str.upper])
def test_typos_find_their_word(bundled, case):
    found = {typo: bundled.most_similar(bundled.lookup(case(typo)).vector, topn=1)[0].key for typo in TYPOS}
    assert found == TYPOS


def test_a_small_table_does_not_take_other_words_for_its_own(bundled, words_table):
    small = words_table({key: bundled[key] for key in bundled.index_to_key[:2000]})
    assert small.lookup("govrenment").corrections == (("govrenment", "government"),)
    assert [pair for word in ("mouse", "louse", "waiter", "Nichelle") for pair in small.lookup(word).corrections] == []
