"""How often the 95% interval of `rsa` holds the truth, beside a plain bootstrap over objects.

    python benchmarks/rsa_coverage.py [--studies 1000] [--objects 12 30 100]

Each design is a way of drawing objects and participants. Its truth is the mean score of several very large studies.
"""

import argparse
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from staticlookup._maths.linalg import Array, unit
from staticlookup._maths.rsa import (
    Agreement,
    agreements,
    correlation_interval,
    difference_test,
    jackknife,
    upper_triangle,
)
from staticlookup._maths.statistics import Estimate, Statistic

_WIDTH = 10


class Study(NamedTuple):
    model: Array
    people: Array
    controls: Array | None = None
    rival: Array | None = None


Design = Callable[[np.random.Generator, int], Study]


def _cosines(vectors: Array) -> Array:
    return upper_triangle(unit(vectors) @ unit(vectors).T)


def _blurred(random: np.random.Generator, objects: Array, noise: float = 1.0) -> Array:
    return _cosines(objects + random.normal(0, noise, objects.shape))


def shared_features(random: np.random.Generator, count: int) -> Study:
    objects = random.normal(size=(count, _WIDTH))
    return Study(_blurred(random, objects, 0.7), _blurred(random, objects, 0.7)[None])


def no_relation(random: np.random.Generator, count: int) -> Study:
    return Study(_cosines(random.normal(size=(count, _WIDTH))), _cosines(random.normal(size=(count, _WIDTH)))[None])


def object_effects(random: np.random.Generator, count: int) -> Study:
    """Some objects are like everything, to the model or to people."""
    objects = random.normal(size=(count, _WIDTH))
    first, second = (upper_triangle(each[:, None] + each) for each in random.normal(0, 0.2, (2, count)))
    return Study(_blurred(random, objects, 0.5) + first, (_blurred(random, objects, 0.5) + second)[None])


def categories_on_a_scale(random: np.random.Generator, count: int) -> Study:
    """Four categories, rated from 1 to 7."""
    objects = 3 * np.eye(_WIDTH)[random.integers(4, size=count)] + random.normal(0, 0.6, (count, _WIDTH))
    ratings = 3 + 4 * _cosines(objects) + random.normal(0, 1, count * (count - 1) // 2)
    return Study(_blurred(random, objects), ratings.round().clip(1, 7)[None])


def a_control(random: np.random.Generator, count: int) -> Study:
    objects = random.normal(size=(count, _WIDTH))
    return Study(_blurred(random, objects, 0.7), _blurred(random, objects, 0.7)[None], _blurred(random, objects)[None])


def eight_participants(random: np.random.Generator, count: int) -> Study:
    """Who differ in how noisy they are, and skip a tenth of the pairs."""
    objects = random.normal(size=(count, _WIDTH))
    people = np.array([_blurred(random, objects, noise) for noise in random.uniform(0.5, 1.5, 8)])
    people[random.random(people.shape) < 0.1] = np.nan
    return Study(_blurred(random, objects, 0.7), people)


def two_tables(random: np.random.Generator, count: int) -> Study:
    objects = random.normal(size=(count, _WIDTH))
    return Study(_blurred(random, objects), _blurred(random, objects, 0.7)[None], rival=_blurred(random, objects, 0.7))


DESIGNS: list[Design] = [
    no_relation,
    shared_features,
    object_effects,
    categories_on_a_scale,
    a_control,
    eight_participants,
    two_tables,
]


def interval(study: Study, count: int) -> Estimate:
    controls = np.empty((0, len(study.model))) if study.controls is None else study.controls
    first = agreements(study.model, study.people, controls, ranked=True)
    if study.rival is None:
        return correlation_interval(jackknife(first, count))
    both = zip(first, agreements(study.rival, study.people, controls, ranked=True), strict=True)
    return difference_test(
        jackknife((Agreement(b.score - a.score, b.influence - a.influence) for a, b in both), count)
    )[0]


def plain_bootstrap(study: Study, count: int) -> Estimate:
    first, second = np.triu_indices(count, 1)
    over_pairs = Statistic.spearman(study.model, study.people[0]).weighted
    return Statistic(lambda weights: over_pairs(weights[:, first] * weights[:, second]), count).estimate()


def truth(design: Design, studies: int = 200, count: int = 300) -> float:
    random = np.random.default_rng(0)
    return float(np.mean([interval(design(random, count), count).score for _ in range(studies)]))


def coverage(
    design: Design, true: float, count: int, studies: int, method: Callable[[Study, int], Estimate] = interval
) -> float:
    random = np.random.default_rng(count)
    found = [method(design(random, count), count) for _ in range(studies)]
    return float(np.mean([each.low <= true <= each.high for each in found]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--objects", type=int, nargs="+", default=[12, 30, 100])
    parser.add_argument("--bootstrap", action="store_true", help="add the plain bootstrap, at 30 objects, on a quarter")
    options = parser.parse_args()
    for design in DESIGNS:
        true = truth(design)
        shares = [f"{count}: {coverage(design, true, count, options.studies):.1%}" for count in options.objects]
        if options.bootstrap and design in DESIGNS[:4]:
            shares.append(f"bootstrap: {coverage(design, true, 30, options.studies // 4, plain_bootstrap):.1%}")
        print(f"{design.__name__:22} truth {true:6.3f}", *shares, sep="   ", flush=True)


if __name__ == "__main__":
    main()
