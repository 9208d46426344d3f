import sys
from types import SimpleNamespace

import numpy as np
import pytest

from staticlookup._cli import main
from staticlookup.evaluate import evaluate
from staticlookup.evaluate._datasets import DataFolder
from staticlookup.evaluate._tasks.catalogue import load_task
from tests.tables import Part, TableData, write_table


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


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `staticlookup eval` as if the modules `without` were not installed."""

    def run(*arguments, without=()):
        monkeypatch.setattr(sys, "argv", ["staticlookup", "eval", *map(str, arguments)])
        for name in without:
            monkeypatch.setitem(sys.modules, name, None)
        with pytest.raises(SystemExit) as ended:
            main()
        code, (out, err) = ended.value.code, capsys.readouterr()
        return SimpleNamespace(returncode=int(bool(code)), stdout=out, stderr=f"{err}{code or ''}")

    return run


@pytest.fixture
def stand_in(tmp_path):
    """Returns the results of a task whose public files are replaced by these texts, given by name."""

    def run(table, task, files, **options):
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        paths = iter(tmp_path / name for name in files)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(DataFolder, "files", lambda folder, dataset: list(paths))
            return evaluate(table, task, **options).results

    return run


@pytest.fixture(scope="session")
def task_data(data_folder):
    """Reads a task's public data, from which a test can make a table to suit it."""
    return load_task
