import os
import shutil
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import faiss
import numpy as np
import pytest

import staticlookup
from staticlookup import TableError
from staticlookup._maths.linalg import unit
from staticlookup._search import approximate
from staticlookup._search.approximate import one_faiss_thread
from staticlookup._search.exact import RowReader
from staticlookup._search.ivf import _encode, read_index
from staticlookup._search.threads import spread
from staticlookup._store.read import StoredTable
from tests.library.search.reference import lifelike, recall, searcher_of, true_cosines
from tests.tables import alter_tensors, write_table, write_words

INDEX = "words.search.safetensors"


@pytest.fixture
def scored_exactly(monkeypatch):
    """The number of queries in each call of the exact path: a test of the index must not pass by falling back."""
    calls, nearest = [], RowReader.nearest

    def counting(self, queries, k, among):
        calls.append(len(queries))
        return nearest(self, queries, k, among)

    monkeypatch.setattr(RowReader, "nearest", counting)
    return calls


@pytest.fixture
def copy(tmp_path, indexed):
    return shutil.copytree(indexed, tmp_path / "copy")


@pytest.fixture(scope="module")
def queries(rows):
    return unit(rows[200::140])


def same(first, second):
    return all(np.array_equal(*pair) for pair in zip(first, second, strict=True))


def index_of(folder):
    table = StoredTable(folder)
    return read_index(table.tensors("words.search"), len(table.part("words")), table.manifest.dimensions, folder)


@pytest.mark.parametrize("kind", ["row", "analogy", "mean", "other level", "noise"])
def test_recall_and_true_cosines(indexed, rows, other_level, scored_exactly, kind):
    random = np.random.default_rng(5)
    some = unit(rows[random.integers(200, len(rows), (20, 300))])
    kinds = {"row": some[0], "analogy": some[0] - some[1] + some[2], "mean": some.sum(axis=0)}
    queries = unit((kinds | {"other level": other_level, "noise": random.standard_normal((300, 150))})[kind])
    positions, cosines = searcher_of(indexed).nearest(queries, 10)
    assert sum(scored_exactly) < len(queries) / 2
    assert recall(queries, rows, positions) >= 0.99
    np.testing.assert_allclose(cosines, np.take_along_axis(true_cosines(queries, rows), positions, 1), atol=1e-6)
    assert (np.diff(cosines) <= 0).all()


@pytest.mark.parametrize("k", [1, 100, 5_000])
def test_any_number_of_neighbours(indexed, rows, queries, k):
    positions, _ = searcher_of(indexed).nearest(queries[:60], k)
    assert positions.shape == (60, k)
    assert recall(queries[:60], rows, positions) >= 0.99


@pytest.mark.parametrize("among", [slice(20, 27_990), np.delete(np.arange(28_000), np.s_[200::700])])
def test_a_large_subset_is_searched_through_the_index(indexed, rows, queries, scored_exactly, among):
    positions, _ = searcher_of(indexed).nearest(queries, 10, among=among)
    assert sum(scored_exactly) < len(queries) / 2
    assert np.isin(positions, np.arange(len(rows))[among]).all()
    assert recall(queries, rows, positions, among) >= 0.99


def test_exact_is_exact_and_needs_no_index(copy, rows, queries):
    alter_tensors(copy / INDEX, lambda tensors: tensors.pop("lists"))
    assert recall(queries, rows, searcher_of(copy).nearest(queries, 10, exact=True)[0]) == 1


def test_faiss_ranks_as_decoding_the_codes_does(indexed, rows, queries):
    coded = _encode(RowReader.of(rows, "words"), np.random.default_rng(0))
    estimates = coded.estimates(queries[:20], np.arange(len(rows)))
    found = approximate.Scanner(index_of(indexed)).scan(queries[:20], 10, len(coded.centroids), 50, None)
    np.testing.assert_allclose(np.take_along_axis(estimates, found, 1), -np.sort(-estimates)[:, :50], atol=0.01)


