"""Running the model with every layer and pooling at once, into totals whose size follows the words and the layers.

A build stores each shard's rows. Here a row is up to 65 times as wide, so that would fill the disk.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from staticlookup import InputError
from staticlookup._files.progress import progress_bar
from staticlookup._maths.linalg import Array, Floats
from staticlookup._text.pipeline import ENGLISH
from staticlookup_builder.lexicon.wordnet import WordNet, load_wordnet
from staticlookup_builder.pipeline.encode import ANCHOR_SOURCES, encode_anchors, pinned_encoder
from staticlookup_builder.pipeline.inputs import Inputs, open_inputs
from staticlookup_builder.pipeline.plan import make_plan
from staticlookup_builder.recipe import Pooling, Recipe, assigns_senses
from staticlookup_builder.runtime.ragged import pack_lines
from staticlookup_builder.runtime.work import Tensors, WorkFolder, digest
from staticlookup_builder.study.design import NOWHERE, Design, make_design
from staticlookup_builder.study.ratings import Ratings
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.shard import NO_SENSE, Disambiguator, Job, assign_senses
from staticlookup_builder.teacher.tokenizer import Spans

Totals = dict[str, Tensor]

# Characters to a shard, times the width of a span's vector. It keeps a shard's vectors to a few hundred megabytes.
SHARD_VALUES = 1_500_000_000
CHECKPOINT_SECONDS = 60
_MOST_SHARD_CHARS = 200_000
_FIRST_VALUES = {"min": np.inf, "max": -np.inf, "intra-sentence": np.nan}  # the other totals start at 0

POOLINGS: tuple[Pooling, ...] = ("mean", "first", "last", "min", "max")

Shapes = Mapping[str, tuple[int, ...]]

# Pieces only steady the means behind the sense anchors, and this many are enough for that.
_BACKGROUND_PIECES = 200


class Tally(NamedTuple):
    """What a pass adds up. `identity` is all that the totals depend on, besides shapes, job and encoder."""

    shapes: Shapes
    add: Callable[[Totals, Job], None]
    identity: Sequence[object] = ()
    finish: Callable[[Totals], Totals] = dict

    def start(self, device: torch.device) -> Totals:
        def first(name: str) -> Tensor:
            dtype = torch.int64 if name.endswith(("counts", "tokens")) else torch.float32
            return torch.full(self.shapes[name], _FIRST_VALUES.get(name, 0), dtype=dtype, device=device)

        return {name: first(name) for name in self.shapes}


def shards_of(job: Job, encoder: Encoder) -> list[Job]:
    return [shard.job for shard in job.shards(min(SHARD_VALUES // encoder.width, _MOST_SHARD_CHARS))]


def count_tokens(job: Job, encoder: Encoder) -> int:
    return sum(int(batch.mask.sum()) for part in shards_of(job, encoder) for batch in encoder.tokenise(part.spans))


def run_pass(job: Job, encoder: Encoder, work: WorkFolder, tally: Tally) -> Tensors:
    shards = shards_of(job, encoder)
    identity = encoder.identity, [shard.size for shard in shards], *job.identity, tally.shapes, *tally.identity
    stored = work.load(name := f"study-{digest(*identity)}")
    done = int(stored.pop("shards done")[0]) if stored else 0
    if stored and done == len(shards):
        return stored
    device = encoder.vector_device
    totals = {key: torch.tensor(each, device=device) for key, each in stored.items()} if stored else tally.start(device)
    del stored

    def save(state: Totals, count: int) -> Tensors:
        arrays = {key: value.cpu().numpy() for key, value in state.items()}
        work.save(name, arrays | {"shards done": torch.tensor([count]).numpy()})
        return arrays

    due = time.monotonic() + CHECKPOINT_SECONDS
    with progress_bar(job.purpose, sum(shard.size for shard in shards[done:]), "char") as bar:
        for number in range(done, len(shards)):
            if number > done and (began := time.monotonic()) >= due:
                save(totals, number)
                # Saving gigabytes should never take much of the time.
                due = time.monotonic() + CHECKPOINT_SECONDS * max(1, (time.monotonic() - began) / 3)
            tally.add(totals, shards[number])
            bar.update(shards[number].size)
    return save(tally.finish(totals), len(shards))


def _main_shapes(design: Design, encoder: Encoder) -> Shapes:
    layers, words, senses = len(encoder.layers), len(design.words), len(design.plan.build_keys.senses)
    senses *= bool(len(design.job.ambiguous))
    row = layers, encoder.model.width
    return {
        "sums": (len(design.steps), words, *row),  # of the occurrences that each step adds to the one before
        "counts": (len(design.steps), words),
        "other poolings": (words, len(POOLINGS) - 1, *row),
        "min": (words, *row),
        "max": (words, *row),
        "unit sums": (words, *row),
        "cosines with context": (words, layers),
        "pool sums": (len(design.pools), *row),
        "pool counts": (len(design.pools),),
        "sense sums": (senses, *row),
        "sense counts": (senses,),
        "probes": (len(design.probed_words) * design.few, *row),
        "intra-sentence": (len(design.probed_texts), layers),
        "tokens": (1,),
    }


def _main_tally(design: Design, encoder: Encoder, disambiguator: Disambiguator | None) -> Tally:
    places = {text: place for place, text in enumerate(sorted(design.probed_texts))}

    def add(totals: Totals, shard: Job) -> None:
        # After the shard's own spans come its whole texts, then each word of the probed ones.
        own, texts = len(shard.spans), shard.spans.texts
        extra = [(i, 0, len(text)) for i, text in enumerate(texts)]
        extra += [
            (i, *word[1:]) for i, text in enumerate(texts) if text in places for word in ENGLISH.word_tokens(text)
        ]
        spans = Spans.of(texts, [*zip(shard.spans.text, shard.spans.start, shard.spans.end, strict=True), *extra])
        vectors, found = _encode(totals, spans, encoder)
        means = vectors[:, 0]

        span, occurrence = (column[found[shard.link_span]] for column in (shard.link_span, shard.link_row))
        of_word = design.word[occurrence] != NOWHERE
        word, step = design.word[occurrence[of_word]], design.step[occurrence[of_word]]
        contexts = means[encoder.to_device(own + spans.text[span[of_word]])]
        _add_words(totals, vectors[encoder.to_device(span[of_word])], contexts, *map(encoder.to_device, (word, step)))
        _add_rows(totals, "pool ", means, span, design.pool[occurrence])
        probe = design.probe[occurrence]
        totals["probes"][probe[probe != NOWHERE]] = means[span[probe != NOWHERE]]
        if disambiguator and len(shard.ambiguous):
            _add_rows(totals, "sense ", means, shard.ambiguous, _senses(shard, means[:, -1], found, disambiguator))

        words = own + len(texts) + np.flatnonzero(found[own + len(texts) :])
        for text in np.unique(spans.text[words]):
            if len(inside := words[spans.text[words] == text]) > 1:
                # The mean cosine of a sentence's words with their mean (Ethayarajh 2019).
                cosines = functional.cosine_similarity(means[inside], means[inside].mean(dim=0, keepdim=True), dim=-1)
                totals["intra-sentence"][places[texts[text]]] = cosines.mean(dim=0)

    identity: list[object] = [design.word, design.step, design.probe, design.pool, pack_lines(places)]
    identity += [*design.job.candidates, *(disambiguator.identity if disambiguator else [])]
    return Tally(_main_shapes(design, encoder), add, identity, partial(_finish, design.few))


def shorter_tally(job: Job, encoder: Encoder) -> Tally:
    def add(totals: Totals, shard: Job) -> None:
        vectors, found = _encode(totals, shard.spans, encoder)
        rows = np.where(found[shard.link_span], shard.link_row, NOWHERE)
        _add_rows(totals, "", vectors[:, 0], shard.link_span, rows)

    sums = job.rows, len(encoder.layers), encoder.model.width
    return Tally({"sums": sums, "counts": (job.rows,), "tokens": (1,)}, add)


def explainable_variance(groups: Tensor) -> Tensor:
    """The first singular vector's share of each group of vectors (Ethayarajh 2019), from groups x vectors x layers x
    width to groups x layers. As in that paper, the vectors are not centred."""
    squares = torch.linalg.eigvalsh(torch.einsum("gild,gjld->glij", groups, groups).double())
    share: Tensor = squares[..., -1] / squares.sum(dim=-1)
    return share.float()


def _finish(few: int, totals: Totals) -> Totals:
    probes = totals.pop("probes").unflatten(0, (-1, few))
    # The same number of vectors, each from another word.
    strangers = torch.stack([probes[:, turn].roll(turn, 0) for turn in range(few)], dim=1)
    by_chance = explainable_variance(strangers[: len(probes) * (len(probes) >= few)])
    return totals | {"explainable": explainable_variance(probes), "explainable by chance": by_chance}


def _encode(totals: Totals, spans: Spans, encoder: Encoder) -> tuple[Tensor, Array]:
    """Spans x poolings x layers x width, and which spans have a vector."""
    batches = encoder.tokenise(spans)
    totals["tokens"] += sum(int(batch.mask.sum()) for batch in batches)
    vectors, found = encoder.encode(spans, batches)
    return vectors.unflatten(1, (len(encoder.poolings), len(encoder.layers), -1)), found


def _add_words(totals: Totals, pooled: Tensor, contexts: Tensor, word: Tensor, step: Tensor) -> None:
    vectors = pooled[:, 0]
    cell = step * totals["counts"].shape[1] + word
    totals["sums"].flatten(0, 1).index_add_(0, cell, vectors)
    totals["counts"].flatten().index_add_(0, cell, torch.ones_like(cell))
    totals["other poolings"].index_add_(0, word, pooled[:, 1:])
    for name in ("min", "max"):
        totals[name].scatter_reduce_(0, word[:, None, None].expand_as(vectors), vectors, f"a{name}")
    totals["unit sums"].index_add_(0, word, functional.normalize(vectors, dim=-1))
    totals["cosines with context"].index_add_(0, word, functional.cosine_similarity(vectors, contexts, dim=-1))


def _add_rows(totals: Totals, prefix: str, vectors: Tensor, spans: Array, rows: Array) -> None:
    index = torch.from_numpy(rows[rows != NOWHERE]).to(vectors.device)
    totals[f"{prefix}sums"].index_add_(0, index, vectors[spans[rows != NOWHERE]])
    totals[f"{prefix}counts"].index_add_(0, index, torch.ones_like(index))


def _senses(shard: Job, vectors: Tensor, found: Array, disambiguator: Disambiguator) -> Array:
    if disambiguator.encoder:
        occurrences, readable = disambiguator.encoder.encode(shard.spans.select(shard.ambiguous))
    else:
        occurrences, readable = vectors[shard.ambiguous], found[shard.ambiguous]
    senses = assign_senses(occurrences, shard.groups, shard.candidates, disambiguator.anchors)
    return np.where(readable & found[shard.ambiguous] & (senses != NO_SENSE), senses, NOWHERE)


@dataclass(frozen=True)
class Setup:
    """`inputs.layers` is the deepest of `layers`: senses are assigned there, and the back end is checked there."""

    inputs: Inputs
    layers: tuple[int, ...]
    ratings: Sequence[Ratings]
    windows: Sequence[int]

    def wordnet(self) -> WordNet:
        return self.inputs.wordnet or load_wordnet(Path(folder) if (folder := self.inputs.recipe.wordnet) else None)

    def about(self, backend: str) -> dict[str, Any]:
        """Returns the settings that results.json records."""
        model, recipe = self.inputs.model, self.inputs.recipe
        made = {"model": model.name, "revision": model.revision, "backend": backend, "layers": list(self.layers)}
        read = {"corpus": self.inputs.corpus.digests, "context": recipe.context, "contexts": recipe.contexts}
        return {**made, **read, "seed": recipe.seed}

    def encoder(self, backend: str, poolings: Sequence[Pooling] = ("mean",)) -> Encoder:
        return Encoder(self.inputs.model, self.layers, backend, self.inputs.device, poolings, each_layer=True)


@dataclass(frozen=True)
class Observed:
    design: Design
    backend: str
    totals: Tensors  # as `_main_shapes` lists them
    shorter: dict[str, Tensors]

    def counts(self, contexts: int | None = None) -> Array:
        """How many contexts each word has, among its first `contexts` or in all."""
        return self._up_to(contexts, self.totals["counts"])

    def sums(self, layer: int, contexts: int | None = None) -> Floats:
        """`layer` is a place among the layers studied."""
        return self._up_to(contexts, self.totals["sums"][:, :, layer])

    def _up_to(self, contexts: int | None, by_step: Array) -> Array:
        return np.asarray(by_step[: contexts and self.design.steps.index(contexts) + 1].sum(axis=0))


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
    disambiguator = encode_anchors(setup.inputs, design.plan, plain, work) if anchor_jobs else None
    encoder = setup.encoder(plain.backend, POOLINGS)
    del plain
    totals = run_pass(design.job, encoder, work, _main_tally(design, encoder, disambiguator))
    shorter = {name: run_pass(job, encoder, work, shorter_tally(job, encoder)) for name, job in design.shorter.items()}
    return Observed(design, encoder.backend, totals, shorter)


def cost_of(setup: Setup, design: Design) -> Cost:
    encoder = setup.encoder("fp32", POOLINGS)
    jobs = {**_anchor_jobs(design), "contexts": design.job, **design.shorter}
    tokens = {name: count_tokens(job, encoder) for name, job in jobs.items()}
    shapes = [_main_shapes(design, encoder), *(shorter_tally(job, encoder).shapes for job in design.shorter.values())]
    return Cost(tokens, 4 * sum(prod(shape) for each in shapes for shape in each.values()))


def _anchor_jobs(design: Design) -> dict[str, Job]:
    return {purpose: design.plan.jobs[purpose] for purpose in ANCHOR_SOURCES if len(design.job.ambiguous)}
