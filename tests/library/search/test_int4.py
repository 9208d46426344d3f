"""Searching 4-bit rows: by their signs, as a processor without AVX2 does, and with no compiled code."""

import shutil

import numpy as np
import pytest

import staticlookup
from staticlookup import TableError
from staticlookup._maths.linalg import unit
from staticlookup._search.exact import RowReader
from staticlookup._search.int4 import can_scan_signs, is_compiled_for
from tests.library.search.reference import lifelike, recall, searcher_of, true_cosines
from tests.tables import Part, TableData, alter_tensors, rotation, write_table, write_words


@pytest.fixture(autouse=True, params=["signs", "no AVX2", "no compiler"])
def path(request, monkeypatch):
    assert is_compiled_for(64) or not shutil.which("cc")
    if request.param == "signs" and not can_scan_signs():
        pytest.skip("the scan of signs needs AVX2")
    if request.param == "no AVX2":
        monkeypatch.setattr("staticlookup._lookup.searcher.can_scan_signs", lambda: False)
    if request.param == "no compiler":
        monkeypatch.setattr("staticlookup._search.int4._Rows", None)
    return request.param


def evened(count, width, seed=0):
    return lifelike(count, width, seed) @ rotation(width)


@pytest.fixture(scope="module", params=[64, 255])
def int4(request, tmp_path_factory):
    rows = evened(6000, request.param)
    rows[100:103] = 0
    rows[[900, 5999]] = rows[7]
    return write_words(tmp_path_factory.mktemp("flat"), rows, dtype="int4")


@pytest.mark.parametrize("among", [None, slice(500, 4000), np.arange(0, 6000, 3)], ids=["all", "window", "listed"])
@pytest.mark.parametrize("k", [1, 10, 30])
def test_the_scan_agrees_with_scoring_every_row(int4, monkeypatch, among, k):
    rows = staticlookup.load(int4).vectors
    queries = unit(np.vstack([rows[:50], rows[200:250] + rows[250:300] - rows[300:350], -rows[400:420]]))
    expected = searcher_of(int4).nearest(queries, k, exact=True, among=among)
    monkeypatch.delattr(RowReader, "nearest")
    positions, cosines = searcher_of(int4).nearest(queries, k, among=among)
    assert recall(queries, rows, positions, slice(None) if among is None else among) >= 0.999
    np.testing.assert_array_equal(cosines[positions == expected[0]], expected[1][positions == expected[0]])
    assert set(positions.ravel()) <= set(np.arange(6000)[slice(None) if among is None else among])


def test_an_answer_does_not_depend_on_earlier_queries(int4):
    used = staticlookup.load(int4)
    answers = [used.most_similar(row) for row in range(200)]
    assert [staticlookup.load(int4).most_similar(row) for row in (7, 142, 199)] == [answers[i] for i in (7, 142, 199)]
    assert [key for key, _ in answers[7][:2]] == ["w900", "w5999"]


def test_only_searchable_words_answer_wherever_they_lie(tmp_path):
    minor = np.arange(9000) // 3000 == 1
    words = Part([f"w{i}" for i in range(9000)], evened(9000, 64), {"minor": minor.astype(np.uint8)})
    write_table(tmp_path, TableData({"words": words}), dtype="int4")
    table = staticlookup.load(tmp_path)
    for row in (0, 4000, 8999):
        assert table.most_similar(row) == table.most_similar(row, exact=True)
        assert table.most_similar(row, restrict_vocab=9000) == table.most_similar(row, restrict_vocab=9000, exact=True)


def test_rows_that_are_all_alike_are_searched_exactly(tmp_path):
    write_words(tmp_path, np.tile(evened(1, 64), (3000, 1)), dtype="int4")
    assert [key for key, _ in staticlookup.load(tmp_path).most_similar("w1", topn=3)] == ["w0", "w2", "w3"]


def test_scores_are_true_cosines_whatever_the_query(int4):
    rows = staticlookup.load(int4).vectors
    queries = unit(np.vstack([np.eye(rows.shape[1])[-3:], np.ones(rows.shape[1]), evened(40, rows.shape[1], seed=1)]))
    for k in (10, len(rows)):
        positions, cosines = searcher_of(int4).nearest(queries, k)
        assert recall(queries, rows, positions) >= 0.995
        np.testing.assert_allclose(cosines, np.take_along_axis(true_cosines(queries, rows), positions, 1), atol=1e-6)


def test_a_zero_row_is_nearer_than_rows_that_point_away(tmp_path):
    rows = evened(3000, 64) + 40 * evened(1, 64, seed=1)
    rows[1234] = 0
    assert staticlookup.load(write_words(tmp_path, rows, dtype="int4")).most_similar(-rows[0])[0] == ("w1234", 0)


def test_a_damaged_row_is_reported(int4, tmp_path):
    folder = shutil.copytree(int4, tmp_path / "copy")
    alter_tensors(folder / "words.safetensors", lambda tensors: tensors["scales"].put(900, np.nan))
    for key in ("w7", "w900"):
        with pytest.raises(TableError, match="NaN"):
            staticlookup.load(folder).most_similar(key)