def test_threads_batches_and_single_queries_agree(indexed, queries):
    shared = searcher_of(indexed)
    with ThreadPoolExecutor(4) as pool:
        positions, cosines = zip(*pool.map(lambda query: shared.nearest(query[None], 10), queries), strict=True)
    assert same(searcher_of(indexed).nearest(queries, 10), (np.concatenate(positions), np.concatenate(cosines)))


def test_a_lone_query_shared_among_threads_finds_the_same(indexed, queries, monkeypatch):
    expected = searcher_of(indexed).nearest(queries[:30], 10)
    monkeypatch.setattr(approximate, "_BYTES_PER_THREAD", 1_000)
    monkeypatch.setattr(approximate, "faiss_threads", lambda: 3)
    shared = searcher_of(indexed)
    with ThreadPoolExecutor(1) as pool:  # whose OpenMP settings end with it
        positions, cosines = zip(*pool.map(lambda query: shared.nearest(query[None], 10), queries[:30]), strict=True)
    assert same(expected, (np.concatenate(positions), np.concatenate(cosines)))


def test_padding_from_a_stage_that_runs_dry_comes_last(indexed, queries):
    allowed = np.packbits(np.arange(28_000) < 500, bitorder="little")
    found = approximate.Scanner(index_of(indexed)).scan(queries, 13, 8, 600, allowed)
    assert (np.sort(found[:, :500]) == np.arange(500)).all() and (found[:, 500:] == -1).all()


def test_a_scan_goes_on_while_far_lists_give_neighbours(indexed):
    index, queries = index_of(indexed), unit(np.random.default_rng(0).standard_normal((100, 150)))
    from_few, from_all = (
        approximate.Scanner(index).scan(queries, 13, first, 60, None) for first in (8, len(index.sizes))
    )
    # A twentieth of the lists is far fewer than calibration would start with.
    assert np.mean([np.isin(every[:10], few) for every, few in zip(from_all, from_few, strict=True)]) >= 0.95


def test_the_lists_are_scanned_where_they_are_mapped(indexed):
    index = index_of(indexed)
    tracemalloc.start()
    scanner = approximate.Scanner(index)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.shares_memory(scanner._memory, index.lists)
    assert peak < index.lists.nbytes / 4


def test_lists_are_copied_where_faiss_cannot_borrow_them(indexed, queries, monkeypatch):
    expected = approximate.Scanner(index_of(indexed)).scan(queries, 5, 50, 30, None)
    monkeypatch.delattr(faiss, "OnDiskInvertedLists")
    assert np.array_equal(approximate.Scanner(index_of(indexed)).scan(queries, 5, 50, 30, None), expected)


def test_an_index_saved_again_without_alignment_still_works(copy, indexed, queries):
    for extra in ("a", "b" * 9):
        alter_tensors(copy / INDEX, lambda tensors, extra=extra: tensors.update({extra: np.zeros(1, np.uint64)}))
        assert same(searcher_of(copy).nearest(queries, 10), searcher_of(indexed).nearest(queries, 10))


def test_writing_gives_the_same_bytes_every_time(tmp_path, data, indexed):
    assert write_table(tmp_path, data).files == StoredTable(indexed).manifest.files


def test_a_compact_table_builds_an_index_once_it_would_pay(tmp_path, data, queries, scored_exactly, monkeypatch):
    monkeypatch.setattr("staticlookup._lookup.searcher._SCANS_PER_BUILD", 10)
    assert INDEX not in write_table(tmp_path, data, dtype="int8", compact=True).files
    compact = searcher_of(tmp_path)
    compact.nearest(queries[:1], 10)
    assert scored_exactly == [1]
    compact.nearest(queries, 10)
    scored_exactly.clear()
    positions, _ = compact.nearest(queries, 10)
    assert sum(scored_exactly) < 10
    assert recall(queries, StoredTable(tmp_path).part("words").take(slice(None)), positions) >= 0.99


