import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from staticlookup import InputError
from staticlookup._maths.linalg import unit
from staticlookup._search import exact
from staticlookup._store.read import StoredTable
from tests.library.search.reference import lifelike, searcher_of, true_cosines
from tests.tables import noise, write_words

small_numbers = st.integers(-3, 3)


@given(st.data(), st.integers(1, 30), st.integers(1, 4), st.sampled_from(["float32", "float16", "int8"]), st.booleans())
def test_agrees_with_scoring_every_row(tmp_path_factory, data, count, width, dtype, compact):
    folder = tmp_path_factory.mktemp("exact")
    write_words(folder, data.draw(arrays("f4", (count, width), elements=small_numbers)), dtype=dtype, compact=compact)
    queries = unit(data.draw(arrays("f4", (data.draw(st.integers(0, 5)), width), elements=small_numbers)))
    listed = st.lists(st.integers(0, count - 1), unique=True).map(lambda chosen: np.array(chosen, int))
    among, k = data.draw(st.none() | st.slices(count) | listed), data.draw(st.integers(0, count + 2))
    allowed = np.arange(count)[slice(None) if among is None else among]
    truth = true_cosines(queries, StoredTable(folder).part("words").take(slice(None)))

    with pytest.MonkeyPatch.context() as patch:  # so that a few rows span several blocks, segments and groups
        for name, value in {"_BLOCK_VALUES": 8, "_WIDE_BLOCK_VALUES": 12, "_MAX_SCORES": 14, "_MAX_QUERIES": 2}.items():
            patch.setattr(exact, name, value)
        positions, cosines = searcher_of(folder).nearest(queries, k, among=among)
        every = searcher_of(folder).cosines(queries, among)

    np.testing.assert_allclose(every, truth[:, allowed], atol=1e-6)
    np.testing.assert_allclose(cosines, -np.sort(-truth[:, allowed])[:, :k], atol=1e-6)
    np.testing.assert_allclose(cosines, np.take_along_axis(truth, positions, axis=1), atol=1e-6)
    assert np.abs(every).max(initial=0) <= 1 and np.abs(cosines).max(initial=0) <= 1
    for found, scores in zip(positions, cosines, strict=True):
        assert len(set(found) & set(allowed)) == len(found)
        assert (np.diff(found)[np.diff(scores) == 0] > 0).all()


@pytest.mark.parametrize("batch", [1, 7])
def test_copies_of_a_row_tie_wherever_they_lie(tmp_path, batch):
    rows = lifelike(1_003, 77, seed=2)
    rows[5::7] = rows[1_002] = rows[5]
    write_words(tmp_path, rows)
    positions, cosines = searcher_of(tmp_path).nearest(unit(rows[5] + lifelike(batch, 77, seed=3) / 100), 20)
    assert (positions == np.arange(5, 145, 7)).all()
    assert (cosines == cosines[:, :1]).all()


def test_a_zero_query_is_no_nearer_to_one_row_than_another(indexed, rows):
    positions, cosines = searcher_of(indexed).nearest(unit(rows[[100, 5]]), 3)
    assert positions[0].tolist() == [0, 1, 2] and cosines[0].tolist() == [0, 0, 0]
    assert positions[1, 0] == 5


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_query_that_is_not_finite_is_refused(indexed, value):
    with pytest.raises(InputError, match="NaN or infinity"):
        searcher_of(indexed).nearest(np.full((1, 150), value, np.float32), 3)


def test_a_narrow_table_is_never_widened_whole(tmp_path, rows):
    write_words(tmp_path, rows, dtype="int8", compact=True)
    searcher = searcher_of(tmp_path)
    tracemalloc.start()
    searcher.nearest(unit(rows[:1]), 10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 4


@pytest.mark.parametrize("count", [1, 3, 40, 2000])
@pytest.mark.parametrize("cosine", [True, False])
def test_a_batch_agrees_with_sorting_every_score(count, cosine):
    rows, queries, penalties = lifelike(1_013, 9, seed=0), noise(70, 9), noise(1, 1_013)[0] / 100
    rows[-1], rows[5] = 50 * queries[0], 0  # the last lies beyond the last whole group
    truth = (true_cosines(queries, rows) if cosine else queries @ rows.T) - penalties
    positions, scores = exact.nearest_rows(queries, rows, count, cosine=cosine, penalties=penalties)
    np.testing.assert_allclose(scores, -np.sort(-truth)[:, :count], atol=1e-4)
    np.testing.assert_allclose(scores, np.take_along_axis(truth, positions, axis=1), atol=1e-4)


def test_the_best_of_many_rows_are_found_wherever_they_lie(tmp_path):
    rows = lifelike(1_013, 9, seed=0)
    queries = unit(rows[::-1][:100])
    positions, _ = searcher_of(write_words(tmp_path, rows)).nearest(queries, 3)
    assert (positions == np.argsort(-true_cosines(queries, rows))[:, :3]).all()
