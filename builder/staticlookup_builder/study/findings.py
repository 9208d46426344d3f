"""Everything that a study found, and the same as flat rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from staticlookup_builder.study.observe import Observed, Setup
from staticlookup_builder.study.scores import Curve, Scored


class Finding(NamedTuple):
    """A row of results.json and results.csv. None stands for a figure that was not taken, or is undefined."""

    study: str
    task: str | None
    variant: str
    layer: int
    score: float | None
    low: float | None
    high: float | None
    cases: int
    difference: float | None
    difference_low: float | None
    difference_high: float | None
    p: float | None


@dataclass(frozen=True)
class Findings:
    setup: Setup
    observed: Observed
    scored: Sequence[Scored]
    contextuality: dict[str, list[Curve]]

    def about(self) -> dict[str, Any]:
        inputs, observed = self.setup.inputs, self.observed
        recipe, counts = inputs.recipe, observed.counts()
        passes = {"contexts": observed.totals, **observed.shorter}
        return {
            "model": inputs.model.name,
            "revision": inputs.model.revision,
            "backend": observed.backend,
            "layers": list(self.setup.layers),
            "corpus": inputs.corpus.digests,
            "context": recipe.context,
            "contexts": recipe.contexts,
            "preferred_length": list(recipe.preferred_length),
            "seed": recipe.seed,
            "words": len(counts),
            "words_with_contexts": int((counts > 0).sum()),
            "occurrences": int(counts.sum()),
            "tokens": {name: int(totals["tokens"][0]) for name, totals in passes.items()},
            "tasks": {
                each.rated.task.name: {
                    "covered": len(each.cases),
                    "total": each.rated.total,
                    "best_layer": self.setup.layers[each.best] if each.comparisons else None,
                }
                for each in self.scored
            },
        }

    def rows(self) -> Iterator[Finding]:
        for each in self.scored:
            for study, curves in each.comparisons.items():
                yield from curve_rows(study, each.rated.task.name, curves, self.setup.layers, each.best)
        for study, curves in self.contextuality.items():
            yield from curve_rows(study, None, curves, self.setup.layers)


def curve_rows(
    study: str, task: str | None, curves: list[Curve], layers: Sequence[int], best: int | None = None
) -> Iterator[Finding]:
    for curve in curves:
        for place, (layer, found) in enumerate(zip(layers, curve.scores, strict=True)):
            test = (*curve.difference, curve.p) if curve.difference and place == best else (None,) * 4
            score, low, high, difference, lower, upper, p = map(_number, (*found, *test))
            yield Finding(study, task, curve.variant, layer, score, low, high, curve.cases, difference, lower, upper, p)


def _number(value: float | None) -> float | None:
    return None if value is None or value != value else round(float(value), 5)
