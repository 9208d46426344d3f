"""`--shard I/N`."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from staticlookup import InputError
from staticlookup_builder.pipeline import run as pipeline
from staticlookup_builder.runtime.work import Share, WorkFolder
from staticlookup_builder.teacher import shard
from tests.builder.runtime.results import assert_same_table, stored


@pytest.fixture
def encoded(monkeypatch):
    """The purpose of each shard that is run."""
    purposes, real = [], shard.run_shard
    monkeypatch.setattr(shard, "run_shard", lambda job, **rest: purposes.append(job.purpose) or real(job, **rest))
    return purposes


def shard_count(table):
    return sum(name.startswith(("pieces", "words", "glosses", "examples", "contexts")) for name in stored(table))


def test_tasks_that_run_one_after_another_share_the_contexts(builder, job, tmp_path, encoded):
    shares = []
    for task in ("2/3", "0/3", "1/3"):
        assert builder("build", tmp_path / "table", *job.flags, "--shard", task) is None
        shares.append(encoded.count("contexts") - sum(shares))
    assert min(shares) >= max(shares) - 1 > 0
    assert not (tmp_path / "table").exists()
    assert len(encoded) == shard_count(job.table)
    assert builder("build", tmp_path / "table", *job.flags) is None
    assert len(encoded) == shard_count(job.table), "the last call only merges"
    assert_same_table(tmp_path / "table", job.table)
    assert not list(tmp_path.glob("table.work/*/.*"))


def test_tasks_at_once_do_nothing_twice_and_the_last_call_covers_a_missing_one(
    builder, job, tmp_path, encoded, monkeypatch
):
    calls, build_share = [], pipeline.build_share
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "build_share", lambda *arguments: calls.append(arguments))
        for task in ("0/3", "1/3"):
            builder("build", tmp_path / "table", *job.flags, "--shard", task)
    with ThreadPoolExecutor(2) as tasks:
        list(tasks.map(lambda arguments: build_share(*arguments), calls))
    assert len(encoded) == shard_count(tmp_path / "table") < shard_count(job.table)
    assert builder("build", tmp_path / "table", *job.flags) is None
    assert len(encoded) == shard_count(job.table)
    assert_same_table(tmp_path / "table", job.table)


@pytest.mark.parametrize("first_dies", [False, True])
def test_a_task_waits_for_what_another_is_making_and_takes_over_if_that_one_dies(tmp_path, first_dies, monkeypatch):
    first, second, waiting = WorkFolder(tmp_path, Share(0, 2)), WorkFolder(tmp_path, Share(1, 2)), threading.Event()
    monkeypatch.setattr("staticlookup_builder.runtime.work.note", lambda message: waiting.set())
    with first.locked(), second.locked(), ThreadPoolExecutor(1) as thread:
        with first.claim("plan"):
            result = thread.submit(second.cached, "plan", lambda: {"second": np.ones(1)})
            assert waiting.wait(30)
            if not first_dies:
                first.save("plan", {"first": np.ones(1)})
        assert list(result.result()) == ["second" if first_dies else "first"]


@pytest.mark.parametrize("shares", [(Share(0, 2), None), (Share(0, 2), Share(0, 2)), (None, Share(0, 2))], ids=str)
def test_only_different_tasks_share_a_folder(tmp_path, shares, monkeypatch):
    monkeypatch.setattr("staticlookup_builder.runtime.work._TASK_PATIENCE_SECONDS", 0.1)
    first, second = (WorkFolder(tmp_path, share) for share in shares)
    with first.locked(), pytest.raises(InputError, match="another build is using"), second.locked():
        pass


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--shard", "8/8"], "I from 0 to N - 1"),
        (["--shard", "/8"], "expected I/N"),
        (["--shard", "0/2", "--ray", "local"], "only one of"),
    ],
    ids=str,
)
def test_bad_flags_are_refused(builder, job, tmp_path, flags, message):
    assert message in builder("build", tmp_path / "table", *job.flags, *flags)
    assert not list(tmp_path.iterdir())
