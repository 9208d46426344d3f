"""Run by test_ray.py: `builder build OUT FLAGS` on two Ray nodes on loopback, killing one among the contexts. Then the
scans once more, with `--ray local`.
"""

import contextlib
import sys
from concurrent.futures import wait
from pathlib import Path
from unittest import mock

import psutil
from ray.cluster_utils import Cluster

from staticlookup_builder import cli
from staticlookup_builder.corpus.stream import Corpus
from staticlookup_builder.runtime import pool
from staticlookup_builder.runtime.ray import loopback_only
from staticlookup_builder.runtime.work import WorkFolder
from staticlookup_builder.teacher import shard
from staticlookup_builder.teacher.encoder import Encoder
from tests.builder.runtime.results import SHARD_CHARS

NODE = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "include_dashboard": False, "object_store_memory": 100 << 20}


def build(address):
    cli.app(["build", *sys.argv[1:], "--ray", address], standalone_mode=False)


def wait_for_both_at_first(calls, first_finished=pool.first_finished):
    pool.first_finished = first_finished
    return wait(calls).done.pop()


def save_and_kill(work, name, tensors, save=WorkFolder.save):
    save(work, name, tensors)
    if name.startswith("contexts") and cluster.worker_nodes:
        workers = psutil.Process(doomed.all_processes["raylet"][0].process.pid).children(recursive=True)
        cluster.remove_node(doomed, allow_graceful=False)
        for worker in workers:  # they would outlive their node by a second or so
            with contextlib.suppress(psutil.NoSuchProcess):
                worker.kill()


shard.SHARD_SIZES["cpu"], pool.first_finished = SHARD_CHARS, wait_for_both_at_first
Encoder.encode = Corpus.batches = None  # the driver may neither encode nor scan
with loopback_only(), mock.patch.object(WorkFolder, "save", save_and_kill):
    cluster = Cluster(initialize_head=True, head_node_args=NODE)
    try:
        doomed = cluster.add_node(**NODE, num_gpus=1)  # as Ray counts a card that torch cannot use
        build(cluster.address)
    finally:
        cluster.shutdown()

for scanned in Path(f"{sys.argv[1]}.work").glob("*/sample-*"):
    scanned.unlink()
build("local")
