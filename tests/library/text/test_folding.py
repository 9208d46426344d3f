import pytest
from hypothesis import given
from hypothesis import strategies as st

from staticlookup._text import normalise
from staticlookup._text.pipeline import ENGLISH


@pytest.mark.parametrize(
    ("fold", "expected"),
    [
        (normalise.spaced, "grosse café’s x y"),
        (normalise.unspaced, "GroßeCafé’sxY"),
        (normalise.as_phrase, "große café’s x-y"),
        (normalise.as_lemma, "große_café’s_x-y"),
        (normalise.as_typed, "große cafe’s_x-y"),
        (ENGLISH.root, "grossecafe’sxy"),
    ],
)
def test_each_fold_gives_up_its_own_differences(fold, expected):
    assert fold("Große Café’s_x-Y") == expected


@given(st.text("aAéÉ _-'"))
def test_spellings_that_any_fold_joins_have_one_root(text):
    folds = (
        normalise.spaced,
        normalise.unspaced,
        normalise.as_phrase,
        normalise.as_lemma,
        normalise.as_typed,
    )
    assert {ENGLISH.root(fold(text)) for fold in folds} == {ENGLISH.root(text)}


def test_other_spellings():
    assert list(ENGLISH.other_spellings("(Colour)")) == ["(Colour)", "Colour", "color"]
    assert not list(ENGLISH.other_spellings("four"))
