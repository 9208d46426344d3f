"""What a command may replace, and what it prints."""

import gzip
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import staticlookup
from tests.library.conftest import main

WORDS = "cat\ndog\nriver\nbank\nmouse\n"
RATINGS = ",cat,dog,river\ncat,1.0,0.75,0.1\ndog,0.75,1.0,0.25\nriver,0.1,0.25,1.0\n"
WRITERS = [
    *(
        f"matrix words.txt out.{suffix}"
        for suffix in ("csv", "csv.gz", "txt", "npy", "mat", "xlsx", "png", "svg", "pdf")
    ),
    "matrix words.txt --json out.json",
    "tag words.txt out.csv",
    "tag words.txt out.tsv",
    "tag words.txt out.txt",
    "eval pairs.csv --csv out.csv",
    "eval pairs.csv --html out.html",
]
EXPORTS = [
    *(f"convert tab --to {form} out.txt" for form in ("word2vec", "glove", "fasttext")),
    "convert tab --to word2vec-binary out.bin.gz",
    "convert tab --to projector out.tsv",
    "convert tab --level synset --to projector out.tsv",
    "convert tab --to parquet out.parquet",
]


@pytest.fixture
def sl(cli, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(folder, "tab")
    Path("words.txt").write_text(WORDS)
    Path("pairs.csv").write_text("cat,dog,9\ncat,river,1\nbank,river,7\nmouse,cat,6\ndog,bank,2\n")
    return lambda line: cli(*line.split(), *([] if "convert" in line or "--table" in line else ["--table", "tab"]))


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("line", WRITERS + EXPORTS)
def test_only_a_commands_own_output_is_replaced_unless_it_is_told(sl, line):
    out = Path(line.split()[-1])
    for mine in (WORDS, "cat 12\ndog 7\n", "word,rating\ncat,1.5\n", "PK\3\4", "\0\1\2"):
        out.write_bytes(gzip.compress(mine.encode()) if out.suffix == ".gz" else mine.encode())
        before = files()
        assert f"{out} exists and is not an earlier output" in sl(line).error
        assert files() == before
    assert not sl(f"{line} --overwrite").error
    assert files()[out] != before[out]
    assert not sl(line).error


@pytest.mark.parametrize("line", ["tag words.txt out.csv", "eval pairs.csv --csv out.csv"])
def test_another_commands_output_is_kept(sl, line):
    assert not sl("matrix words.txt out.csv").error
    assert "--overwrite" in sl(line).error
    assert not sl(f"{line} --overwrite").error
    assert "--overwrite" in sl("matrix words.txt out.csv").error


def test_a_users_own_matrix_is_kept(sl):
    from scipy.io import savemat

    Path("human.csv").write_bytes(RATINGS.encode())
    np.save("human.npy", np.eye(3))
    savemat("human.mat", {"rdm": np.eye(3)})
    for name in ("human.csv", "human.npy", "human.mat"):
        assert "--overwrite" in sl(f"matrix words.txt {name}").error


def test_an_empty_file_is_written_to(sl):
    Path("out.csv").touch()
    assert not sl("tag words.txt out.csv").error


@pytest.mark.parametrize(
    "line",
    [
        "matrix words.txt words.txt",
        "matrix words.txt v.txt --table v.txt",
        "matrix words.txt --suggest v.txt --table v.txt",
        "matrix words.txt tab/README.md",
        "tag words.txt tab/../words.txt",
        "tag words.txt v.txt --table v.txt",
        "tag words.txt tab/tags.csv",
        "eval pairs.csv --csv pairs.csv",
        "eval pairs.csv --html v.txt --table v.txt",
        "convert v.metadata.tsv v.tsv",
    ],
)
def test_an_input_is_never_an_output(sl, line):
    for name in ("v.txt", "v.metadata.tsv"):
        Path(name).write_text("cat 1 0\ndog 0 1\n")
    before = files()
    assert "an input" in sl(f"{line} --overwrite").error
    assert files() == before


@pytest.mark.parametrize("name", ["out.metadata.tsv", "out.tsv.LICENSE.md"])
def test_a_users_file_beside_an_export_is_kept(sl, name):
    Path(name).write_text(WORDS)
    before = files()
    assert f"{name} exists" in sl("convert tab out.tsv --to projector").error
    assert files() == before


def test_labels_that_a_user_added_to_are_kept(sl):
    assert not sl("convert tab out.tsv").error
    labels = Path("out.metadata.tsv")
    labels.write_text("key\tgroup\n" + labels.read_text().replace("\n", "\tpets\n"))
    assert "out.metadata.tsv exists" in sl("convert tab out.tsv --to projector").error


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
@pytest.mark.parametrize("line", [WRITERS[0], WRITERS[4], *WRITERS[-3:], *EXPORTS[-3:], "convert tab out"])
def test_replacing_keeps_the_mode(sl, line):
    assert not sl(line).error
    modes = {path: 0o750 if path.is_dir() else 0o640 for path in [*Path().glob("out*"), *Path().glob("out/*")]}
    for path, mode in modes.items():
        path.chmod(mode)
    assert not sl(line).error
    assert {path: path.stat().st_mode & 0o777 for path in modes} == modes


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_a_private_tables_new_files_are_private(sl):
    assert not sl("convert tab out --level word").error
    for path in Path("out").iterdir():
        path.chmod(0o600)
    staticlookup.load("tab").save("out")
    assert {path.stat().st_mode & 0o777 for path in Path("out").iterdir()} == {0o600}


@pytest.mark.parametrize("line", ["matrix", "vectors", "project --low cat --high dog", "fluency", "dat --count 2"])
def test_control_characters_are_printed_as_text(sl, line):
    Path("words.txt").write_text("cat\ndog\x1b[31m\nriver\x9b2J\nbank\ndog\n", encoding="utf-8")
    done = sl(f"{line} words.txt")
    assert not done.error and done.out
    assert not {"\x1b", "\x9b"} & set(done.out)


def test_an_error_prints_control_characters_as_text(sl):
    assert "no\\x1b[31m.txt" in sl("tag no\x1b[31m.txt").error


def test_the_projectors_labels_stay_text(sl):
    Path("v.txt").write_text('=1+1 1 0\n"@SUM(A1)" 0 1\ncat 1 1\ndog\x1b[31m 2 1\n')
    assert not sl("convert v.txt out.tsv").error
    assert Path("out.metadata.tsv").read_text().split() == ["'=1+1", '\'"@SUM(A1)"', "cat", "dog\\x1b[31m"]


@pytest.mark.parametrize(
    "line",
    [
        "similar cat --table tab --table=tab",
        "duplicates pairs.csv --id-column 1 --id-column 2",
        "search words.txt cat -n 1 --topn 2",
        "convert tab out --dtype int8 --dtype int4",
    ],
)
def test_an_option_of_one_value_is_refused_twice(line, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["staticlookup", *line.split()])
    with pytest.raises(SystemExit, match="2"):
        main()
    option = [word for word in line.replace("=", " ").split() if word.startswith("--")][-1]
    assert f"{option} is given 2 times" in capsys.readouterr().err


def test_a_setting_is_refused_twice(cli, tmp_path):
    from staticlookup_builder.cli import main as builder

    flags = ["--set", "min-frequency=1", "--set", "min_frequency=2"]
    assert "--set min_frequency= is given more than once" in cli("build", tmp_path / "t", *flags, main=builder).error


def test_flags_and_repeatable_options_may_be_repeated(sl):
    assert not sl("convert tab out --level word --level synset --json --json").error
