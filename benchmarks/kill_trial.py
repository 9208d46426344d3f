"""Kills a build with SIGKILL at seeded moments in each of its stages, runs it again, and checks what comes out.

python benchmarks/kill_trial.py [--moments 20] [--seed 0]

Every other build replaces an older table. Each is forked from this process, which has paid for the imports and
for WordNet.
"""

import argparse
import gc
import itertools
import os
import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

import torch

import staticlookup
from staticlookup_builder import cli
from staticlookup_builder.lexicon.vocabulary import morphology_of
from staticlookup_builder.lexicon.wordnet import load_wordnet
from staticlookup_builder.pipeline import encode, plan
from staticlookup_builder.pipeline import run as pipeline
from staticlookup_builder.teacher import choose, shard
from staticlookup_builder.teacher.model import Model

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
FLAGS = f"--model {MODEL} --layers 1 --precision int8 --common-words 25 --set pieces=500 --set semcor=false".split()
SHARD_CHARS = 1000
OPEN_SHARDS = 2  # the one in the model, and the one being stored
SHARD = "shard"
STAGES = [
    (plan, "count_corpus", lambda *_: "counting"),
    (plan, "sample_corpus", lambda *_: "sampling"),
    (choose, "choose_backend", lambda *_: "choosing a back end"),
    (encode, "run_job", lambda job, *_: job.purpose),
    (pipeline, "assemble", lambda *_: "composing"),
    (pipeline, "write_table", lambda *_: "writing"),
    (shard, "run_shard", lambda *_: SHARD),
]


def build_and_report(out, corpus, pipe):
    """In the child. It writes a line to `pipe` as each stage or shard begins, and one when the table is written."""

    def announcing(function, label):
        def announced(*arguments, **options):
            os.write(pipe, f"{label(*arguments)}\n".encode())
            return function(*arguments, **options)

        return announced

    for module, name, label in STAGES:
        setattr(module, name, announcing(getattr(module, name), label))
    log = os.open(corpus.with_name("log"), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.dup2(log, 1)
    os.dup2(log, 2)
    cli.app(["build", str(out), "--corpus", str(corpus), *FLAGS], standalone_mode=False)
    os.write(pipe, b"done\n")


def run(out, corpus, kill_in=None, after=0.0):
    """Each line that the build reported, with its time. It is killed `after` seconds into the stage `kill_in`."""
    reading, writing = os.pipe()
    sys.stdout.flush()
    if not (child := os.fork()):
        try:
            build_and_report(out, corpus, writing)
        except BaseException:  # noqa: BLE001 - the child must never return into the trial
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(writing)
    events = []
    with os.fdopen(reading) as lines:
        for line in map(str.strip, lines):
            events.append((line, time.perf_counter()))
            if line == kill_in:
                time.sleep(after)
                os.kill(child, signal.SIGKILL)
    if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) > 0:
        sys.exit(corpus.with_name("log").read_text())
    return events


def contents(table):
    return {path.name: path.read_bytes() for path in table.glob("*")}


def stored(table):
    files = table.parent.glob("*.work/*/[!.]*")
    return {path.name: path.stat().st_mtime_ns for path in files if not path.name.startswith("evidence")}


def shards_in(events):
    return sum(line == SHARD for line, _ in events)


def trial(out, corpus, stage, after, expected, shards):
    """How many shards were done twice, and what went wrong. None if the stage was over before the kill."""
    older = contents(out)
    killed = run(out, corpus, stage, after)
    if next(line for line, _ in reversed(killed) if line != SHARD) != stage:
        return None
    finished, between = stored(out), contents(out)
    redone = shards_in(killed) + shards_in(run(out, corpus)) - shards
    checks = {
        "a half-written table": between in (older, expected, {}),
        "another table": contents(out) == expected,
        "finished work redone": finished.items() <= stored(out).items() and redone <= OPEN_SHARDS,
        "leftovers": not list(out.parent.rglob(".*")),
    }
    return redone, [fault for fault, passed in checks.items() if not passed]


def main(moments, seed, folder):
    shard.SHARD_SIZES["cpu"] = SHARD_CHARS
    torch.set_num_threads(1)  # threads do not survive a fork
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    gc.set_threshold(200_000)
    Model(MODEL).load(depth=1)
    morphology = morphology_of(load_wordnet())
    examples = [example for synset in morphology.wordnet.synsets.values() for example in synset.examples]
    (corpus := folder / "corpus.txt").write_text("\n".join(examples[::10]))
    gc.freeze()

    unbroken = run(folder / "unbroken", corpus)
    expected, shards = contents(folder / "unbroken"), shards_in(unbroken)
    starts = [event for event in unbroken if event[0] != SHARD]
    seconds = {stage: end - start for (stage, start), (_, end) in itertools.pairwise(starts)}
    print(f"An unbroken build has {shards} shards and takes {sum(seconds.values()):.1f} s")

    chooser, results = random.Random(seed), []
    stages = itertools.cycle(chooser.sample(list(seconds), len(seconds)))
    for number, stage in enumerate(itertools.islice(stages, moments)):
        out, share, result = folder / str(number) / "table", chooser.random(), None
        while not result:
            shutil.rmtree(out.parent, ignore_errors=True)
            if (number + number // len(seconds)) % 2:
                staticlookup.load(folder / "unbroken").save(out, dimensions=8)  # an older table
            if not (result := trial(out, corpus, stage, share * seconds[stage], expected, shards)):
                share /= 2
        results.append(result)
        print(f"{share:4.0%} into {stage}: {result[0]} redone, {', '.join(result[1]) or 'sound'}")
    sound = sum(not faults for _, faults in results)
    print(f"{sound} of {moments} were sound; builds by shards redone: {dict(Counter(redone for redone, _ in results))}")
    return moments - sound


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moments", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        failures = main(arguments.moments, arguments.seed, Path(scratch))
    sys.exit(failures)
