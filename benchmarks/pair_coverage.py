"""How often `eval`'s 95% interval holds the truth: python -m benchmarks.pair_coverage [--studies N]

Cosines and ratings are each the sum of an effect of either object and of the pair's own noise, all normal, and
correlate at 0.5. Each study draws new objects, and is scored by resampling pairs and as `eval` does.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from staticlookup._maths.linalg import Array
from staticlookup._maths.statistics import Statistic

CORRELATION = 0.5
TRUTH = 6 / np.pi * np.arcsin(CORRELATION / 2)  # Spearman's, of two normal variables


def all_pairs(objects: int) -> Array:
    return np.stack(np.triu_indices(objects, 1), axis=1)


def designs() -> Iterator[tuple[str, Array, float]]:
    """Each with the standard deviation of an object's effect, where a pair's own is 1."""
    yield "all pairs of 30 objects, strong effects", all_pairs(30), 1
    yield "all pairs of 30 objects, weak effects", all_pairs(30), 0.5
    yield "all pairs of 30 objects, no effects", all_pairs(30), 0
    yield "all pairs of 12 objects, strong effects", all_pairs(12), 1
    yield "300 pairs of 75 objects, strong effects", np.random.default_rng(0).permutation(all_pairs(75))[:300], 1


def coverage(ends: Array, effect: float, studies: int) -> tuple[float, float]:
    """By pairs, and by objects."""
    random, held = np.random.default_rng(0), []
    for _ in range(studies):
        effects = effect * random.normal(size=(ends.max() + 1, 2))
        cosines, other = (effects[ends].sum(axis=1) + random.normal(size=(len(ends), 2))).T
        statistic = Statistic.spearman(cosines, CORRELATION * cosines + np.sqrt(1 - CORRELATION**2) * other)
        intervals = statistic.estimate(), replace(statistic, ends=ends).estimate()
        held.append([low <= TRUTH <= high for _, low, high in intervals])
    by_pairs, by_objects = np.mean(held, axis=0)
    return by_pairs, by_objects


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=400)
    studies = parser.parse_args().studies
    for name, ends, effect in designs():
        print("{}: {:.1%} by pairs, {:.1%} by objects".format(name, *coverage(ends, effect, studies)), flush=True)
