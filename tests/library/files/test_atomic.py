"""Writers that are killed, or that meet."""

import gc
import os
import pickle
import subprocess
import sys

import pytest

import staticlookup
from staticlookup import InputError

KILLED_AT_A_RENAME = """
import os, sys, staticlookup
from pathlib import Path

rename, left = Path.rename, [int(sys.argv[3])]

def rename_and_die(path, target):
    rename(path, target)
    left[0] -= 1
    return target if left[0] else os._exit(9)

Path.rename = rename_and_die
staticlookup.load(sys.argv[1]).save(sys.argv[2], words=["dog"])
"""


def killed_writing(table, source, out, renames):
    """`out` held `cat`, and was being replaced by `dog`."""
    table.save(out, words=["cat"])
    gc.collect()  # on Windows, the table that it returned would hold the folder in place
    assert subprocess.run([sys.executable, "-c", KILLED_AT_A_RENAME, source, out, str(renames)]).returncode == 9


@pytest.mark.parametrize(("renames", "kept"), [(1, "cat"), (2, "dog")])
def test_a_killed_writer_leaves_one_whole_table(table, folder, tmp_path, renames, kept):
    killed_writing(table, folder, tmp_path / "out", renames)
    (mine := tmp_path / ".out.my-notes.partial").mkdir()
    with pytest.raises(InputError, match="dimensions"):  # a writer that then fails has tidied up first
        table.save(tmp_path / "out", dimensions=0)
    assert list(staticlookup.load(tmp_path / "out")) == [kept]
    assert list(tmp_path.glob(".*")) == [mine]


def test_a_reader_gets_the_old_table_between_the_two_renames(table, folder, tmp_path):
    killed_writing(table, folder, tmp_path / "out", 1)
    assert list(staticlookup.load(tmp_path / "out")) == ["cat"]
    assert list(pickle.loads(pickle.dumps(staticlookup.load(str(tmp_path / "out"))))) == ["cat"]


REPLACING = """
import sys, staticlookup

table = staticlookup.load(sys.argv[1])
for word in ["dog", "cat"] * 20:
    table.save(sys.argv[2], words=[word])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows replaces no table that is open")
def test_a_reader_gets_the_old_table_or_the_new(table, folder, tmp_path):
    table.save(tmp_path / "out", words=["cat"])
    with subprocess.Popen([sys.executable, "-c", REPLACING, folder, tmp_path / "out"]) as writer:
        while writer.poll() is None:
            loaded = staticlookup.load(tmp_path / "out")
            [word] = loaded
            assert (loaded[word] == table[word]).all()
    assert writer.returncode == 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_a_temporary_file_is_no_more_open_than_what_it_replaces(table, tmp_path, monkeypatch):
    table.save(tmp_path / "folder")
    (tmp_path / "folder").chmod(0o700)
    (tmp_path / "file").touch(0o600)
    modes, chown = {}, os.chown

    def noting(*arguments):  # it is called once the contents are written, and before the mode is copied
        for path in tmp_path.glob(".*.partial"):
            modes.setdefault(path.name.split(".")[1], path.stat().st_mode & 0o777)
        chown(*arguments)

    monkeypatch.setattr(os, "chown", noting)
    table.save(tmp_path / "folder")
    table.save_word2vec_format(tmp_path / "file")
    assert modes == {"folder": 0o700, "file": 0o600}


def test_convert_clears_the_leftovers_of_tables_and_of_files(cli, table, folder, tmp_path):
    killed_writing(table, folder, tmp_path / "out", 1)
    (tmp_path / ".vectors.txt.0123abcd.partial").write_text("half")
    assert not cli("convert", folder, tmp_path / "out").error
    assert not cli("convert", folder, tmp_path / "vectors.txt").error
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "vectors.txt", "vectors.txt.LICENSE.md"]


def test_a_live_writers_folder_is_left_alone(table, tmp_path, monkeypatch):
    def meanwhile(descriptor):
        patch.undo()
        table.save(tmp_path / "out", words=["cat"])

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", meanwhile)
        table.save(tmp_path / "out", words=["dog"])
    assert list(staticlookup.load(tmp_path / "out")) == ["dog"]
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
