"""Writers that are killed, or that meet."""

import gc
import subprocess
import sys

import pytest

import staticlookup
from staticlookup import InputError, TableError
from staticlookup._userfiles.drafts import clear_leftovers, drafting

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
    clear_leftovers(tmp_path / "out")
    assert list(staticlookup.load(tmp_path / "out")) == [kept]
    assert list(tmp_path.glob(".*")) == [mine]


def test_a_reader_is_told_where_the_old_table_is(table, folder, tmp_path):
    killed_writing(table, folder, tmp_path / "out", 1)
    with pytest.raises(TableError, match=r"cut short; rename .*\.previous"):
        staticlookup.load(tmp_path / "out")


def test_a_writer_that_then_fails_has_restored_the_old_table(table, folder, tmp_path):
    killed_writing(table, folder, tmp_path / "out", 1)
    with pytest.raises(InputError, match="dimensions"):
        table.save(tmp_path / "out", dimensions=0)
    assert list(staticlookup.load(tmp_path / "out")) == ["cat"]
    assert not list(tmp_path.glob(".*"))


def test_convert_clears_the_drafts_of_tables_and_of_files(cli, table, folder, tmp_path):
    killed_writing(table, folder, tmp_path / "out", 1)
    (tmp_path / ".vectors.txt.0123abcd.partial").write_text("half")
    assert not cli("convert", folder, tmp_path / "out").error
    assert not cli("convert", folder, tmp_path / "vectors.txt").error
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "vectors.txt"]


def test_a_live_writers_draft_is_left_alone(table, tmp_path):
    with drafting(tmp_path / "out") as draft:
        draft.mkdir()
        table.save(tmp_path / "out")
        assert draft.is_dir()
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
