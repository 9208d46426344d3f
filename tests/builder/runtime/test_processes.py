"""Several processes on one machine. CPU workers stand in for GPUs."""

import contextlib
import gc
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from unittest import mock

import psutil
import pytest
import torch

from staticlookup import InputError
from staticlookup_builder.corpus.stream import Corpus
from staticlookup_builder.runtime import pool as local
from staticlookup_builder.runtime.pool import WorkerPool
from staticlookup_builder.runtime.processes import ChildDiedError, Scanners, _serve, child_processes
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.model import Model
from tests.builder.runtime.results import assert_same_table
from tests.builder.samples import MINILM

# A background job inherits a deaf ear to it.
HEARING_CTRL_C = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
PARENT_OF_A_SLEEPER = """
import os, time
from staticlookup_builder.runtime.processes import child_processes, first_finished

with child_processes(1) as submit:
    print(submit(os.getpid).result(), flush=True)
    first_finished([submit(time.sleep, 90)])
"""


@pytest.fixture
def pool():
    """Of two, who take Python expressions for items."""
    with contextlib.ExitStack() as children:
        yield WorkerPool(2, lambda place: children.enter_context(child_processes(1)), (ChildDiedError,))


def test_a_process_for_each_device_builds_the_same_table(builder, job, tmp_path, monkeypatch):
    monkeypatch.setattr(local, "_devices", lambda device: 2)
    monkeypatch.setattr(local, "_BYTES_TO_A_SCANNER", 1)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    # Whatever this process tried to scan or encode itself would fail.
    monkeypatch.setattr(Encoder, "encode", None)
    monkeypatch.setattr(Corpus, "batches", None)
    before = set(psutil.Process().children())
    assert builder("build", tmp_path / "table", *job.flags) is None
    assert_same_table(tmp_path / "table", job.table)
    assert all("resource_tracker" in child.cmdline()[-1] for child in set(psutil.Process().children()) - before)


def test_a_worker_that_dies_is_replaced_and_its_item_done_again(pool, tmp_path, capsys):
    (fuse := tmp_path / "fuse").touch()
    dies_once = f"[os.unlink({str(fuse)!r}), os.kill(os.getpid(), 9)] if os.path.exists({str(fuse)!r}) else 3"
    items = ["0", "1", "2", f"(lambda os: {dies_once})(__import__('os'))", "4", "5"]
    assert sorted(pool.map(eval, enumerate(items))) == [(number, number) for number in range(6)]
    assert capsys.readouterr().err.count("a worker died") == 1
    assert dict(pool.map(abs, [(7, -1)])) == {7: 1}
    with pytest.raises(ZeroDivisionError):
        list(pool.map(eval, [(0, "1 / 0")]))


def test_a_child_ends_if_its_lifeline_broke_before_it_looked(monkeypatch):
    """Windows raises then, where other systems report the end of the pipe."""
    broken, ended = mock.Mock(**{"poll.side_effect": BrokenPipeError, "recv.side_effect": EOFError}), Future()
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("os._exit", ended.set_result)
    _serve(broken, broken, gc.get_threshold()[0])
    assert ended.result(timeout=20) == 0


def test_an_item_that_kills_every_worker_ends_the_build(pool, monkeypatch):
    monkeypatch.setattr("staticlookup_builder.runtime.pool._LOSSES_TO_A_WORKER", 1)
    with pytest.raises(InputError, match=r"died 2 times in a row.*exit code 5"):
        list(pool.map(os._exit, [(0, 5)]))


@pytest.mark.parametrize("how", [signal.SIGTERM] if sys.platform == "win32" else [signal.SIGKILL, signal.SIGINT])
def test_a_busy_child_ends_with_its_parent(how):
    script = HEARING_CTRL_C + PARENT_OF_A_SLEEPER
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        assert int(parent.stdout.readline()) != parent.pid
        parent.send_signal(how)
        assert parent.communicate(timeout=60)[0] == b"", "the child holds this pipe open for as long as it lives"


@pytest.mark.parametrize("team", [lambda call: WorkerPool(1, lambda place: call, ()), lambda call: Scanners(1, call)])
@pytest.mark.usefixtures("hearing_ctrl_c")
def test_a_ctrl_c_that_does_not_wake_the_waiting_thread_still_stops_it(team):
    work, stopped = Future(), threading.Event()

    def interrupt_from_aside():
        signal.raise_signal(signal.SIGINT)
        if not stopped.wait(20):
            work.set_result(None)

    def call(*arguments):
        aside.start()
        return work

    aside = threading.Timer(0.1, interrupt_from_aside)
    try:
        with pytest.raises(KeyboardInterrupt):
            list(team(call).map(abs, [(0, 0)]))
        assert not work.done()
    finally:
        stopped.set()
        aside.join()


def test_leaving_does_not_wait_for_a_thread_that_is_stuck():
    """As it is if Ctrl-C comes while a future's lock is held."""
    stuck, released, gave_up = threading.Event(), threading.Event(), threading.Event()

    def stick(call):
        stuck.set()
        if not released.wait(20):
            gave_up.set()

    with child_processes(1) as submit:
        child = submit(os.getpid).result()
        submit(time.sleep, 90).add_done_callback(stick)
        psutil.Process(child).kill()
        stuck.wait()
    assert not gave_up.is_set()
    released.set()


@pytest.mark.model
def test_a_worker_loads_a_model_once_and_refuses_other_files(tmp_path):
    shutil.copytree(Model(MINILM).folder, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.safetensors"))
    first = pickle.dumps(Encoder(Model(str(tmp_path)), (1,), "fp32", torch.device("cpu")))
    (tmp_path / "more.json").write_text("{}")
    second = pickle.dumps(Encoder(Model(str(tmp_path)), (1,), "fp32", torch.device("cpu")))
    assert pickle.loads(second) is pickle.loads(second)
    with pytest.raises(InputError, match="give every machine the same files"):
        pickle.loads(first)
