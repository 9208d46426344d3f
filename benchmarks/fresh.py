"""Timing a script in a fresh process: its processor time on one thread, or the wall clock with every core."""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from typing import Any

_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")
_START = "import json, sys, time\ngiven, clock = json.load(sys.stdin), time.{clock}\n"


def add_wall_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--wall", action="store_true", help="use every core and the wall clock; needs a quiet machine")


def run(script: str, given: Any, wall: bool) -> tuple[float, Any]:
    """The script reads `given` and `clock()`, and prints JSON. Gives the whole process's seconds, and that JSON."""
    clock = time.perf_counter if wall else lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = {name: value for name, value in os.environ.items() if name not in _THREADS}
    environment |= {} if wall else dict.fromkeys(_THREADS, "1")
    command = [sys.executable, "-c", _START.format(clock="perf_counter" if wall else "process_time") + script]
    data, start = json.dumps(given).encode(), clock()
    printed = subprocess.check_output(command, input=data, env=environment)
    return clock() - start, json.loads(printed)
