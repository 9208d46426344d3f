import subprocess
import sys

import numpy as np
import pytest

from staticlookup._store.data import Part, TableData
from staticlookup._store.write import write_table


@pytest.fixture(scope="session")
def make_table(tmp_path_factory):
    """Write a table from a mapping of words to vectors, and any other parts."""

    def make(words, about=None, **parts):
        if words:
            parts["words"] = Part(list(words), np.array(list(words.values()), np.float32))
        folder = tmp_path_factory.mktemp("table")
        write_table(folder, TableData(parts, about or {}))
        return folder

    return make


@pytest.fixture(scope="session")
def small_table(make_table):
    return make_table({"cat": [1, 0], "dog": [0.8, 0.6], "car": [0, 1], "bus": [-0.6, 0.8]}, {"knowledge": []})


@pytest.fixture
def pair_file(tmp_path):
    """Four pairs, of which `small_table` ranks three rightly and lacks a word of the last."""
    path = tmp_path / "pairs.tsv"
    path.write_text("cat\tdog\t9\ndog\tcar\t5\ncat\tbus\t1\ncat\tzzz\t7\n")
    return path


@pytest.fixture(scope="session")
def command():
    def run(*arguments, without=()):
        hide = f"import sys; sys.modules.update(dict.fromkeys({list(without)!r}))"
        code = f"{hide}; from staticlookup._cli import main; main()"
        done = subprocess.run(
            [sys.executable, "-c", code, "eval", *map(str, arguments)], capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr
        return done

    return run
