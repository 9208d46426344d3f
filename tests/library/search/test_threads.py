import subprocess
import sys
import threading

import pytest

from staticlookup._search.scan import one_faiss_thread, spread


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
        from staticlookup._search.scan import spread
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
