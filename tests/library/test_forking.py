"""A server forks its workers whenever it likes, also while another thread makes a table's first call."""

import subprocess
import sys

import pytest

import staticlookup

# Children are forked at several moments of the call. One that hangs is ended by its alarm, and answers nothing.
FORK_MEANWHILE = """
import os, signal, sys, threading, time, warnings
import staticlookup
from staticlookup.documents import Index

warnings.simplefilter("ignore", DeprecationWarning)
table = staticlookup.load()
call = lambda: repr(eval(sys.argv[1]))
answers, children = [], []
thread = threading.Thread(target=lambda: answers.append(call()))
thread.start()
pause = 0.002
while not children or (thread.is_alive() and len(children) < 4):
    time.sleep(pause)
    pause *= 4
    reader, writer = os.pipe()
    if not (child := os.fork()):
        signal.alarm(60)
        os.write(writer, call().encode())
        os._exit(0)
    os.close(writer)
    children.append(reader)
thread.join()
assert {os.read(reader, 60_000).decode() for reader in children} == set(answers)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only on Linux")
@pytest.mark.parametrize(
    "call",
    [
        "table.tag('The bank lent money.')",
        "table.most_similar('cat')",
        "table.lookup('elephnat').parts",
        "Index(['a dog', 'a car'], table).search('puppy')",
    ],
)
def test_a_child_answers_though_another_thread_was_making_the_first_call(call):
    command = [sys.executable, "-c", FORK_MEANWHILE, call]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert finished.returncode == 0, finished.stderr


AFTER_WARMING_UP = """
import tracemalloc
import staticlookup

table = staticlookup.load()
table.warm_up()
tracemalloc.start()
table.lookup("elephnat"), table.lookup("giraffeless"), table.senses_of("mice"), table.meanings("spring")
table.most_similar("gray", exclude_variants=True), table.most_similar(["king", "woman"], ["man"])
table.encode(["My acount was blocked.", "Zoë’s café"]), table.tag("She sat on the river bank.")
print(tracemalloc.get_traced_memory()[1])
"""


def test_after_warming_up_a_first_call_builds_nothing():
    """Without it, these calls allocate about 100 MB."""
    assert int(subprocess.check_output([sys.executable, "-c", AFTER_WARMING_UP], timeout=300)) < 2_000_000


@pytest.mark.parametrize("rows", [1, 3])
def test_any_table_warms_up_and_answers_the_same(words_table, table, folder, rows):
    small = words_table({f"w{i}": [1, i] for i in range(rows)})
    fresh = staticlookup.load(folder)
    for each in (small, fresh, fresh.senses, fresh.synsets):
        each.warm_up()
    assert len(small.most_similar("w0")) == rows - 1
    assert fresh.most_similar("cat") == table.most_similar("cat")
    assert fresh.lookup("elephnat") == table.lookup("elephnat")
