import numpy as np
import pytest

from staticlookup import InputError
from staticlookup.evaluate import evaluate
from staticlookup_builder.refine import entailment_distance
from tests.builder.refine.tables import findings, refined, unit, words, write_lines
from tests.tables import noise, opened, table_of

PAIRS, UNSEEN = 600, 100


@pytest.fixture(scope="module")
def kinds(tmp_path_factory):
    """Word i is a kind of word PAIRS + i. They share a topic, and the first dimension tells which is general."""
    folder, rows = tmp_path_factory.mktemp("kinds"), np.tile(noise(PAIRS, 16), (2, 1)) + 0.3 * noise(2 * PAIRS, 16, 1)
    rows[:, 0] = np.repeat([-1, 1], PAIRS)
    pairs = [(f"w{i}", f"w{PAIRS + i}") for i in range(PAIRS)]
    # No pair of this file is a constraint, but it names both words of the first hundred.
    crossed = [(f"w{i}", f"W{PAIRS + (i + 1) % UNSEEN}") for i in range(UNSEEN)]
    files = write_lines(folder / "kinds.tsv", pairs), write_lines(folder / "unseen.tsv", crossed)
    return table_of(unit(rows)), "hypernyms={},unseen={}".format(*files)


def test_entailment_carries_over_to_words_that_no_constraint_names(kinds):
    data, settings = kinds
    result = refined(data, f"glen:{settings},epochs=15,rate=0.01")
    narrow, broad = words(result)[:UNSEEN], words(result)[PAIRS : PAIRS + UNSEEN]
    assert (entailment_distance(narrow, broad) < entailment_distance(broad, narrow)).mean() > 0.95
    assert (entailment_distance(narrow, broad) < entailment_distance(narrow, broad[::-1])).mean() > 0.95
    assert (findings(result)["hypernyms"], findings(result)["unseen_words"]) == (PAIRS - UNSEEN, 2 * UNSEEN)
    assert findings(result)["held_out_direction_after"] > 0.95


def test_lear_leaves_those_words_as_they_were(kinds):
    data, settings = kinds
    result = words(refined(data, f"lear:{settings}"))
    np.testing.assert_allclose(result[:UNSEEN], words(data)[:UNSEEN], atol=1e-5)
    assert not np.allclose(result[UNSEEN], words(data)[UNSEEN], atol=0.01)


def test_unseen_words_count_as_left_out(kinds, tmp_path):
    data, settings = kinds
    rated = write_lines(tmp_path / "rated.tsv", [(f"w{i}", f"w{i + 1}", i) for i in range(20)])
    [result] = evaluate(opened(tmp_path / "out", refined(data, f"glen:{settings},epochs=1")), rated).results
    assert any("step glen" in note and "left out unseen.tsv" in note for note in result.notes)


def test_a_seed_gives_one_result(kinds):
    data, settings = kinds
    np.testing.assert_array_equal(*(words(refined(data, f"glen:{settings},epochs=1")) for _ in range(2)))


def test_too_few_pairs_are_refused(kinds, tmp_path):
    with pytest.raises(InputError, match="needs 20 pairs with a hypernym to learn from, found 1"):
        refined(kinds[0], f"glen:hypernyms={write_lines(tmp_path / 'one.tsv', [('w7', 'w9')])}")
