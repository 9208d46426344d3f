import pytest

from staticlookup_builder.lexicon.vocabulary import as_scanned, case_of, letters


def test_each_fold_gives_up_its_own_differences():
    assert letters("Große Café’s_x-Y") == "großecafé’sxy"
    assert as_scanned("Große Café’s_x-Y") == "große café's_x y"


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
