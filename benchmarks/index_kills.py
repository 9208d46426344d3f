"""Kills a process that changes and saves an index, while this one keeps opening and searching it. Needs `fork`.

    python benchmarks/index_kills.py [--kills 50]

Each save takes the index from one numbered state to the next: it replaces texts in several segments, adds one and
removes one. Whatever is opened must be one whole state, and after a kill the last that was saved or the one after it.
"""

import argparse
import os
import random
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path

import staticlookup
from staticlookup.documents import Index

TEXTS = 20_000
CHANGED = range(0, TEXTS, 5000)


def advance(index, state):
    ids = [*CHANGED, f"extra {state}"]
    index.add([f"marker S{state}X of {each}" for each in ids], ids=ids, metadata=[{"state": state}] * len(ids))
    index.remove([f"extra {state - 1}"])


def state_of(folder, table):
    index = Index.open(folder, table)
    state = index.metadata(0)["state"]
    found = {hit.id: hit.metadata["state"] for hit in index.search("marker", 99, mode="keyword")}
    assert found == dict.fromkeys([*CHANGED, f"extra {state}"], state), found
    assert all(f"S{state}X" in index.text(index.position(each)) for each in found)
    assert len(index) == TEXTS + 1 and index.search("parcel P12345")[0].id == 12345
    return state


def write(folder, table, pipe):
    index = Index.open(folder, table)
    for state in range(index.metadata(0)["state"] + 1, 10**9):
        advance(index, state)
        os.write(pipe, b"(")
        index.save(folder)
        os.write(pipe, b")")


def trial(folder, table, state, pause):
    """Returns the state after the kill, what the kill met, and how often the index was opened meanwhile."""
    reading, writing = os.pipe()
    if not (writer := os.fork()):
        try:
            write(folder, table, writing)
        finally:
            os._exit(1)
    os.close(writing)
    with open(reading, "rb", buffering=0) as pipe:  # noqa: PTH123
        marks = pipe.read(1)
        seen = [state_of(folder, table) for _ in range(2)]
        os.set_blocking(reading, False)
        marks += pipe.read() or b""
        os.set_blocking(reading, True)
        while (mark := pipe.read(1)) == b")":  # until a save begins
            marks += mark
        time.sleep(pause)
        os.kill(writer, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(writer, 0)[1]) == -signal.SIGKILL, "the writer failed"
        marks += mark + pipe.read()
    saved, after, is_saving = state + marks.count(b")"), state_of(folder, table), marks.endswith(b"(")
    assert saved <= after <= saved + is_saving and state <= seen[0] <= seen[1] <= after
    met = "between saves" if not is_saving else f"in a save, leaving the {'new' if after > saved else 'old'} state"
    return after, met, len(seen)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=50)
    kills, table = parser.parse_args().kills, staticlookup.load()
    with tempfile.TemporaryDirectory() as folder:
        index = Index([f"parcel P{i} was sent" for i in range(TEXTS)], table, ids=range(TEXTS))
        for state in (0, 1):
            advance(index, state)
            start = time.perf_counter()
            index.save(folder)
            saving = time.perf_counter() - start
        outcomes, opened, pauses = Counter(), 0, random.Random(0)
        for _ in range(kills):
            state, met, count = trial(folder, table, state, pauses.uniform(0, saving))
            outcomes[met] += 1
            opened += count
        Index.open(folder, table).save(folder)
        assert [path.name for path in Path(folder).iterdir()] == ["index.sqlite"]
    print(f"{kills} kills and {state} saves; {opened} readers beside the writer each saw one whole state")
    for met, count in outcomes.most_common():
        print(f"{count:4}  {met}")


if __name__ == "__main__":
    main()
