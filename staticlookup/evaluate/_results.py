"""A task, what it measures, and the result that users see."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from staticlookup._maths.linalg import Array
from staticlookup._maths.statistics import Score, Statistic
from staticlookup._report import Block
from staticlookup.evaluate._datasets import DataFolder, Dataset
from staticlookup.evaluate._evaluated_table import EvaluatedTable


@dataclass(frozen=True)
class Measure:
    """One score of one table, item by item, so that two tables can be compared on the items that they share."""

    metric: str
    statistic: Callable[[Array], Score]  # over the items at these positions
    covered: Array  # which items the table answers from its own rows
    scored: Array  # which items count: those, and any that the policy for unknown words fills in
    unknown: str = "skip"
    level: str = "word"
    suffix: str = ""  # to the task's name, for its second and later measures
    is_paired: bool = True  # whether the items are the same for every table
    fitted_to: tuple[str, ...] = ()  # supervision that the measure itself uses
    beside: Mapping[str, float] = field(default_factory=dict)
    notes: Sequence[str] = ()
    details: Sequence[Block] = ()


def accuracy_measure(
    right: Array,
    covered: Array,
    scored: Array,
    *,
    clusters: Array | None = None,
    baselines: Mapping[str, Array] | None = None,
) -> Measure:
    """`right` is each item's credit. Each baseline is the same for another system, averaged over the same items."""

    def statistic(chosen: Array) -> Statistic:
        if clusters is None:
            return Statistic.mean(right[chosen])
        cluster = np.unique(clusters[chosen], return_inverse=True)[1]
        return Statistic.mean(np.bincount(cluster, right[chosen]), np.bincount(cluster))

    beside = {name: credit[scored].mean() for name, credit in (baselines or {}).items() if scored.any()}
    return Measure("accuracy", statistic, covered, scored, beside=beside)


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    title: str
    group: str
    split: str | None
    datasets: Sequence[Dataset]
    read: Callable[..., Any]  # takes the files of `datasets`
    measure: Callable[[Any, EvaluatedTable], Iterable[Measure]]
    parts: tuple[str, ...] = ("words",)  # which the table must have
    _: KW_ONLY
    by_default: bool = True
    language: str | None = "en"  # None where it suits any

    def load(self, folder: DataFolder | None = None) -> Any:
        return self.read(*(path for dataset in self.datasets for path in (folder or DataFolder()).files(dataset)))


@dataclass(frozen=True)
class Comparison:
    """A paired test, on the `shared` items that both tables score: this table less the one `against`."""

    against: str
    difference: float | None
    low: float | None
    high: float | None
    p: float | None
    shared: int


@dataclass(frozen=True)
class Result:
    """A score with its 95% interval, `low` to `high`; None where the items do not define one.

    Of `total` items, the table `covered` some with its own rows. `scored` of them are in the score: more than
    `covered` where `unknown`, the policy for unknown words, fills the rest in. `split` is "dev", "test" or None.
    `knowledge` is the outside knowledge in the table, or None if it does not say; `fitted_to` is any that the measure
    itself learnt from. `beside` holds baselines, ceilings and companion figures. To reproduce it, `version` is
    staticlookup's, `digest` the table's, and `settings` holds the other arguments of `evaluate`.
    """

    task: str
    score: float | None
    covered: int
    total: int
    scored: int
    low: float | None
    high: float | None
    metric: str
    unknown: str
    split: str | None
    level: str
    table: str
    knowledge: tuple[str, ...] | None
    fitted_to: tuple[str, ...]
    beside: dict[str, float]
    notes: tuple[str, ...]
    comparison: Comparison | None
    version: str = ""
    digest: str = ""
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Skipped:
    """A task that could not run on a table, and why."""

    task: str
    table: str
    reason: str


class Entry(NamedTuple):
    task: Task
    result: Result
    details: Sequence[Block]


@dataclass(frozen=True)
class Evaluation:
    """The results in order of task, then table, and the tasks that could not run."""

    results: list[Result]
    skipped: list[Skipped]
    _entries: list[Entry] = field(default_factory=list, repr=False, compare=False)

    @property
    def tables(self) -> list[str]:
        """The names of the tables."""
        return list(dict.fromkeys([result.table for result in self.results] + [skip.table for skip in self.skipped]))

    def to_list(self) -> list[dict[str, Any]]:
        """The results as `staticlookup eval --json` prints them."""
        return [asdict(result) for result in self.results]
