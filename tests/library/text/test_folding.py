import pytest
from hypothesis import given
from hypothesis import strategies as st

from staticlookup._text import normalise
from staticlookup._text.english import case_of, other_spellings


@pytest.mark.parametrize(
    ("fold", "expected"),
    [
        (normalise.spaced, "grosse café’s x y"),
        (normalise.unspaced, "GroßeCafé’sxY"),
        (normalise.letters, "großecafé’sxy"),
        (normalise.as_phrase, "große café’s x-y"),
        (normalise.as_lemma, "große_café’s_x-y"),
        (normalise.as_scanned, "große café's_x y"),
        (normalise.as_typed, "große cafe’s_x-y"),
        (normalise.as_root, "grossecafe’sxy"),
    ],
)
def test_each_fold_gives_up_its_own_differences(fold, expected):
    assert fold("Große Café’s_x-Y") == expected


@given(st.text("aAéÉ _-'"))
def test_spellings_that_any_fold_joins_have_one_root(text):
    folds = (
        normalise.spaced,
        normalise.unspaced,
        normalise.letters,
        normalise.as_phrase,
        normalise.as_lemma,
        normalise.as_typed,
    )
    assert {normalise.as_root(fold(text)) for fold in folds} == {normalise.as_root(text)}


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
