import pytest
from hypothesis import given
from hypothesis import strategies as st

from staticlookup._text import folding
from staticlookup._text.spellings import case_of, other_spellings
from staticlookup._text.words import blank_punctuation, names_and_words


@pytest.mark.parametrize(
    ("fold", "expected"),
    [
        (folding.spaced, "grosse café’s x y"),
        (folding.unspaced, "GroßeCafé’sxY"),
        (folding.letters, "großecafé’sxy"),
        (folding.as_phrase, "große café’s x-y"),
        (folding.as_lemma, "große_café’s_x-y"),
        (folding.as_scanned, "große café's_x y"),
        (folding.as_typed, "große cafe’s_x-y"),
        (folding.as_root, "grossecafe’sxy"),
    ],
)
def test_each_fold_gives_up_its_own_differences(fold, expected):
    assert fold("Große Café’s_x-Y") == expected


@given(st.text("aAéÉ _-'"))
def test_spellings_that_any_fold_joins_have_one_root(text):
    folds = (folding.spaced, folding.unspaced, folding.letters, folding.as_phrase, folding.as_lemma, folding.as_typed)
    assert {folding.as_root(fold(text)) for fold in folds} == {folding.as_root(text)}


@pytest.mark.parametrize(
    ("word", "by_its_ends", "by_every_letter"),
    [
        ("iPhone", "lower", "lower"),
        ("Paris", "capitalised", "capitalised"),
        ("WHO", "upper", "upper"),
        ("PhD", "upper", "capitalised"),
        ("MP3", "capitalised", "upper"),
    ],
)
def test_case(word, by_its_ends, by_every_letter):
    assert (case_of(word), case_of(word, every_letter=True)) == (by_its_ends, by_every_letter)


def test_other_spellings():
    assert list(other_spellings("(Colour)")) == ["(Colour)", "Colour", "color"]
    assert not list(other_spellings("four"))


def test_the_ways_of_splitting():
    assert names_and_words("a city in New York state") == ["a", "city", "in", "New York", "state"]
    assert blank_punctuation("the u.s. army's, too.") == "the u.s. army s  too "
