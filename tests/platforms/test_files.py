"""File systems that ignore case, keep open files in place, and end lines with CRLF."""

import _pyio
import gc
import os
from pathlib import Path

import pytest

import staticlookup
from staticlookup import InputError
from staticlookup_builder.cli import main as builder
from staticlookup_builder.runtime.work import open_work
from tests.platforms.simulated import ignore_case, refuse_open_files

PAIRS = "cat\tdog\t9\ncat\tmouse\t5\ncat\triver\t1\n"


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def _with_inputs(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table.save("table")
    Path("pairs.tsv").write_text(PAIRS)
    Path("words.csv").write_text("cat\ndog\nmouse\n")
    Path("texts").mkdir()
    Path("texts/one.txt").write_text("the cat")


@pytest.mark.parametrize(
    ("command", "refusal"),
    [
        ("convert table TABLE", "is the source"),
        ("convert table TABLE/new/vectors.txt", "lies inside it"),
        ("eval pairs.tsv --table table --csv PAIRS.tsv", "it is an input"),
        ("eval pairs.tsv --table table --csv TABLE/scores.csv", "inside table, an input"),
        ("eval pairs.tsv --table table --csv scores --html SCORES", "another output"),
        ("matrix words.csv WORDS.csv --table table", "is an input"),
        ("matrix words.csv new.csv --suggest NEW.csv --table table", "is another output"),
        ("vectors words.csv WORDS.csv --table table", "it is an input"),
        ("index texts TEXTS --table table", "cannot hold both"),
    ],
)
def test_another_case_is_no_way_to_write_over_an_input(cli, tmp_path, monkeypatch, command, refusal):
    before = contents(tmp_path)
    ignore_case(monkeypatch, tmp_path)
    assert refusal in cli(*command.split()).error
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("out", "work"), [("table", "TABLE/work"), ("new", "NEW"), ("café/table", "CAFE\u0301")])
def test_a_work_folder_stays_apart_in_any_case(tmp_path, monkeypatch, out, work):
    ignore_case(monkeypatch, tmp_path)
    with pytest.raises(InputError, match="outside each other"):
        open_work(Path(out), Path(work))


def test_where_case_counts_a_file_is_not_its_namesake(cli):
    is_one_file = Path("WORDS.csv").exists()
    assert bool(cli("matrix", "words.csv", "WORDS.csv", "--table", "table").error) == is_one_file
    assert not cli("matrix", "words.csv", "new.csv", "--suggest", "texts/new.csv", "--table", "table").error


def test_an_open_table_is_kept_until_it_is_dropped(table, tmp_path, monkeypatch):
    before, opened = contents(tmp_path), staticlookup.load("table")
    refuse_open_files(monkeypatch)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with pytest.raises(PermissionError, match=r"cannot replace .*table: it is open .* `del` the table"):
        table.save("table", words=["dog"])
    assert contents(tmp_path) == before and "cat" in opened
    gc.disable()
    try:
        del opened
        assert list(table.save("table", words=["dog"])) == ["dog"]
    finally:
        gc.enable()


def test_a_folder_that_is_held_for_a_moment_is_waited_for(table, monkeypatch):
    refuse_open_files(monkeypatch)
    with Path("table/manifest.json").open("rb") as scanned:
        monkeypatch.setattr("time.sleep", lambda seconds: seconds and scanned.close())
        assert list(table.save("table", words=["dog"])) == ["dog"]


def test_a_file_that_is_open_in_a_spreadsheet_is_named_and_kept(cli, tmp_path, monkeypatch):
    before = contents(tmp_path)
    refuse_open_files(monkeypatch)
    with Path("pairs.tsv").open("rb"):
        assert (
            "pairs.tsv: it is open" in cli("matrix", "words.csv", "pairs.tsv", "--table", "table", "--overwrite").error
        )
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "command",
    [
        "staticlookup convert table out --compact",
        "staticlookup convert table out.bin.gz --to word2vec-binary",
        "staticlookup vectors words.csv out.xlsx --table table",
        "staticlookup index texts out --table table",
        "builder card table --licence mit",
        "builder refine table out --step standardise",
    ],
)
def test_no_command_moves_what_it_has_open(cli, tmp_path, monkeypatch, command):
    refuse_open_files(monkeypatch)
    program, *arguments = command.split()
    for _ in range(2):  # the second run replaces the first's output
        assert not cli(*arguments, **{"main": builder} if program == "builder" else {}).error
    assert not list(tmp_path.rglob(".*"))


def test_a_table_has_the_same_bytes_where_lines_end_in_crlf(cli, table, tmp_path, monkeypatch):
    assert not cli("card", "table", "--licence", "mit", main=builder).error
    with monkeypatch.context() as patch:
        patch.setattr(os, "linesep", "\r\n")
        patch.setattr("io.open", _pyio.open)  # the one in Python, which heeds os.linesep
        Path("probe").write_text("\n")
        table.save("again")
        assert not cli("card", "again", "--licence", "mit", main=builder).error
    assert Path("probe").read_bytes() == b"\r\n"
    assert contents(tmp_path / "again") == contents(tmp_path / "table")
