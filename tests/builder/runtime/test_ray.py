import os
import secrets
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import torch

from staticlookup import InputError
from staticlookup_builder.runtime.ray import connect, loopback_only, pool_shape
from tests.builder.runtime.results import assert_same_table


def test_two_nodes_build_the_same_table_though_one_is_killed(job, tmp_path):
    # Ray's sockets need a short path, and at its usual low priority its workers would starve on a busy machine.
    with tempfile.TemporaryDirectory() as short:
        finished = subprocess.run(
            [sys.executable, "-m", "tests.builder.runtime.on_two_nodes", tmp_path / "table", *job.flags],
            cwd=Path(__file__).parents[3],
            env=os.environ | {"RAY_TMPDIR": short, "RAY_worker_niceness": "0", "RAY_AUTH_TOKEN": secrets.token_hex()},
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
    assert finished.returncode == 0, finished.stderr
    assert "encoding on 2 Ray actor(s), each with 1 core(s)" in finished.stderr
    assert "a worker died" in finished.stderr
    assert_same_table(tmp_path / "table", job.table)


@pytest.mark.parametrize(
    ("cores", "gpus", "device", "shape"),
    [
        ([2], [0], "cpu", (1, 2)),
        ([0, 12, 64], [0, 0, 0], "cpu", (12, 6)),
        ([4, 16, 96], [0, 4, 8], "cuda", (12, 4)),
        ([10], [1], "mps", (1, 8)),
    ],
)
def test_an_actor_for_each_gpu_or_group_of_cores(cores, gpus, device, shape):
    assert pool_shape(cores, gpus, torch.device(device)) == shape


def test_an_address_where_nothing_listens_is_refused_at_once(builder, job, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", object())  # it must not get as far as Ray
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{deaf.getsockname()[1]}", "no-port"):
            assert "give the HOST:PORT" in builder("build", tmp_path / "t", *job.flags, "--ray", address)


@pytest.mark.parametrize("name", ["ray_constants.ENABLE_RAY_CLUSTER", "node.Node.start_api_server"])
def test_a_ray_that_cannot_be_kept_off_the_network_is_not_started(monkeypatch, name):
    monkeypatch.setattr("ray.init", lambda *_, **__: pytest.fail("Ray was started"))
    monkeypatch.delattr(f"ray._private.{name}")
    with pytest.raises(InputError, match="off the network; leave --ray out"), connect("local"):
        pass


def test_ray_is_held_off_the_network_only_while_a_local_cluster_starts(monkeypatch):
    from ray._private import node, ray_constants

    def settings():
        return dict(os.environ), ray_constants.ENABLE_RAY_CLUSTER, node.Node.start_api_server

    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    before = settings()
    with pytest.raises(KeyboardInterrupt), loopback_only():
        variables, is_open, start_api_server = settings()
        raise KeyboardInterrupt
    assert variables["RAY_USAGE_STATS_ENABLED"] == variables["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"
    assert not is_open and start_api_server is not before[2]
    assert settings() == before


def test_without_ray_the_message_gives_the_install_command(builder, job, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert "pip install 'staticlookup-builder[ray]'" in builder("build", tmp_path / "t", *job.flags, "--ray", "local")
