"""Speed and memory of the corpus scan, for 20,000 words with everything that all four levels look for.

python benchmarks/scan_speed.py PATH... [--processes N]

Speed is in bytes of the files, so give plain text.
"""

import argparse
import contextlib
import gc
import os
import resource
import sys
import time

from staticlookup_builder.corpus.sampling import Sampler
from staticlookup_builder.corpus.scans import count_corpus, sample_corpus
from staticlookup_builder.corpus.stream import Corpus
from staticlookup_builder.lexicon.build_keys import Morphology, make_build_keys
from staticlookup_builder.lexicon.common_words import commonest
from staticlookup_builder.lexicon.wordnet import load_wordnet
from staticlookup_builder.pipeline.plan.targets import make_targets
from staticlookup_builder.recipe import Recipe, common_words_of
from staticlookup_builder.runtime.workers.children import child_processes
from staticlookup_builder.runtime.workers.scanners import Scanners


@contextlib.contextmanager
def timed(name, corpus, processes):
    """Gives the scanners, whose start is part of the time."""
    megabytes, start, spent = corpus.whole.size / 1e6, time.perf_counter(), sum(os.times()[:4])
    with child_processes(processes) as submit:
        yield Scanners(processes, submit) if processes > 1 else None
    seconds, spent = time.perf_counter() - start, sum(os.times()[:4]) - spent
    own, child = (
        resource.getrusage(who).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    print(f"{name}: {megabytes:.0f} MB in {seconds:.1f} s, {megabytes / seconds:.1f} MB/s; {spent:.0f} core-seconds")
    print(f"  peak MB so far: {own:.0f} in this process, {child:.0f} in any other")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="+")
    parser.add_argument("--processes", type=int, default=1)
    arguments = parser.parse_args()
    gc.set_threshold(200_000)
    recipe = Recipe(corpus=arguments.corpus)
    corpus, limit = Corpus(recipe, None), common_words_of(recipe)
    with timed("counting", corpus, arguments.processes) as scanners:
        words = commonest(count_corpus(corpus, limit, False, False, scanners).words, limit, 1)
    morphology = Morphology(load_wordnet())
    targets = make_targets(make_build_keys(words, morphology), morphology, recipe).all
    with timed("sampling", corpus, arguments.processes) as scanners:
        sample_corpus(corpus, Sampler(targets, recipe.seed, recipe.preferred_length), scanners)
