"""What a task measures, and the result that users see."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from staticlookup._arrays import Array
from staticlookup.evaluate._blocks import Block
from staticlookup.evaluate._statistics import Statistic


@dataclass(frozen=True)
class Measure:
    """One score of one table, item by item, so that two tables can be compared on the items that they share."""

    metric: str
    statistic: Callable[[Array], Statistic]  # over the items at these positions
    covered: Array  # which items the table answers from its own rows
    scored: Array  # which items count: those, and any that the policy for unknown words fills in
    unknown: str
    level: str = "word"
    suffix: str = ""  # to the task's name, for its second and later measures
    sizes: Array | None = None  # how many cases each item stands for, where they are resampled in clusters
    is_paired: bool = True  # whether the items are the same for every table
    fitted_to: tuple[str, ...] = ()  # outside knowledge that the measure itself uses
    beside: Mapping[str, float] = field(default_factory=dict)
    notes: Sequence[str] = ()
    details: Sequence[Block] = ()

    def count(self, chosen: Array) -> int:
        return int(chosen.sum() if self.sizes is None else self.sizes[chosen].sum())


@dataclass(frozen=True)
class Comparison:
    """A paired bootstrap test, on the `shared` items that both tables score: this table less the one `against`."""

    against: str
    difference: float | None
    low: float | None
    high: float | None
    p: float | None
    shared: int


@dataclass(frozen=True)
class Result:
    """A score with its 95% bootstrap interval, `low` to `high`; None where the items do not define one.

    Of `total` items, the table `covered` some with its own rows. `scored` of them are in the score: more than
    `covered` where `unknown`, the policy for unknown words, fills the rest in. `split` is "dev", "test" or None.
    `knowledge` is the outside knowledge behind the score, or None if the table does not say. `beside` holds
    baselines, ceilings and companion figures.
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
    beside: dict[str, float]
    notes: tuple[str, ...]
    comparison: Comparison | None


@dataclass(frozen=True)
class Skipped:
    task: str
    table: str
    reason: str


@dataclass(frozen=True)
class Evaluation:
    """The results in order of task, then table, and the tasks that could not run."""

    results: list[Result]
    skipped: list[Skipped]
    _details: dict[tuple[str, str], Sequence[Block]] = field(default_factory=dict, repr=False, compare=False)

    def to_list(self) -> list[dict[str, Any]]:
        """The results as `staticlookup eval --json` prints them."""
        return [asdict(result) for result in self.results]
