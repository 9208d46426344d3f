"""A study by the thesis's protocol: one pass of the model over its contexts, the mean vectors, and their scores."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from staticlookup import InputError
from staticlookup._maths.linalg import Array, Floats
from staticlookup._maths.statistics import Statistic
from staticlookup._report import Grid, Report
from staticlookup.evaluate._tasks.catalogue import choose, load_task
from staticlookup.evaluate._tasks.things import Things
from staticlookup_builder.corpus.sampling import Sample
from staticlookup_builder.runtime.progress import note
from staticlookup_builder.runtime.work import Tensors, WorkFolder
from staticlookup_builder.study.passes import Cost, Setup, count_tokens, run_pass, shorter_tally
from staticlookup_builder.study.ratings import PAIR_GROUPS, RatedPairs, Ratings, open_ratings
from staticlookup_builder.study.report import Finding, by_layer, curve_rows
from staticlookup_builder.study.scores import FEWEST_CASES, FEWEST_TO_FIT, Curve, contexts_name, mean_rows
from staticlookup_builder.study.thesis import measures
from staticlookup_builder.study.thesis.contexts import (
    Keys,
    Reading,
    compared_objects,
    find_occurrences,
    make_keys,
    sample_paragraphs,
)
from staticlookup_builder.study.thesis.measures import LEVELS, ItemVectors, level_links
from staticlookup_builder.teacher.choose import pin_backend
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.model import Model
from staticlookup_builder.teacher.shard import Job
from staticlookup_builder.teacher.tokenizer import Spans

_STEPS = (1, 2, 5, 10, 50, 100, 300, 500, 1000)
OBJECT_TASKS = ("things-rsa", "things-reweighted", "things-dimensions", "things-categories")
ALL = "all contexts"
_HOW_TO_READ = (
    "The protocol is that of Hansen 2022's code. Intervals are 95% bootstrap intervals over pairs or objects, and "
    "those with no context are skipped. Objects pool their synonyms from WordNet. Reweighting, dimensions and "
    "categories are fitted to human judgements, and scored on held-out objects."
)
_SCORE_NAMES = {"things-reweighted": "Pearson", "things-categories": "accuracy"}

Variants = Mapping[str, Callable[[int], ItemVectors]]  # each gives its rows at a layer


@dataclass(frozen=True)
class Design:
    """The job's rows are the keys once for each of `steps`, the keys again for all later occurrences, then levels."""

    keys: Keys
    steps: list[int]
    job: Job

    @property
    def first_level_row(self) -> int:
        return (len(self.steps) + 1) * len(self.keys.names)


@dataclass(frozen=True)
class Means:
    design: Design
    backend: str
    totals: Tensors

    def counts(self, contexts: int | None = None) -> Array:
        """How many occurrences each key has, among its first `contexts` or in all."""
        return self._by_key(self.totals["counts"], contexts)

    def rows(self, keys: Array, layer: int, contexts: int | None = None) -> ItemVectors:
        """The means of the keys' first `contexts`, or of all. `layer` is a place among those studied."""
        return _means(self._by_key(self.totals["sums"][:, layer], contexts)[keys], self.counts(contexts)[keys])

    def level_rows(self, level: str, layer: int) -> ItemVectors:
        """A row to each object."""
        stored = self.totals["sums"][:, layer], self.totals["counts"]
        first, place = self.design.first_level_row, LEVELS.index(level)
        return _means(*(np.split(each[first:], len(LEVELS))[place] for each in stored))

    def _by_key(self, rows: Array, contexts: int | None) -> Array:
        steps = self.design.steps
        wanted = steps.index(contexts) + 1 if contexts else len(steps) + 1
        keys = len(self.design.keys.names)
        return np.asarray(rows[: wanted * keys].reshape(wanted, keys, *rows.shape[1:]).sum(axis=0))


def _means(sums: Floats, counts: Array) -> ItemVectors:
    return ItemVectors(mean_rows(sums, counts).vectors, counts > 0)


def reading_of(setup: Setup) -> Reading:
    recipe = setup.inputs.recipe
    if recipe.context == "sentence":
        raise InputError("the thesis reads paragraphs: use --recipe thesis, and to save time --set context=window")
    window = recipe.window if recipe.context == "window" else None
    return Reading(recipe.contexts, window, setup.inputs.model.is_decoder, seed=recipe.seed)


def sample_keys(setup: Setup, things: Things | None, work: WorkFolder) -> tuple[Keys, Sample]:
    keys = make_keys(_rated_words(setup), things, setup.wordnet() if things else None)
    sample = sample_paragraphs(setup.inputs.corpus, keys.names, reading_of(setup), work)
    if not len(sample.target):
        raise InputError(f"corpus {setup.inputs.corpus.name} holds none of the rated words")
    return keys, sample


def make_design(setup: Setup, things: Things | None, keys: Keys, sample: Sample, work: WorkFolder) -> Design:
    reading = reading_of(setup)
    with_levels = things is not None and len(setup.inputs.recipe.levels) > 1
    drawn_for = [keys.of_words(_rated_words(setup)), keys.concepts, *([keys.words] if with_levels else [])]
    found = find_occurrences(sample, keys.names, np.concatenate(drawn_for), reading)
    steps = [*(step for step in _STEPS if step < reading.contexts), reading.contexts]
    spans, rows = np.arange(len(found.key)), np.searchsorted(steps, found.rank, "right") * len(keys.names) + found.key
    count = (len(steps) + 1) * len(keys.names)
    if things and with_levels:
        level_spans, level_rows = level_links(things, keys, found, work)
        spans, rows = np.concatenate([spans, level_spans]), np.concatenate([rows, count + level_rows])
        count += len(LEVELS) * len(things.ids)
    return Design(keys, steps, Job("contexts", _as_input(found.spans, setup.inputs.model), count, spans, rows))


