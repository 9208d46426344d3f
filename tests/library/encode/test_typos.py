"""Words that have no sentence row: typos, names, and the table's rarer words."""

import pytest

import staticlookup


@pytest.fixture(scope="module")
def bundled():
    return staticlookup.load()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("pasword", "password"),
        ("Pasword reset", "password reset"),
        ("elephnat", "elephant"),
        ("my acount was blovked", "my account was blocked"),
        ("a refnud to my credit cardd", "a refund to my credit card"),
        ("the ezchange rate", "the exchange rate"),
    ],
)
def test_a_typo_counts_as_the_word_that_was_meant(bundled, typed, meant):
    assert bundled.encode(typed) @ bundled.encode(meant) > 0.99


@pytest.mark.parametrize(
    ("word", "lookalike"),
    [
        ("Ozempic", "Olympic"),
        ("oauth", "oath"),
        ("figma", "sigma"),
        ("Nichelle", "Michelle"),
        ("nichelle sings", "michelle sings"),
        ("Lakisha", "Larissa"),
        ("form", "from"),
        ("bread", "dread"),
    ],
)
def test_a_name_or_a_real_word_is_left_alone(bundled, word, lookalike):
    assert bundled.encode(word) @ bundled.encode(lookalike) < 0.9


def test_a_word_with_no_sentence_row_counts_by_its_own(bundled):
    assert bundled.guessed_words("hostname regex timezone pasword") == ["pasword"]
    rare = [word for word in bundled.index_to_key[100_000::400] if word.isalpha() and word.islower() and word[5:]]
    assert bundled.guessed_words(" ".join(rare)) == []
    assert min(bundled.similarity(bundled.encode(word), word) for word in rare) > 0.5


def test_a_text_gets_one_vector_whatever_came_before(bundled):
    fresh = staticlookup.load()
    first = fresh.encode("a credit card")
    fresh.encode("pasword")
    assert (fresh.encode("a credit card") == first).all()
