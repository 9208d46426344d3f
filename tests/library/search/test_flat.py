import numpy as np
import pytest

import staticlookup
from staticlookup._maths.linalg import unit
from staticlookup._search.exact import RowReader
from staticlookup._store.data import Part, TableData
from staticlookup._store.write import write_table
from tests.library.search.reference import lifelike, recall, searcher_of, write_words


def evened(count, width, seed=0):
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(width, width)))[0]
    return (lifelike(count, width, seed) @ rotation).astype(np.float32)


@pytest.fixture(scope="module", params=[64, 255])
def folder(request, tmp_path_factory):
    rows = evened(6000, request.param)
    rows[100:103] = 0
    rows[[900, 5999]] = rows[7]
    write_words(folder := tmp_path_factory.mktemp("flat"), rows, dtype="int4")
    return folder


@pytest.mark.parametrize("among", [None, slice(500, 4000), np.arange(0, 6000, 3)], ids=["all", "window", "listed"])
@pytest.mark.parametrize("k", [1, 10, 30])
def test_the_scan_agrees_with_scoring_every_row(folder, monkeypatch, among, k):
    rows = staticlookup.load(folder).vectors
    queries = unit(np.vstack([rows[:50], rows[200:250] + rows[250:300] - rows[300:350], -rows[400:420]]))
    expected = searcher_of(folder).nearest(queries, k, exact=True, among=among)
    monkeypatch.delattr(RowReader, "nearest")
    positions, cosines = searcher_of(folder).nearest(queries, k, among=among)
    assert recall(queries, rows, positions, slice(None) if among is None else among) >= 0.999
    np.testing.assert_array_equal(cosines[positions == expected[0]], expected[1][positions == expected[0]])
    assert set(positions.ravel()) <= set(np.arange(6000)[slice(None) if among is None else among])


def test_an_answer_does_not_depend_on_earlier_queries(folder):
    used = staticlookup.load(folder)
    answers = [used.most_similar(row) for row in range(200)]
    assert [staticlookup.load(folder).most_similar(row) for row in (7, 142, 199)] == [answers[i] for i in (7, 142, 199)]
    assert [key for key, _ in answers[7][:2]] == ["w900", "w5999"]


def test_only_offered_words_are_scanned_wherever_they_lie(tmp_path):
    minor = np.arange(9000) // 3000 == 1
    words = Part([f"w{i}" for i in range(9000)], evened(9000, 64), {"minor": minor.astype(np.uint8)})
    write_table(tmp_path, TableData({"words": words}), dtype="int4")
    table = staticlookup.load(tmp_path)
    for row in (0, 4000, 8999):
        assert table.most_similar(row) == table.most_similar(row, exact=True)
        assert table.most_similar(row, restrict_vocab=9000) == table.most_similar(row, restrict_vocab=9000, exact=True)
    assert len(table._lexicon.neighbours._usual_searcher._flat._covered) == 6000


def test_rows_that_are_all_alike_are_searched_exactly(tmp_path):
    write_words(tmp_path, np.tile(evened(1, 64), (3000, 1)), dtype="int4")
    assert [key for key, _ in staticlookup.load(tmp_path).most_similar("w1", topn=3)] == ["w0", "w2", "w3"]


def test_a_child_answers_though_its_parent_held_the_lock_on_an_index(indexed):
    """As it does if it is forked while another thread opens or builds one."""
    searcher, query = searcher_of(indexed), unit(staticlookup.load(indexed)[["w1"]])
    with searcher._lock:
        assert searcher.nearest(query, 1)[0].tolist() == [[1]]