def encode(design: Design, encoder: Encoder, work: WorkFolder) -> Means:
    return Means(design, encoder.backend, run_pass(design.job, encoder, work, shorter_tally(design.job, encoder)))


def _rated_words(setup: Setup) -> list[str]:
    return [word for rated in setup.ratings for word in rated.words]


def _as_input(spans: Spans, model: Model) -> Spans:
    """The thesis gives a decoder a space before the text, and no start token."""
    if not model.is_decoder:
        return spans
    space = model.tokenizer.word_prefix
    start, end = spans.start + len(space), spans.end + len(space)
    return replace(spans, texts=[space + text for text in spans.texts], start=start, end=end, framing="bare")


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
    means: Means
    curves: dict[tuple[str, str], list[Curve]] = field(default_factory=dict)  # by study and task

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

    def score_pairs(self, rated: RatedPairs) -> None:
        keys = self.means.design.keys.of_words(rated.words)
        if _is_enough(rated.name, rated.of_cases(self.means.counts()[keys] > 0), FEWEST_CASES):
            self._similarity(rated.name, keys, partial(measures.score_pairs, rated))

    def score_objects(self, task: str, things: Things) -> None:
        means, keys = self.means, self.means.design.keys.concepts
        found = (means.counts()[keys] > 0) & compared_objects(things)
        if task == "things-categories":
            found &= measures.has_category(things)
        if not _is_enough(task, found, FEWEST_CASES if task == "things-rsa" else FEWEST_TO_FIT):
            return
        if task == "things-rsa":
            self._similarity(task, keys, partial(measures.score_rsa, things))
            has_levels = means.design.job.rows > means.design.first_level_row
            if has_levels and means.level_rows("sense", 0).found.sum() >= FEWEST_CASES:
                levels = {level: partial(means.level_rows, level) for level in LEVELS}
                self._add("level", task, levels, partial(measures.score_rsa, things))
        elif task == "things-reweighted":
            self._add("layer", task, {ALL: partial(means.rows, keys)}, partial(measures.score_reweighted, things))
        elif task == "things-categories":
            self._add("layer", task, self._one_and_all(keys), partial(measures.score_categories, things))
        else:
            scores = measures.score_dimensions(things, means.rows(keys, -1))
            self.curves["layer", task] = [Curve(name, each.items, [each.estimate()]) for name, each in scores.items()]

    def _similarity(self, task: str, keys: Array, measure: Callable[[ItemVectors], Statistic]) -> None:
        means, variants = self.means, self._one_and_all(keys)
        self._add("layer", task, variants, measure)
        if steps := means.design.steps[1:]:
            by_step = {contexts_name(step): partial(means.rows, keys, contexts=step) for step in steps}
            self._add("contexts", task, by_step, measure)
        # Of a few words, nothing would be left.
        if (first := means.rows(keys, 0)).found.sum() > 2 * (first.vectors.shape[1] // 100 + 1):
            self._add("all-but-the-top", task, variants, lambda rows: measure(measures.all_but_the_top(rows)))

    def _one_and_all(self, keys: Array) -> Variants:
        return {ALL: partial(self.means.rows, keys), contexts_name(1): partial(self.means.rows, keys, contexts=1)}

    def _add(self, study: str, task: str, variants: Variants, measure: Callable[[ItemVectors], Statistic]) -> None:
        layers, curves = range(len(self.setup.layers)), []
        for name, rows_at in variants.items():
            scored = [((each := measure(rows_at(layer))).items, each.estimate()) for layer in layers]
            curves.append(Curve(name, scored[0][0], [found for _, found in scored]))
        self.curves[study, task] = curves


def thesis_cost(setup: Setup, object_tasks: Sequence[str], work: WorkFolder) -> Cost:
    things, encoder = load_task("things-rsa") if object_tasks else None, setup.encoder("fp32")
    job = make_design(setup, things, *sample_keys(setup, things, work), work).job
    return Cost({"contexts": count_tokens(job, encoder)}, 4 * job.rows * encoder.width)


def run_thesis(setup: Setup, object_tasks: Sequence[str], work: WorkFolder) -> ThesisFindings:
    things = load_task("things-rsa") if object_tasks else None
    with work.locked():
        design = make_design(setup, things, *sample_keys(setup, things, work), work)
        deepest = Encoder(setup.inputs.model, setup.inputs.layers, "fp32", setup.inputs.device)
        backend = pin_backend(deepest, setup.inputs.recipe.precision, [design.job], work).backend
        findings = ThesisFindings(setup, encode(design, setup.encoder(backend), work))
    for rated in setup.ratings:
        assert isinstance(rated, RatedPairs)
        findings.score_pairs(rated)
    for task in object_tasks:
        assert things
        findings.score_objects(task, things)
    if not findings.curves:
        raise InputError("too few of the rated pairs or objects have contexts in the corpus to be scored")
    return findings


def _is_enough(task: str, found: Array, fewest: int) -> bool:
    is_enough = bool(found.sum() >= fewest)
    note(f"scoring {task}" if is_enough else f"Skipped {task}: {found.sum()} of its cases have contexts, not {fewest}")
    return is_enough
