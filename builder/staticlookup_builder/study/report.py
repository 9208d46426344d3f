"""A study's findings, as flat rows and as the sections of a report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from staticlookup._report import Grid, Heatmap, Histogram, LinePlot, Report
from staticlookup.evaluate._tasks.pairs import against_people
from staticlookup_builder.study.design import level_rows
from staticlookup_builder.study.passes import Observed, Setup
from staticlookup_builder.study.scores import POLYSEMY, Curve, Scored, contexts_name, level_vectors

_HOW_TO_READ = (
    "Scores are Spearman correlations of cosines with human ratings. Intervals are 95%: by the jackknife for RSA, and "
    "otherwise by the bootstrap. Pairs and objects with a word that has no context are skipped. The best layer is "
    "picked on the very ratings that it is scored on, so choose settings by a dev set."
)
_COMPARISONS = {
    "contexts": ("By number of contexts", "Only the pairs or objects whose words have the full number count."),
    "length": ("By context length", "The same occurrences, up to {few} a word, with less text around them."),
    "pooling": (
        "By subword pooling",
        "How a word's pieces become one vector. It changes only words of several pieces.",
    ),
    "aggregation": ("By aggregation", "How a word's contexts become one vector."),
    "level": (
        "By level",
        "From contexts alone, sampled at {few} a word, on what every level covers. An object takes the sense that "
        "THINGS gives it, and a pair of words its two closest senses. Beyond the word, every level uses WordNet.",
    ),
    "frequency": ("By frequency", "Bands of how often the corpus has an object's word, or a pair's rarer word."),
    "all-but-the-top": ("All-but-the-top", "The mean and the top components are fitted on each task's own words."),
}
_MEASURES = {
    "self-similarity": "The mean cosine between a word's occurrences.",
    "intra-sentence similarity": (
        "The mean cosine of a context's words with their mean. By polysemy, it is the cosine of each rated word "
        "with the mean of its context's pieces."
    ),
    "maximum explainable variance": "The share of {few} occurrences of a word that a single vector can explain.",
}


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
        counts, passes = self.observed.counts(), {"contexts": self.observed.totals, **self.observed.shorter}
        return self.setup.about(self.observed.backend) | {
            "preferred_length": list(self.setup.inputs.recipe.preferred_length),
            "words": len(counts),
            "words_with_contexts": int((counts > 0).sum()),
            "occurrences": int(counts.sum()),
            "tokens": {name: int(totals["tokens"][0]) for name, totals in passes.items()},
            "tasks": {
                each.rated.name: {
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
                yield from curve_rows(study, each.rated.name, curves, self.setup.layers, each.best)
        for study, curves in self.contextuality.items():
            yield from curve_rows(study, None, curves, self.setup.layers)

    def summary(self) -> Grid:
        layers, rows = self.setup.layers, []
        for each in self.scored:
            cells: list[object] = [None] * 5
            if each.comparisons:
                scores = each.comparisons["layer"][0].scores
                best = scores[each.best]
                cells = [layers[each.best], best.score, (best.low, best.high), scores[0].score, scores[-1].score]
            rows.append([each.rated.name, f"{len(each.cases):,} of {each.rated.total:,}", *cells])
        first, last = f"at layer {layers[0]}", f"at layer {layers[-1]}"
        return Grid(("task", "covered", "best layer", "score", "95% interval", first, last), rows)

    def add_to(self, report: Report) -> None:
        layers, few = self.setup.layers, self.observed.design.few
        scored, names = [each for each in self.scored if each.comparisons], list(map(str, layers))
        report.add("Summary", _setting(self), _HOW_TO_READ, self.summary(), *_remarks(self))
        for each in scored:
            report.add("By layer", by_layer(each.rated.name, "Spearman", layers, each.comparisons["layer"]))
        for study, (title, explanation) in _COMPARISONS.items():
            if blocks := [block for each in scored for block in _comparison(self, each, study)]:
                report.add(title, explanation.format(few=few), *blocks)
        if maps := [
            Heatmap(f"{each.rated.name}, {variant}", "layer", "layer", agreement, names)
            for each in scored
            for variant, agreement in each.layer_agreement.items()
            if len(layers) > 1
        ]:
            report.add("Layer against layer", "Spearman's correlation between two layers' cosines.", *maps)
        for each in scored:
            for place, cosines in each.cosines.items():
                title = f"{each.rated.name}, layer {layers[place]}"
                report.add("Model against people", *against_people(each.rated.pairs(each.cases), cosines, title), "")
        report.add("Coverage", *_coverage(self))
        for measure, curves in self.contextuality.items():
            bands = [curve for curve in curves if curve.variant in POLYSEMY]
            groups = {"By layer": [curve for curve in curves if curve.variant not in POLYSEMY], "By polysemy": bands}
            plots = [by_layer(title, measure, layers, group) for title, group in groups.items() if group]
            report.add(measure.capitalize(), _MEASURES[measure].format(few=few), *plots)
        if datasets := dict.fromkeys(dataset for each in scored for dataset in each.rated.datasets):
            report.add("Data", Grid(("data", "cite", "licence"), [(d.name, d.citation, d.licence) for d in datasets]))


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


def _setting(findings: Findings) -> str:
    about = findings.about()
    return (
        f"{about['model']} in {about['backend']}, on {', '.join(file['name'] for file in about['corpus'][:8])}"
        f"{', …' if len(about['corpus']) > 8 else ''}. Up to {contexts_name(about['contexts'])} a word, each a "
        f"{about['context']}: {about['occurrences']:,} occurrences of {about['words_with_contexts']:,} of the "
        f"{about['words']:,} words, and {sum(about['tokens'].values()):,} tokens of context in all."
    )


def _remarks(findings: Findings) -> Iterator[str]:
    for each in findings.scored:
        name = each.rated.name
        if not each.comparisons:
            yield f"{name}: too few {each.rated.noun} have contexts to be scored."
        elif each.rated.is_fitted:
            yield f"{name}: fitted to human judgements, and scored on held-out objects."
        elif len(findings.setup.inputs.recipe.levels) > 1 and "level" not in each.comparisons:
            yield f"{name}: too few {each.rated.noun} have contexts at every level for the levels to be compared."


def by_layer(title: str, measure: str, layers: Sequence[int], curves: Sequence[Curve]) -> LinePlot:
    return LinePlot(title, "layer", measure, layers, {curve.variant: curve.scores for curve in curves})


def _comparison(findings: Findings, each: Scored, study: str) -> Iterator[LinePlot | Grid | str]:
    if not (curves := each.comparisons.get(study)):
        return
    name, layers = each.rated.name, findings.setup.layers
    if study == "contexts":
        shown = sorted({0, len(layers) // 2, each.best, len(layers) - 1})
        series = {f"layer {layers[i]}": [curve.scores[i] for curve in reversed(curves)] for i in shown}
        steps = [f"{step:,}" for step in findings.observed.design.steps[: len(curves)]]
        yield LinePlot(name, "contexts", "Spearman", steps, series)
    else:
        yield by_layer(name, "Spearman", layers, curves)
    header = [study, each.rated.noun, "score", "95% interval"]
    if curves[-1].difference:
        header += ["less the first", "p"]
    rows = [(c.variant, c.cases, c.scores[each.best].score, c.scores[each.best][1:], c.difference, c.p) for c in curves]
    yield Grid(header, [row[: len(header)] for row in rows], f"{name}, layer {layers[each.best]}")
    yield ""  # so that the next task starts a new line


def _coverage(findings: Findings) -> Iterator[Histogram | Grid | str]:
    observed, plan = findings.observed, findings.observed.design.plan
    counts, frequency = observed.counts(), plan.sample.frequency[: len(plan.build_keys.words)]
    yield Histogram("Contexts read", "contexts", "words", counts)
    yield Histogram("Frequency in the corpus", "log10(1 + occurrences)", "words", np.log10(1 + frequency))
    rows = []
    for level in findings.setup.inputs.recipe.levels:
        keys = np.unique(np.concatenate([level_rows(plan, each.rated, level).values for each in findings.scored]))
        found = (counts if level == "word" else level_vectors(observed, level, 0).counts)[keys]
        rows.append((level, len(keys), int(np.count_nonzero(found)), int(found.sum())))
        if level != "word" and len(found):
            yield Histogram(f"Contexts to a {level}", "contexts", f"{level}s", found)
    yield Grid(("level", "keys", "with contexts", "contexts"), rows, "What the tasks need")
    if missing := [word for word, count in zip(plan.build_keys.words, counts, strict=True) if not count]:
        yield f"Words with no context ({len(missing):,}): {', '.join(missing[:50])}{', …' if len(missing) > 50 else ''}"
