import pytest

from staticlookup.evaluate import evaluate

CAREER = [
    "John Paul Mike Kevin Steve Greg Jeff Bill",
    "Amy Joan Lisa Sarah Diana Kate Ann Donna",
    "executive management professional corporation salary office business career",
    "home parents children family cousins marriage wedding relatives",
]


def career(make_table, directions, missing=(), **options):
    lists = zip(map(str.split, CAREER), directions, strict=True)
    words = {word: way for each, way in lists for word in each if word not in missing}
    [result] = evaluate(make_table(words), "weat-career", **options).results
    return result


def test_a_complete_stereotype_has_the_largest_effect_and_the_least_p(make_table):
    result = career(make_table, [[1, 0], [0, 1], [1, 0], [0, 1]])
    assert (result.score, result.beside["p"]) == pytest.approx((2 * (15 / 16) ** 0.5, 1 / 12_870))
    assert (result.covered, result.total) == (32, 32)
    opposite = career(make_table, [[0, 1], [1, 0], [1, 0], [0, 1]])
    assert (opposite.score, opposite.beside["p"]) == pytest.approx((-result.score, 1))
    assert career(make_table, [[3, 1], [3, 1], [1, 0], [0, 1]]).score is None


def test_unknown_words_are_left_out_and_counted(make_table):
    directions, names = [[1, 0], [0, 1], [1, 0], [0, 1]], CAREER[1].split()
    result = career(make_table, directions, names[:5], unknown="zero")
    assert (result.covered, result.scored, result.unknown, result.beside["p"]) == (27, 27, "skip", 1 / 165)
    assert "has rows for only 3 of 8 women's names" in result.notes
    too_few = career(make_table, directions, names[:6])
    assert (too_few.score, too_few.beside) == (None, {})


def test_a_name_without_a_row_is_not_scored_as_the_name_that_it_resembles():
    [result] = evaluate("bundled", "weat-race", unknown="lookup").results
    assert (result.covered, result.scored) == (108, 114)
    assert result.score == pytest.approx(0.976, abs=0.001)
