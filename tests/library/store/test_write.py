import os
import pickle
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from staticlookup import InputError, TableError, load
from staticlookup._store import read, write
from staticlookup._store.read import StoredTable
from tests.tables import Part, TableData, write_table


def words(keys, vectors=None, **columns):
    vectors = np.ones((len(keys), 2)) if vectors is None else vectors
    return TableData({"words": Part(keys, np.asarray(vectors, np.float32), **columns)})


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (words(["a", "b"], [[1, 1], [1, np.nan]]), {}, "'b' holds NaN"),
        (words(["a", "b"], [[-np.inf, 1], [1, 1]]), {"dtype": "int8"}, "'a' holds NaN, infinity"),
        (words(["a"], [[1e30, 1]]), {}, "too large for float32"),
        (words(["a"], [[70_000, 1]]), {"dtype": "float16"}, "too large for float16"),
        (words(["a", "b", "a"]), {}, "'a' appears twice"),
        (words([""]), {}, "is empty"),
        (words(["a\nb"]), {}, "spans lines"),
        (words(["a\rb"]), {}, "spans lines"),
        (words(["é" * 2_049]), {}, "over 4,096 bytes"),
        (words(["a\udcff"]), {}, "lone surrogate"),
        (words(["a"], texts={"gloss": ["\ud800"]}), {}, "lone surrogate"),
        (words(["a", "b"], [[1, 1]]), {}, "2 keys but 1 rows"),
        (words(["a"], numbers={"count": np.arange(3)}), {}, "1 keys but 3 rows"),
        (words(["a"], numbers={"emphasis": np.array([np.nan])}), {}, "the column 'emphasis' holds NaN"),
        (replace(words(["a"]), extras={"transform": {"shift": np.array([np.inf])}}), {}, "'shift' holds NaN"),
        (words(["a"], [[]]), {}, "one width"),
        (TableData({}), {}, "one width"),
        (words(["a"]), {"dtype": "float64"}, "not one of float32, float16, int8"),
        (replace(words(["a"]), about={"score": float("nan")}), {}, "cannot be stored as JSON"),
    ],
)
def test_bad_data_is_refused_and_nothing_is_lost(folder, table, options, message):
    before = contents(folder.parent)
    with pytest.raises(InputError, match=message):
        write_table(folder, table, **options)
    assert contents(folder.parent) == before and list(folder.parent.iterdir()) == [folder]


def test_text_that_a_reader_would_refuse_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(write, "MAX_COMPACT_TEXT_BYTES", 10)
    with pytest.raises(InputError, match="too much to be compact"):
        write_table(tmp_path, words(["a long key"]), compact=True)


@pytest.mark.parametrize("name", ["notes.txt", "README.md", "manifest.json", "words.safetensors", "sub/notes.txt"])
def test_a_folder_that_holds_something_else_is_left_alone(tmp_path, data, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"holds '{name.split('/')[0]}'"):
        write_table(tmp_path, data)
    assert contents(tmp_path) == {tmp_path / name: b"mine"}


def test_a_file_kept_inside_a_table_is_left_alone(folder, data):
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"holds 'notes\.txt'"):
        write_table(folder, data)
    with pytest.raises(InputError, match="is a file"):
        write_table(folder / "notes.txt", data)
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", [".DS_Store", "._words.safetensors", "Thumbs.db", "desktop.ini"])
def test_a_table_that_a_file_manager_has_looked_at_is_replaced(folder, name):
    (folder / name).write_bytes(b"view settings")
    assert write_table(folder, words(["new"])).parts == {"words": 1}


def test_a_link_to_a_table_stays_a_link(tmp_path, folder):
    (tmp_path / "link").symlink_to(folder)
    write_table(tmp_path / "link", words(["new"]))
    assert (tmp_path / "link").is_symlink() and list(StoredTable(folder).part("words").keys) == ["new"]


@pytest.mark.parametrize("step", ["writing", "moving"])
def test_a_failure_part_way_keeps_the_old_table(folder, monkeypatch, step):
    rename = Path.rename

    def fail(*arguments, **options):
        raise OSError("No space left on device")

    if step == "writing":
        monkeypatch.setattr(write, "save_tensors", fail)
    else:
        monkeypatch.setattr(Path, "rename", lambda path, to: (fail if path.suffix == ".partial" else rename)(path, to))
    before = contents(folder.parent)
    with pytest.raises(OSError, match="No space"):
        write_table(folder, words(["new"]))
    assert contents(folder.parent) == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_files_are_as_shareable_as_any_other(tmp_path, data):
    previous = os.umask(0o022)
    try:
        write_table(tmp_path / "table", data)
    finally:
        os.umask(previous)
    assert {path.stat().st_mode & 0o777 for path in (tmp_path / "table").iterdir()} == {0o644}


def test_an_open_table_outlives_its_replacement(folder, data):
    opened = StoredTable(folder)
    write_table(folder, words(["new"]))
    old = opened.read()
    assert old.parts["synsets"].texts == data.parts["synsets"].texts
    assert np.array_equal(old.parts["words"].matrix, data.parts["words"].matrix)
    assert list(StoredTable(folder).manifest.parts) == ["words"]
    assert list(folder.parent.iterdir()) == [folder] and not list(folder.glob("synsets.*"))


@pytest.mark.parametrize("level", [lambda table: table, lambda table: table.synsets], ids=["table", "level"])
def test_another_process_is_never_given_the_replacement_for_an_open_table(folder, data, monkeypatch, level):
    monkeypatch.chdir(folder.parent)
    opened = level(load(folder.name))
    monkeypatch.chdir(folder.anchor)
    write_table(folder, data)
    assert list(pickle.loads(pickle.dumps(opened))) == list(opened)
    for change in (lambda: write_table(folder, words(["new"])), lambda: shutil.rmtree(folder)):
        change()
        with pytest.raises(TableError, match="replaced or removed after it was opened"):
            pickle.dumps(opened)


@pytest.mark.parametrize("new_keys", [["b", "a"], ["b", "another size"]])
def test_a_table_replaced_as_it_opens_is_not_a_mixture(tmp_path, monkeypatch, new_keys):
    write_table(tmp_path / "table", words(["a", "b"], [[1, 1], [2, 2]]))
    map_file = read.map_file

    def map_then_replace(path):
        monkeypatch.undo()
        buffer = map_file(path)
        write_table(tmp_path / "table", words(new_keys, [[3, 3], [4, 4]]))
        return buffer

    monkeypatch.setattr(read, "map_file", map_then_replace)
    part = StoredTable(tmp_path / "table").part("words").read()
    assert part.keys == new_keys and part.matrix.tolist() == [[3, 3], [4, 4]]