@pytest.mark.parametrize("shape", ["zero", "one row", "a few rows", "a line", "half zero", "half one row"])
def test_degenerate_tables_are_searched_rightly(tmp_path, shape):
    rows = lifelike(16_400, 256, seed=4)
    queries = unit(rows[:40] + rows[40:80])
    if shape == "a line":
        rows = rows[0] + np.linspace(0, 1, len(rows), dtype=np.float32)[:, None] * rows[1]
    elif shape == "a few rows":
        rows = np.resize(rows[:5], rows.shape)
    else:
        rows[:: 2 if "half" in shape else 1] = 0 if "zero" in shape else rows[0]
    write_words(tmp_path, rows)
    assert recall(queries, rows, searcher_of(tmp_path).nearest(queries, 10)[0]) >= 0.99


@pytest.mark.parametrize("cause", ["a later index", "another layout", "torch installed on macOS"])
def test_search_is_exact_where_the_index_cannot_be_used(copy, rows, queries, monkeypatch, scored_exactly, cause):
    if cause == "a later index":
        alter_tensors(copy / INDEX, lambda tensors: tensors.update(version=np.array(2, np.uint32), lists=np.zeros(1)))
    elif cause == "another layout":
        monkeypatch.setattr(approximate, "interleaved", lambda codes: codes.ravel()[::2].copy())
        monkeypatch.setattr(approximate, "_layout_is_ours", approximate._layout_is_ours.__wrapped__)
    else:
        monkeypatch.setattr(sys, "platform", "darwin")
        monkeypatch.delitem(sys.modules, "torch", raising=False)
        (copy.parent / "torch.py").touch()
        monkeypatch.syspath_prepend(copy.parent)
        monkeypatch.setattr(approximate, "_has_torch", approximate._has_torch.__wrapped__)
    assert recall(queries, rows, searcher_of(copy).nearest(queries, 10)[0]) == 1
    assert scored_exactly == [len(queries)]


