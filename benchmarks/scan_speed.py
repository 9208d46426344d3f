"""Speed and memory of the corpus scan, for 20,000 words with everything that all four levels look for.

python benchmarks/scan_speed.py PATH... [--processes N] [--peer CHECKOUT] [--rounds N]

Speed is in bytes of the files, so give plain text. With --peer, another checkout of this project scans the same corpus
in turn, and has to find the same contexts.
"""

import argparse
import gc
import json
import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

from staticlookup_builder.corpus.counting import count_corpus
from staticlookup_builder.corpus.sampling import Sampler, sample_corpus
from staticlookup_builder.corpus.stream import Corpus
from staticlookup_builder.lexicon.vocabulary import Morphology, commonest, make_build_keys
from staticlookup_builder.lexicon.wordnet import load_wordnet
from staticlookup_builder.pipeline.plan import make_targets
from staticlookup_builder.recipe import Recipe, common_words_of
from staticlookup_builder.runtime.processes import Scanners, child_processes
from staticlookup_builder.runtime.work import digest

PASSES = ("counting", "sampling")


def timed(function):
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def scan(paths, processes):
    """As in a build, the other processes start during the first pass, and stay for the second."""
    gc.set_threshold(200_000)
    recipe = Recipe(corpus=paths)
    corpus, limit = Corpus(recipe, None), common_words_of(recipe)
    figures = {"megabytes": corpus.whole.size / 1e6}
    with child_processes(processes) as submit:
        scanners = Scanners(processes, submit) if processes > 1 else None
        counts, figures["counting"] = timed(lambda: count_corpus(corpus, limit, False, False, scanners))
        morphology = Morphology(load_wordnet())
        targets = make_targets(make_build_keys(commonest(counts.words, limit, 1), morphology), morphology, recipe).all
        sample, figures["sampling"] = timed(
            lambda: sample_corpus(corpus, Sampler(targets, recipe.seed, recipe.preferred_length), scanners)
        )
    scale = 1e6 if sys.platform == "darwin" else 1e3
    figures["peaks"] = [
        resource.getrusage(who).ru_maxrss / scale for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    ]
    return figures | {"found": digest(*sample.to_tensors().values())}


def scan_with(checkout, arguments):
    """In a fresh process, which imports both packages from there."""
    command = [sys.executable, __file__, *arguments.corpus, "--processes", str(arguments.processes), "--once"]
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(checkout), str(checkout / "builder")])}
    return json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout)


def report(name, runs):
    """Returns the median seconds of each pass, and of both."""
    seconds = {each: statistics.median(run[each] for run in runs) for each in PASSES}
    seconds["both"] = sum(seconds.values())
    speeds = (f"{each} {taken:.1f} s, {runs[0]['megabytes'] / taken:.1f} MB/s" for each, taken in seconds.items())
    own, other = map(max, zip(*(run["peaks"] for run in runs), strict=True))
    print(f"{name}: {'; '.join(speeds)}; peak MB {own:.0f} in the main process, {other:.0f} in any other")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", nargs="+")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--once", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.once:
        print(json.dumps(scan(arguments.corpus, arguments.processes)))
        return
    if arguments.peer and not (arguments.peer / "builder" / "staticlookup_builder").is_dir():
        parser.error(f"{arguments.peer} is not a checkout of this project")
    checkouts = [Path(__file__).resolve().parents[1], *([arguments.peer.resolve()] if arguments.peer else [])]
    rounds = [[scan_with(checkout, arguments) for checkout in checkouts] for _ in range(arguments.rounds)]
    ours, *peer = map(report, ("this checkout", "the peer"), zip(*rounds, strict=True))
    if peer:
        print("times the peer's speed:", ", ".join(f"{each} {peer[0][each] / ours[each]:.2f}" for each in ours))
    if len({run["found"] for runs in rounds for run in runs}) > 1:
        sys.exit("the runs found different contexts")


if __name__ == "__main__":
    main()
