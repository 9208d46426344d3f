"""A whole study by the thesis's protocol, from its settings to its results and report."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from staticlookup import InputError
from staticlookup._maths.linalg import Array
from staticlookup._maths.statistics import Statistic
from staticlookup._report import Grid, Report
from staticlookup.evaluate._tasks.catalogue import choose, load_task
from staticlookup.evaluate._tasks.things import Things
from staticlookup_builder.runtime.progress import note
from staticlookup_builder.runtime.work import WorkFolder
from staticlookup_builder.study.passes import Cost, Setup, count_tokens
from staticlookup_builder.study.ratings import PAIR_GROUPS, RatedPairs, Ratings, open_ratings
from staticlookup_builder.study.report import Finding, by_layer, curve_rows
from staticlookup_builder.study.scores import FEWEST_CASES, FEWEST_TO_FIT, Curve, contexts_name
from staticlookup_builder.study.thesis import measures, vectors
from staticlookup_builder.study.thesis.contexts import compared_objects
from staticlookup_builder.study.thesis.measures import LEVELS, ItemVectors

OBJECT_TASKS = ("things-rsa", "things-reweighted", "things-dimensions", "things-categories")
ALL = "all contexts"
_HOW_TO_READ = (
    "The protocol is that of Hansen 2022's code. Intervals are 95% bootstrap intervals over pairs or objects, and "
    "those with no context are skipped. Objects pool their synonyms from WordNet. Reweighting, dimensions and "
    "categories are fitted to human judgements, and scored on held-out objects."
)
_SCORE_NAMES = {"things-reweighted": "Pearson", "things-categories": "accuracy"}

Curves = dict[tuple[str, str], list[Curve]]  # by study and task


def open_tasks(requests: Sequence[str]) -> tuple[list[Ratings], list[str]]:
    """The rated pairs, and the names of the THINGS tasks."""
    pairs, objects = [], []
    for task, by_name in choose(requests).items():
        if task.name in OBJECT_TASKS:
            objects.append(task.name)
        elif task.group in PAIR_GROUPS:
            pairs.append(task.name)
        elif by_name:
            raise InputError(f"the thesis has no {task.name}: it takes rated pairs, and {', '.join(OBJECT_TASKS)}")
    return open_ratings(pairs or requests) if pairs or not objects else [], objects


@dataclass(frozen=True)
class ThesisFindings:
    setup: Setup
    means: vectors.Means
    curves: Curves

    def about(self) -> dict[str, Any]:
        return {
            "protocol": "thesis",
            **self.setup.about(self.means.backend),
            "occurrences": int(self.means.counts().sum()),
            "tokens": {"contexts": int(self.means.totals["tokens"][0])},
        }

    def rows(self) -> Iterator[Finding]:
        for (study, task), curves in self.curves.items():
            yield from curve_rows(study, task, curves, self._layers(curves))

    def summary(self) -> Grid:
        rows = []
        for (study, task), curves in self.curves.items():
            for curve in curves if study == "layer" else ():
                layer, best = self._layers(curves)[curve.best], curve.scores[curve.best]
                rows.append((task, curve.variant, curve.cases, layer, best.score, (best.low, best.high)))
        return Grid(("task", "variant", "covered", "best layer", "score", "95% interval"), rows)

    def add_to(self, report: Report) -> None:
        report.add("Summary", _HOW_TO_READ, self.summary())
        for (study, task), curves in self.curves.items():
            if task != "things-dimensions":
                plot = by_layer(task, _SCORE_NAMES.get(task, "Spearman"), self._layers(curves), curves)
                report.add(f"By {study}" if study != "all-but-the-top" else study.capitalize(), plot)

    def _layers(self, curves: list[Curve]) -> Sequence[int]:
        """Dimensions are predicted from the deepest layer alone."""
        return self.setup.layers[-len(curves[0].scores) :]


def design_thesis(setup: Setup, things: Things | None, work: WorkFolder) -> vectors.Design:
    keys, sample = vectors.sample_keys(setup, things, work)
    return vectors.make_design(setup, things, keys, sample, vectors.reading_of(setup), work)


def thesis_cost(setup: Setup, object_tasks: Sequence[str], work: WorkFolder) -> Cost:
    job = design_thesis(setup, load_task("things-rsa") if object_tasks else None, work).job
    encoder = vectors.encoder_of(setup, "fp32")
    return Cost({"contexts": count_tokens(job, encoder)}, 4 * job.rows * encoder.width)


def run_thesis(setup: Setup, object_tasks: Sequence[str], work: WorkFolder) -> ThesisFindings:
    things = load_task("things-rsa") if object_tasks else None
    with work.locked():
        design = design_thesis(setup, things, work)
        means = vectors.encode(design, vectors.encoder_of(setup, vectors.pinned_backend(setup, design, work)), work)
    scorer = _Scorer(means, len(setup.layers))
    for rated in setup.ratings:
        assert isinstance(rated, RatedPairs)
        scorer.pairs(rated)
    for task in object_tasks:
        assert things
        scorer.objects(task, things)
    if not scorer.curves:
        raise InputError("too few of the rated pairs or objects have contexts in the corpus to be scored")
    return ThesisFindings(setup, means, scorer.curves)


class _Scorer:
    def __init__(self, means: vectors.Means, layers: int) -> None:
        self.curves: Curves = {}
        self._means, self._layers = means, range(layers)

    def pairs(self, rated: RatedPairs) -> None:
        keys = self._means.design.keys.of_words(rated.words)
        if _is_enough(rated.name, rated.of_cases(self._means.counts()[keys] > 0), FEWEST_CASES):
            self._similarity(rated.name, keys, partial(measures.score_pairs, rated))

    def objects(self, task: str, things: Things) -> None:
        means, keys = self._means, self._means.design.keys.concepts
        found = (means.counts()[keys] > 0) & compared_objects(things)
        if task == "things-categories":
            found &= measures.has_category(things)
        if not _is_enough(task, found, FEWEST_CASES if task == "things-rsa" else FEWEST_TO_FIT):
            return
        if task == "things-rsa":
            self._similarity(task, keys, partial(measures.score_rsa, things))
            if means.design.has_levels and means.level_rows("sense", 0).found.sum() >= FEWEST_CASES:
                levels = {level: partial(means.level_rows, level) for level in LEVELS}
                self._add("level", task, levels, partial(measures.score_rsa, things))
        elif task == "things-reweighted":
            self._add("layer", task, {ALL: partial(means.rows, keys)}, partial(measures.score_reweighted, things))
        elif task == "things-categories":
            self._add("layer", task, self._one_and_all(keys), partial(measures.score_categories, things))
        else:
            scores = measures.score_dimensions(things, means.rows(keys, self._layers[-1]))
            self.curves["layer", task] = [Curve(name, each.items, [each.estimate()]) for name, each in scores.items()]

    def _similarity(self, task: str, keys: Array, measure: Callable[[ItemVectors], Statistic]) -> None:
        means, variants = self._means, self._one_and_all(keys)
        self._add("layer", task, variants, measure)
        if steps := means.design.steps[1:]:
            by_step = {contexts_name(step): partial(means.rows, keys, contexts=step) for step in steps}
            self._add("contexts", task, by_step, measure)
        # Of a few words, nothing would be left.
        if (first := means.rows(keys, 0)).found.sum() > 2 * (first.vectors.shape[1] // 100 + 1):
            self._add("all-but-the-top", task, variants, lambda rows: measure(measures.all_but_the_top(rows)))

    def _one_and_all(self, keys: Array) -> dict[str, Callable[[int], ItemVectors]]:
        return {ALL: partial(self._means.rows, keys), contexts_name(1): partial(self._means.rows, keys, contexts=1)}

    def _add(
        self,
        study: str,
        task: str,
        variants: Mapping[str, Callable[[int], ItemVectors]],
        measure: Callable[[ItemVectors], Statistic],
    ) -> None:
        curves = self.curves[study, task] = []
        for name, rows_at in variants.items():
            scored = [((each := measure(rows_at(layer))).items, each.estimate()) for layer in self._layers]
            curves.append(Curve(name, scored[0][0], [found for _, found in scored]))


def _is_enough(task: str, found: Array, fewest: int) -> bool:
    is_enough = bool(found.sum() >= fewest)
    note(f"scoring {task}" if is_enough else f"Skipped {task}: {found.sum()} of its cases have contexts, not {fewest}")
    return is_enough
