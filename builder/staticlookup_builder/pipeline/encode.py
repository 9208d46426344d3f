"""Running a plan's jobs. Sense anchors follow LMMS (Loureiro and Jorge 2019) and ARES (Scarlini et al. 2020)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from staticlookup._maths.linalg import Array, Floats, row_norms, unit
from staticlookup_builder.lexicon.vocabulary import BuildKeys
from staticlookup_builder.lexicon.wordnet import Sense
from staticlookup_builder.pipeline import jobs
from staticlookup_builder.pipeline.inputs import Inputs, PublishedSenses
from staticlookup_builder.pipeline.plan import Plan
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.runtime.pool import WorkerPool
from staticlookup_builder.runtime.work import WorkFolder
from staticlookup_builder.teacher.backends import EMBEDDINGS
from staticlookup_builder.teacher.choose import pin_backend
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.runner import Shards, run_job
from staticlookup_builder.teacher.shard import Anchors, Disambiguator, Job, RowStatistics

_ENOUGH_ROWS = 200

# Turns cosines into log odds. This and the weight of examples were chosen on SemEval-2007.
_SHARPNESS = 20
_EXAMPLE_WEIGHT = 2

_ANCHOR_SOURCES = ("pieces", "glosses", "examples")


class Means:
    """A mean of a few rows would take their meaning with it, so up to 200 rows are made up with `background`."""

    def __init__(self, background: Floats, fitted: dict[str, Floats] | None = None) -> None:
        self.background = background
        self.fitted = dict(fitted or {})

    def of(self, source: str, rows: RowStatistics) -> Floats:
        if source not in self.fitted:
            self.fitted[source] = steady_mean(rows.vectors, int(np.count_nonzero(rows.counts)), self.background)
        return self.fitted[source]

    def standardised(self, source: str, rows: RowStatistics) -> Floats:
        """Centres the rows and gives them unit length. One with no vector stays zero."""
        centred = rows.vectors - self.of(source, rows)
        centred[rows.counts == 0] = 0
        centred /= row_norms(centred).clip(1e-20)[:, None]
        return centred


def steady_mean(vectors: Floats, count: int, background: Floats) -> Floats:
    lacking = max(_ENOUGH_ROWS - count, 0)
    return np.asarray((vectors.sum(axis=0, dtype=np.float64) + lacking * background) / (count + lacking), np.float32)


def _own_anchors(
    senses: Sequence[Sense],
    glosses: RowStatistics,
    lemmas: RowStatistics,
    examples: RowStatistics,
    means: Means,
    recipe: Recipe,
) -> Anchors:
    """Each of the three has a row to a sense: its synset's gloss, its lemma within that gloss, its tagged examples."""
    vectors = means.standardised("sense.glosses", glosses)
    vectors += means.standardised("sense.alone", lemmas)
    trust = (_EXAMPLE_WEIGHT * examples.counts / (examples.counts + 1)).astype(np.float32)
    vectors += trust[:, None] * means.standardised("sense.examples", examples)
    vectors = unit(vectors)
    vectors *= _SHARPNESS
    return Anchors(vectors, _priors(senses, recipe), means.of("sense.examples", examples), recipe.sense_confidence)


