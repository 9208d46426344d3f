"""A Ray cluster: a task for each part of a scan, and an actor for each GPU or group of cores."""

import contextlib
import logging
import math
import os
import socket
from collections.abc import Callable, Iterator
from typing import Any

import torch

from staticlookup import InputError, StaticLookupError
from staticlookup_builder.runtime.devices import MOST_WORKERS, resolve_device
from staticlookup_builder.runtime.pool import Machine, Worker, WorkerPool
from staticlookup_builder.runtime.processes import Scanners
from staticlookup_builder.runtime.progress import note

LOCAL = "local"
_CONNECT_SECONDS = 10


@contextlib.contextmanager
def connect(address: str) -> Iterator[Machine]:
    """Joins the cluster at `address`, or starts one on this machine that ends with the build."""
    with loopback_only() if address == LOCAL else contextlib.nullcontext():
        ray = _import_ray()
        try:
            if address not in (LOCAL, "auto"):
                # Ray itself would try a wrong address for many minutes, deaf to signals.
                host, _, port = address.rpartition(":")
                socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
            options = {"include_dashboard": False} if address == LOCAL else {}
            ray.init(address, logging_level=logging.ERROR, **options)
        except (OSError, ValueError, OverflowError, RuntimeError) as error:
            raise InputError(
                f"--ray {address}: cannot use a Ray cluster there; give the HOST:PORT that `ray start --head` "
                f"printed, or `local` ({error})"
            ) from None
    try:
        yield _Cluster(ray)
    except ray.exceptions.RayError as error:
        if isinstance(cause := getattr(error, "cause", None), StaticLookupError):
            raise cause from None
        raise InputError(
            "the Ray cluster failed. Finished work is kept: see that every node has this version of the builder, "
            f"and run the same command again. Ray said: {error}"
        ) from None
    finally:
        ray.shutdown()


@contextlib.contextmanager
def loopback_only() -> Iterator[None]:
    """A cluster started within this listens on loopback alone and contacts nobody.

    Left to itself Ray takes work from the whole network. Its API server, which nothing here needs, asks cloud
    metadata addresses where it is running even with the dashboard and usage reports off, and has no switch.
    """
    with contextlib.ExitStack() as restoring:

        def replace(owner: object, name: str, value: object) -> None:
            restoring.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)

        restoring.callback(_set_environment, dict(os.environ))
        os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")
        ray = _import_ray()
        try:
            replace(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", False)
            replace(ray._private.node.Node, "start_api_server", lambda *_, **__: None)
        except AttributeError:  # Ray promises nothing of these names
            raise InputError(
                f"--ray local cannot keep Ray {ray.__version__} off the network; leave --ray out, or start a cluster "
                "with `ray start --head` and give its address"
            ) from None
        yield


def _set_environment(variables: dict[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)


def _import_ray() -> Any:
    try:
        import ray
    except ImportError:
        raise InputError("--ray needs Ray: pip install 'staticlookup-builder[ray]'") from None
    return ray


class _Cluster(Machine):
    """The nodes that are there when a stage begins decide how many work on it."""

    def __init__(self, ray: Any) -> None:
        self._ray = ray

    def device(self, name: str) -> torch.device:
        has_gpus = any(self._on_each_node("GPU"))
        if name not in ("auto", "cpu") and not has_gpus:
            raise InputError(f"--device {name}: the Ray cluster has no GPU; use --device cpu")
        if not any(self._on_each_node("CPU")):
            raise InputError("the Ray cluster has no cores to work on yet; start its worker nodes first")
        if name == "cpu" or not has_gpus:
            return torch.device("cpu")
        # Ray counts any maker's card as a GPU, so the torch of a node that has one must say what it can use.
        device: torch.device = self._ray.get(self._ray.remote(num_cpus=0, num_gpus=1)(resolve_device).remote(name))
        return device

    @contextlib.contextmanager
    def scanners(self, corpus_bytes: int) -> Iterator[Scanners | None]:
        # A lambda is sent whole, so that running it does not import this module, and torch with it.
        call = self._ray.remote(num_cpus=1)(lambda function, argument: function(argument))
        yield Scanners(sum(self._on_each_node("CPU")), lambda *arguments: call.remote(*arguments).future())

    @contextlib.contextmanager
    def pool(self, device: torch.device) -> Iterator[WorkerPool | None]:
        ray = self._ray
        actors: dict[int, Any] = {}
        size, cores = pool_shape(self._on_each_node("CPU"), self._on_each_node("GPU"), device)
        actor_class = ray.remote(num_cpus=cores, num_gpus=int(device.type != "cpu"))(_Actor)

        def start(place: int) -> Worker:
            if place in actors:
                ray.kill(actors[place])  # one that is only out of reach would keep its cores
            actors[place] = actor = actor_class.remote(cores)
            return lambda *arguments: actor.call.remote(*arguments).future()

        gpu = "a GPU and " if device.type != "cpu" else ""
        note(f"encoding on {size} Ray actor(s), each with {gpu}{cores} core(s)")
        try:
            yield WorkerPool(size, start, (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError), ray.put)
        finally:
            for actor in actors.values():
                ray.kill(actor)

    def _on_each_node(self, resource: str) -> list[int]:
        return [int(node["Resources"].get(resource, 0)) for node in self._ray.nodes() if node["Alive"]]


def pool_shape(cores: list[int], gpus: list[int], device: torch.device) -> tuple[int, int]:
    """How many actors, and the cores of each. They are of one size, so that Ray can put any of them anywhere."""
    if device.type != "cpu":
        return sum(gpus), min(MOST_WORKERS, *(own // count for own, count in zip(cores, gpus, strict=True) if count))
    fewest = min(filter(None, cores))
    group = fewest // math.ceil(fewest / MOST_WORKERS)
    return sum(own // group for own in cores), group


class _Actor:
    """Ray shows each actor its own GPU alone."""

    def __init__(self, cores: int) -> None:
        torch.set_num_threads(max(cores, 1))

    def call(self, function: Callable[[Any], Any], argument: object) -> Any:
        return function(argument)
