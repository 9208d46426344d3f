"""From a recipe and some ratings to the totals of every pass of the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup import InputError
from staticlookup._arrays import Array, Floats
from staticlookup_builder.pipeline.encode.encoding import encode_plan, make_disambiguator, pinned_encoder
from staticlookup_builder.pipeline.inputs import Inputs, open_inputs
from staticlookup_builder.pipeline.plan.plan import Plan, make_plan
from staticlookup_builder.recipe import Recipe, assigns_senses
from staticlookup_builder.runtime.work import Tensors, WorkFolder
from staticlookup_builder.study.design import Design, make_design
from staticlookup_builder.study.passes import count_tokens, run_pass
from staticlookup_builder.study.ratings import Ratings
from staticlookup_builder.study.tallies import POOLINGS, main_shapes, main_tally, shorter_shapes, shorter_tally
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.shard import Disambiguator, Job
from staticlookup_builder.teacher.spans import Spans

# Pieces only steady the means behind the sense anchors, and this many are enough for that.
_BACKGROUND_PIECES = 200


@dataclass(frozen=True)
class Setup:
    """`inputs.layers` is the deepest of `layers`: senses are assigned there, and the back end is checked there."""

    inputs: Inputs
    layers: tuple[int, ...]
    ratings: Sequence[Ratings]
    windows: Sequence[int]

    @property
    def wordnet_folder(self) -> Path | None:
        return Path(self.inputs.recipe.wordnet) if self.inputs.recipe.wordnet else None

    def encoder(self, backend: str) -> Encoder:
        return Encoder(self.inputs.model, self.layers, backend, self.inputs.device, POOLINGS, each_layer=True)


@dataclass(frozen=True)
class Observed:
    design: Design
    backend: str
    totals: Tensors  # as `main_shapes` lists them
    shorter: dict[str, Tensors]

    def counts(self, contexts: int | None = None) -> Array:
        """How many contexts each word has, among its first `contexts` or in all."""
        return np.asarray(self.totals["counts"][: self._steps_up_to(contexts)].sum(axis=0))

    def sums(self, layer: int, contexts: int | None = None) -> Floats:
        """`layer` is a place among the layers studied."""
        return np.asarray(self.totals["sums"][: self._steps_up_to(contexts), :, layer].sum(axis=0))

    def _steps_up_to(self, contexts: int | None) -> int | None:
        return contexts and self.design.steps.index(contexts) + 1


class Cost(NamedTuple):
    tokens: dict[str, int]  # by pass
    bytes: int  # of the totals, which are held in memory and stored in the work folder


def set_up(
    recipe: Recipe,
    ratings: Sequence[Ratings],
    layers: Sequence[int],
    windows: Sequence[int],
    device: str,
    out: Path | None = None,
) -> Setup:
    """No `layers` means all. The recipe's settings for blending and post-processing rows play no part."""
    if not recipe.corpus or not recipe.contexts:
        raise InputError("a study reads words in context: give --corpus PATH, and --contexts of 1 or more")
    if recipe.context == "window" and (wider := [size for size in windows if size >= recipe.window]):
        raise InputError(f"--windows {wider[0]} is no shorter than the contexts themselves (window = {recipe.window})")
    fixed = {
        "levels": tuple(dict.fromkeys(["word", *recipe.levels])),
        "layers": tuple(layers) or (-1,),
        "sampling": "uniform",  # a word's first few contexts have to be a fair sample too
        "pieces": _BACKGROUND_PIECES if assigns_senses(recipe) else 0,
    }
    unused = ("vocab", "wordnet_lemmas", "pooling", "aggregation", "embedding_weight", "dimensions", "steps")
    defaults = {key: Recipe.model_fields[key].default for key in (*unused, "keep_contexts", "keep_sentences")}
    inputs = open_inputs(recipe.model_copy(update=defaults | fixed), device, skip=out)
    studied = inputs.layers if layers else tuple(range(inputs.model.depth + 1))
    return Setup(replace(inputs, layers=studied[-1:]), studied, ratings, windows)


def design_study(setup: Setup, work: WorkFolder) -> Design:
    words = list(dict.fromkeys(word for rated in setup.ratings for word in rated.words))
    design = make_design(make_plan(setup.inputs, words, work), setup.inputs.recipe, setup.ratings, setup.windows)
    if not design.plan.sample.frequency[: len(design.words)].any():
        raise InputError(f"corpus {setup.inputs.corpus.name} holds none of the rated words")
    return design


def observe(setup: Setup, design: Design, work: WorkFolder) -> Observed:
    anchor_jobs = _anchor_jobs(design)
    plain = pinned_encoder(setup.inputs, replace(design.plan, jobs=anchor_jobs | {"contexts": design.job}), work)
    disambiguator = _disambiguator(setup.inputs, replace(design.plan, jobs=anchor_jobs), plain, work)
    encoder = setup.encoder(plain.backend)
    del plain
    return Observed(
        design,
        encoder.backend,
        run_pass(design.job, encoder, work, main_tally(design, encoder, disambiguator)),
        {name: run_pass(job, encoder, work, shorter_tally(job, encoder)) for name, job in design.shorter.items()},
    )


def cost_of(setup: Setup, design: Design) -> Cost:
    encoder = setup.encoder("fp32")
    jobs = {**_anchor_jobs(design), "contexts": design.job, **design.shorter}
    tokens = {name: count_tokens(job, encoder) for name, job in jobs.items()}
    shapes = [main_shapes(design, encoder), *(shorter_shapes(job, encoder) for job in design.shorter.values())]
    return Cost(tokens, 4 * sum(prod(shape) for each in shapes for shape in each.values()))


def _anchor_jobs(design: Design) -> dict[str, Job]:
    purposes = ("pieces", "glosses", "examples") if len(design.job.ambiguous) else ()
    return {purpose: design.plan.jobs[purpose] for purpose in purposes}


def _disambiguator(inputs: Inputs, plan: Plan, encoder: Encoder, work: WorkFolder) -> Disambiguator | None:
    if not plan.jobs:
        return None
    nothing = np.empty(0, np.int64)
    no_contexts = Job("contexts", Spans.of([], []), 0, nothing, nothing)
    encoded = encode_plan(inputs, replace(plan, jobs=plan.jobs | {"contexts": no_contexts}), encoder, work)
    return make_disambiguator(inputs, plan.build_keys, encoded)