def _published_anchors(senses: Sequence[Sense], published: PublishedSenses, recipe: Recipe) -> Anchors:
    positions = {key: position for position, key in enumerate(published.vectors.keys)}
    rows = np.array([positions.get(sense.key, -1) for sense in senses], np.int64)
    width = published.model.width
    # The cosine with an occurrence written out n times, as ARES wants it, is a product with the sum of the n blocks.
    blocks = unit(published.vectors.matrix[rows]).reshape(len(rows), published.vectors.matrix.shape[1] // width, width)
    vectors = blocks.sum(axis=1) * np.float32(_SHARPNESS / np.sqrt(blocks.shape[1]))
    bias = np.where(rows >= 0, _priors(senses, recipe), -np.inf).astype(np.float32)
    return Anchors(vectors, bias, np.zeros(width, np.float32), recipe.sense_confidence)


def _priors(senses: Sequence[Sense], recipe: Recipe) -> Floats:
    return (recipe.sense_prior * np.log1p([sense.tag_count for sense in senses])).astype(np.float32)


@dataclass(frozen=True)
class Encoded:
    """What the model gave. Rows of a source that the plan lacks are empty."""

    alone: RowStatistics  # of the words
    embeddings: RowStatistics  # of the words
    definitions: RowStatistics  # of the glossary's entries
    pieces: RowStatistics
    glosses: RowStatistics  # of the synsets
    lemmas: RowStatistics  # each lemma within its synset's gloss, in the order of `BuildKeys.lemma_rows`
    examples: RowStatistics  # of the senses
    contexts: RowStatistics  # of the words, the pools of synonyms, then the senses
    kept: Array
    assigned: Array  # the sense of each ambiguous span of the contexts job
    means: Means


def make_encoder(inputs: Inputs, backend: str) -> Encoder:
    return Encoder(inputs.model, inputs.layers, backend, inputs.device, [inputs.recipe.pooling])


def pinned_encoder(inputs: Inputs, plan: Plan, work: WorkFolder, pool: WorkerPool | None = None) -> Encoder:
    return pin_backend(make_encoder(inputs, "fp32"), inputs.recipe.precision, list(plan.jobs.values()), work, pool)


def encode_plan(
    inputs: Inputs,
    plan: Plan,
    encoder: Encoder,
    work: WorkFolder,
    means: Means | None = None,
    pool: WorkerPool | None = None,
) -> Encoded:
    encoded = _encode_anchor_sources(plan, encoder, work, means, pool)
    word_jobs = _word_jobs(inputs, plan, encoder)
    rows: dict[str, Any] = {name: run_job(*job, work, pool=pool).rows for name, job in word_jobs.items()}
    job = plan.jobs["contexts"]
    disambiguator = make_disambiguator(inputs, plan.build_keys, encoded) if len(job.ambiguous) else None
    contexts, kept, assigned = run_job(job, encoder, work, disambiguator, pool)
    return replace(encoded, **rows, contexts=contexts, kept=kept, assigned=assigned)


def encode_share(inputs: Inputs, plan: Plan, encoder: Encoder, work: WorkFolder, pool: WorkerPool | None) -> None:
    """One task of an array does its share of every job, and whatever the anchors still lack."""

    def make_own(job: Job, encoder: Encoder, disambiguator: Disambiguator | None = None) -> None:
        shards = Shards(job, encoder, work, disambiguator, pool)
        shards.make(shards.own)

    anchor_jobs = [(plan.jobs[purpose], encoder) for purpose in _ANCHOR_SOURCES if purpose in plan.jobs]
    for job in (*anchor_jobs, *_word_jobs(inputs, plan, encoder).values()):
        make_own(*job)
    contexts, disambiguator = plan.jobs["contexts"], None
    if len(contexts.ambiguous):
        encoded = _encode_anchor_sources(plan, encoder, work, None, pool)
        disambiguator = make_disambiguator(inputs, plan.build_keys, encoded)
    make_own(contexts, encoder, disambiguator)


def _encode_anchor_sources(
    plan: Plan, encoder: Encoder, work: WorkFolder, means: Means | None, pool: WorkerPool | None
) -> Encoded:
    nothing = RowStatistics(np.zeros((0, encoder.width), np.float32), np.zeros(0, np.int64))
    pieces, glosses, examples = (
        run_job(plan.jobs[purpose], encoder, work, pool=pool).rows if purpose in plan.jobs else nothing
        for purpose in _ANCHOR_SOURCES
    )
    means = means or Means(pieces.vectors.sum(axis=0) / max(len(pieces.vectors), 1))
    whole, lemmas = glosses[: len(plan.build_keys.synsets)], glosses[len(plan.build_keys.synsets) :]
    no_words, no_contexts = (nothing, nothing, nothing), (nothing, nothing.vectors, nothing.counts)
    return Encoded(*no_words, pieces, whole, lemmas, examples, *no_contexts, means)


def _word_jobs(inputs: Inputs, plan: Plan, encoder: Encoder) -> dict[str, tuple[Job, Encoder]]:
    purposes = {"alone": "words alone", "definitions": "definitions"}
    found = {name: (plan.jobs[purpose], encoder) for name, purpose in purposes.items() if purpose in plan.jobs}
    if inputs.recipe.embedding_weight and "word" in inputs.recipe.levels:
        recipe = inputs.recipe.model_copy(update={"special_tokens": "none"})
        bare = jobs.words_alone(plan.build_keys.words, inputs.model.tokenizer.word_prefix, recipe)
        found["embeddings"] = replace(bare, purpose="embeddings"), make_encoder(inputs, EMBEDDINGS)
    return found


def make_disambiguator(inputs: Inputs, build_keys: BuildKeys, encoded: Encoded) -> Disambiguator:
    if published := inputs.published_senses:
        second = Encoder(published.model, published.layers, "fp32", inputs.device)
        return Disambiguator(_published_anchors(build_keys.senses, published, inputs.recipe), second)
    glosses, lemmas = encoded.glosses[build_keys.synset_of_senses], encoded.lemmas[build_keys.lemma_of_senses]
    return Disambiguator(
        _own_anchors(build_keys.senses, glosses, lemmas, encoded.examples, encoded.means, inputs.recipe)
    )
