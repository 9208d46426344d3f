"""What a build survives."""

import io
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from staticlookup._files.atomic import replacing
from staticlookup_builder.corpus import stream
from staticlookup_builder.pipeline import run as pipeline
from staticlookup_builder.teacher import shard
from tests.builder.runtime.results import assert_same_table, stored


@pytest.fixture
def table(job, tmp_path):
    """A copy of the job's table and work folder."""
    for name in ("table", "table.work"):
        shutil.copytree(job.table.with_name(name), tmp_path / name)
    return tmp_path / "table"


def forget(table, *purposes):
    for purpose in purposes:
        for path in table.parent.glob(f"table.work/*/{purpose}-*"):
            path.unlink()


@pytest.mark.model
def test_a_build_killed_at_seeded_moments_resumes_to_the_same_table():
    trial = Path(__file__).parents[3] / "benchmarks" / "kill_trial.py"
    finished = subprocess.run([sys.executable, trial, "--moments", "2"], capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert "2 of 2 " in finished.stdout


@pytest.mark.usefixtures("hearing_ctrl_c")
def test_ctrl_c_keeps_the_finished_shards_and_says_how_to_go_on(builder, job, table, monkeypatch, capsys):
    forget(table, "contexts", "evidence")
    before, begun, run_shard = stored(table), [], shard.run_shard

    def interrupted(shard, **rest):
        begun.append(shard)
        if len(begun) == 3:
            signal.raise_signal(signal.SIGINT)
        return run_shard(shard, **rest)

    monkeypatch.setattr(shard, "run_shard", interrupted)
    assert builder("build", table, *job.flags) == 130
    assert "run the same command to carry on" in capsys.readouterr().err
    assert len(kept := stored(table)) == len(before) + 2
    assert builder("build", table, *job.flags) is None
    assert kept.items() < stored(table).items()
    assert_same_table(table, job.table)


@pytest.mark.parametrize(("lacking", "advice"), [(["contexts"], "Finished work is kept"), ([], "Nothing there was")])
def test_a_full_disk_loses_neither_work_nor_the_old_table(builder, job, table, lacking, advice):
    forget(table, *lacking)
    work, files = stored(table), {path: path.read_bytes() for path in table.iterdir()}
    # A limit on the size of files makes real writes fail halfway, as a full disk does.
    resource = pytest.importorskip("resource", reason="needs a limit on the size of files")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    largest = 3000 if lacking else 100_000
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stderr", io.StringIO())  # pytest's own is a file
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest, limits[1]))
        try:
            message = builder("build", table, *job.flags)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert advice in message
    assert "free some space" in message
    assert {path: path.read_bytes() for path in table.iterdir()} == files
    assert work.keys() <= stored(table).keys()
    assert not list(table.parent.rglob(".*"))
    assert builder("build", table, *job.flags) is None
    assert_same_table(table, job.table)


def test_only_damaged_files_are_made_again(builder, job, table, capsys):
    damages = {
        "glosses": lambda data: data[: len(data) // 2],
        "examples": lambda data: b"",
        "contexts": lambda data: data[:-99] + bytes([data[-99] ^ 1]) + data[-98:],
        "pieces": lambda data: bytes(len(data)),
        "sample": lambda data: data + b"\n",
    }
    damaged = {min(table.parent.glob(f"table.work/*/{purpose}-*")): how for purpose, how in damages.items()}
    for path, how in damaged.items():
        path.write_bytes(how(path.read_bytes()))
    before = stored(table)
    assert builder("build", table, *job.flags) is None
    rewritten = {name for name, _ in stored(table).items() - before.items() if not name.startswith("evidence")}
    assert rewritten == {path.name for path in damaged}
    assert capsys.readouterr().err.count("is damaged, and will be made again") == len(damaged)
    assert_same_table(table, job.table)


def test_a_corpus_that_changes_during_its_scan_leaves_nothing_under_its_old_name(
    builder, job, table, tmp_path, monkeypatch
):
    forget(table, "sample")
    corpus = shutil.copytree(job.table.with_name("corpus"), tmp_path / "corpus")
    flags = [corpus if flag == job.table.with_name("corpus") else flag for flag in job.flags]
    before, original, read = stored(table), (corpus / "river").read_text(), stream.read_paragraphs

    def read_while_it_grows(path, field, *progress):
        if progress:  # the scan, and not the first look at each file
            (corpus / "river").write_text(original + "\nAn aardvark sat on the bank.")
        return read(path, field, *progress)

    with monkeypatch.context() as patch:
        patch.setattr(stream, "read_paragraphs", read_while_it_grows)
        assert "river changed during the build" in builder("build", table, *flags)
    assert stored(table) == before
    (corpus / "river").write_text(original)
    assert builder("build", table, *flags) is None
    assert_same_table(table, job.table)


def test_a_second_build_is_turned_away_without_harm_to_the_first(builder, job, table, monkeypatch):
    refusals, write_table = [], pipeline.write_table

    def write_with_company(*arguments, **options):
        with pytest.raises(FileNotFoundError), replacing(table) as draft:  # it ends with nothing to put there
            draft.mkdir()
            refusals.append(builder("build", table, *job.flags))
            draft.rmdir()
        return write_table(*arguments, **options)

    monkeypatch.setattr(pipeline, "write_table", write_with_company)
    assert builder("build", table, *job.flags) is None
    assert "another build is using" in refusals[0]
    assert_same_table(table, job.table)