def set_positions(tensors, value):
    start = 0
    for size in tensors["sizes"].tolist():
        capacity = size + -size % 32
        start += capacity * (tensors["rotation"].shape[1] // 4) // 8
        tensors["lists"][start : start + capacity] = value
        start += capacity


DAMAGE = {
    "no lists": lambda tensors: tensors.pop("lists"),
    "no version": lambda tensors: tensors.pop("version"),
    "short lists": lambda tensors: tensors.update(lists=tensors["lists"][:-4]),
    "huge list": lambda tensors: tensors["sizes"].put(0, 2**32 - 1),
    "lost rows": lambda tensors: tensors["sizes"].put(0, 0),
    "no sizes": lambda tensors: tensors.update(sizes=np.zeros(0, np.uint32)),
    "signed sizes": lambda tensors: tensors.update(sizes=tensors["sizes"].astype(np.int32)),
    "narrow rotation": lambda tensors: tensors.update(rotation=tensors["rotation"][:, :8].copy()),
    "NaN centroid": lambda tensors: tensors["centroids"].put(3, np.nan),
    "infinite level": lambda tensors: tensors["levels"].put(3, np.inf),
    "a list past the end": lambda tensors: tensors["homes"].put(5, 60_000),
    "huge depth": lambda tensors: tensors["depth"].fill(2**31),
    "no probes": lambda tensors: tensors["probes"].fill(0),
    "a row past the end": lambda tensors: set_positions(tensors, 28_000),
    "a negative row": lambda tensors: set_positions(tensors, 2**64 - 5),
    "one row throughout": lambda tensors: set_positions(tensors, 3),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_reported(copy, queries, damage):
    alter_tensors(copy / INDEX, DAMAGE[damage])
    with pytest.raises(TableError, match=r"words\.search\.safetensors: the search index is damaged"):
        searcher_of(copy).nearest(queries[:3], 10)


@pytest.mark.parametrize("name", ["rotation", "levels", "centroids"])
def test_an_index_of_zeros_does_not_crash_faiss(copy, rows, queries, name):
    alter_tensors(copy / INDEX, lambda tensors: tensors[name].fill(0))
    positions, cosines = searcher_of(copy).nearest(queries[:5], 10)
    np.testing.assert_allclose(cosines, np.take_along_axis(true_cosines(queries[:5], rows), positions, 1), atol=1e-6)


def test_the_index_of_other_rows_gives_way_to_exact_search(copy, rows, queries):
    others = np.random.default_rng(0).standard_normal(rows.shape, np.float32)
    alter_tensors(copy / "words.safetensors", lambda tensors: tensors.update(vectors=others))
    assert recall(queries[:30], others, searcher_of(copy).nearest(queries[:30], 10)[0]) == 1


def run_python(code, *arguments):
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, env=environment)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_only_an_indexed_search_imports_faiss(indexed, tmp_path):
    code = """if True:
        import sys, staticlookup
        table = staticlookup.load(sys.argv[1])
        table.save(sys.argv[2])
        table.most_similar("w1", exact=True)
        print("faiss" in sys.modules)
        staticlookup.load(sys.argv[2]).most_similar("w1")
        print("faiss" in sys.modules)
    """
    assert run_python(code, indexed, tmp_path) == ["False", "True"]


@pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only on Linux")
def test_a_forked_child_can_search_after_its_parent(indexed):
    code = """if True:
        import multiprocessing, sys, staticlookup, warnings
        warnings.simplefilter("ignore")
        table = staticlookup.load(sys.argv[1])
        def search(_):
            return table.most_similar_batch([f"w{i}" for i in range(200, 400)])
        expected = search(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(search, range(2)) == [expected] * 2)
    """
    assert run_python(code, indexed) == ["True"]


@pytest.mark.parametrize(
    ("options", "exactly"), [("OPTIMIZE GENERIC ", [5]), ("OPTIMIZE DD ", [5]), ("DD AVX2 ", []), ("NEON ", [])]
)
def test_without_simd_a_batch_is_exact_and_one_query_is_scanned(
    indexed, rows, monkeypatch, scored_exactly, options, exactly
):
    monkeypatch.setattr("faiss.get_compile_options", lambda: options)
    searcher, queries = searcher_of(indexed), unit(rows[:5])
    assert recall(queries[:1], rows, searcher.nearest(queries[:1], 10)[0]) == 1
    assert recall(queries, rows, searcher.nearest(queries, 10)[0]) == 1
    assert scored_exactly == exactly


def test_a_child_answers_though_its_parent_held_the_lock_on_an_index(indexed):
    """As it does if it is forked while another thread opens or builds one."""
    searcher, query = searcher_of(indexed), unit(staticlookup.load(indexed)[["w1"]])
    with searcher._lock:
        assert searcher.nearest(query, 1)[0].tolist() == [[1]]


def test_results_keep_their_order_and_calls_may_nest():
    def row(i):
        return spread(lambda j: (i, j), range(4), threads=2)

    assert spread(row, range(6), threads=2) == [[(i, j) for j in range(4)] for i in range(6)]


def test_a_helper_works_beside_the_caller_and_its_error_is_raised():
    both = threading.Barrier(2, timeout=120)

    def work(job):
        both.wait()
        return 1 / job

    with pytest.raises(ZeroDivisionError):
        spread(work, [1, 0], threads=2)


def test_a_thread_that_outlives_the_main_one_is_still_served():
    code = """if True:
        import threading
        from staticlookup._search.threads import spread
        threading.Thread(target=lambda: (threading.main_thread().join(), print(spread(abs, [-1, -2], 2)))).start()
    """
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[1, 2]\n"


def test_overlapping_calls_restore_a_thread_count_that_the_process_shares(monkeypatch):
    counts = [4]
    monkeypatch.setattr("faiss.omp_get_max_threads", lambda: counts[-1])
    monkeypatch.setattr("faiss.omp_set_num_threads", counts.append)
    monkeypatch.setattr(sys, "platform", "win32")
    first, second = one_faiss_thread(), one_faiss_thread()
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert counts[-1] == 1
    assert counts[-1] == 4
