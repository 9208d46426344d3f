"""Running a plan's jobs. Sense anchors follow LMMS (Loureiro and Jorge 2019) and ARES (Scarlini et al. 2020)."""

from dataclasses import dataclass, replace

import numpy as np

from staticlookup._maths.linalg import Array, Floats, row_norms, unit
from staticlookup_builder.lexicon.vocabulary import BuildKeys
from staticlookup_builder.pipeline.inputs import Inputs
from staticlookup_builder.pipeline.plan import Plan, words_job
from staticlookup_builder.runtime.pool import WorkerPool
from staticlookup_builder.runtime.work import WorkFolder
from staticlookup_builder.teacher.backends import EMBEDDINGS
from staticlookup_builder.teacher.choose import pin_backend
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.shard import Anchors, Disambiguator, Job, RowStatistics, Shards, run_job

_ENOUGH_ROWS = 200

# Turns cosines into log odds. This and the weight of examples were chosen on SemEval-2007.
_SHARPNESS = 20
_EXAMPLE_WEIGHT = 2

ANCHOR_SOURCES = ("pieces", "glosses", "examples")
_WORD_SOURCES = ("words alone", "definitions")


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
    encoded = _encode_sources(_source_jobs(inputs, plan, encoder), plan, work, means, pool)
    job = plan.jobs["contexts"]
    disambiguator = make_disambiguator(inputs, plan.build_keys, encoded) if len(job.ambiguous) else None
    contexts, kept, assigned = run_job(job, encoder, work, disambiguator, pool)
    return replace(encoded, contexts=contexts, kept=kept, assigned=assigned)


def encode_share(inputs: Inputs, plan: Plan, encoder: Encoder, work: WorkFolder, pool: WorkerPool | None) -> None:
    """One task of an array does its share of every job, and whatever the anchors still lack."""
    for job, its_encoder in _source_jobs(inputs, plan, encoder):
        Shards(job, its_encoder, work, None, pool).make()
    contexts = plan.jobs["contexts"]
    disambiguator = encode_anchors(inputs, plan, encoder, work, pool) if len(contexts.ambiguous) else None
    Shards(contexts, encoder, work, disambiguator, pool).make()


def encode_anchors(
    inputs: Inputs, plan: Plan, encoder: Encoder, work: WorkFolder, pool: WorkerPool | None = None
) -> Disambiguator:
    """Runs only the jobs that telling senses apart needs."""
    sources = [(plan.jobs[purpose], encoder) for purpose in ANCHOR_SOURCES]
    return make_disambiguator(inputs, plan.build_keys, _encode_sources(sources, plan, work, None, pool))


def _source_jobs(inputs: Inputs, plan: Plan, encoder: Encoder) -> list[tuple[Job, Encoder]]:
    """Gives every job but that of the contexts, with what encodes it."""
    found = [(plan.jobs[each], encoder) for each in (*ANCHOR_SOURCES, *_WORD_SOURCES) if each in plan.jobs]
    if inputs.recipe.embedding_weight and "word" in inputs.recipe.levels:
        recipe = inputs.recipe.model_copy(update={"special_tokens": "none"})
        bare = words_job(plan.build_keys.words, inputs.model.tokenizer.word_prefix, recipe)
        found.append((replace(bare, purpose="embeddings"), make_encoder(inputs, EMBEDDINGS)))
    return found


def _encode_sources(
    sources: list[tuple[Job, Encoder]], plan: Plan, work: WorkFolder, means: Means | None, pool: WorkerPool | None
) -> Encoded:
    rows = {job.purpose: run_job(job, encoder, work, pool=pool).rows for job, encoder in sources}
    pieces, nothing = rows["pieces"], rows["pieces"][:0]
    alone, embeddings, definitions, glosses, examples = (
        rows.get(purpose, nothing) for purpose in ("words alone", "embeddings", "definitions", "glosses", "examples")
    )
    means = means or Means(pieces.vectors.sum(axis=0) / max(len(pieces.vectors), 1))
    whole, lemmas = glosses[: len(plan.build_keys.synsets)], glosses[len(plan.build_keys.synsets) :]
    no_contexts = nothing, nothing.vectors, nothing.counts
    return Encoded(alone, embeddings, definitions, pieces, whole, lemmas, examples, *no_contexts, means)


def make_disambiguator(inputs: Inputs, build_keys: BuildKeys, encoded: Encoded) -> Disambiguator:
    recipe, published = inputs.recipe, inputs.published_senses
    priors = (recipe.sense_prior * np.log1p([sense.tag_count for sense in build_keys.senses])).astype(np.float32)
    if not published:
        vectors, centre = _own_anchors(build_keys, encoded), encoded.means.of("sense.examples", encoded.examples)
        return Disambiguator(Anchors(vectors, priors, centre, recipe.sense_confidence))
    positions = {key: position for position, key in enumerate(published.vectors.keys)}
    rows = np.array([positions.get(sense.key, -1) for sense in build_keys.senses], np.int64)
    matrix, width = published.vectors.matrix, published.model.width
    # The cosine with an occurrence written out n times, as ARES wants it, is a product with the sum of the n blocks.
    blocks = unit(matrix[rows]).reshape(len(rows), matrix.shape[1] // width, width)
    vectors = blocks.sum(axis=1) * np.float32(_SHARPNESS / np.sqrt(blocks.shape[1]))
    priors[rows < 0] = -np.inf
    anchors = Anchors(vectors, priors, np.zeros(width, np.float32), recipe.sense_confidence)
    return Disambiguator(anchors, Encoder(published.model, published.layers, "fp32", inputs.device))


def _own_anchors(build_keys: BuildKeys, encoded: Encoded) -> Floats:
    """A sense's anchor adds up its synset's gloss, its lemma within that gloss, and its tagged examples."""
    means, examples = encoded.means, encoded.examples
    vectors = means.standardised("sense.glosses", encoded.glosses[build_keys.synset_of_senses])
    vectors += means.standardised("sense.alone", encoded.lemmas[build_keys.lemma_of_senses])
    trust = (_EXAMPLE_WEIGHT * examples.counts / (examples.counts + 1)).astype(np.float32)
    vectors += trust[:, None] * means.standardised("sense.examples", examples)
    vectors = unit(vectors)
    vectors *= _SHARPNESS
    return vectors
