"""Running a plan's jobs, and sorting what comes back into the sources of each level."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from staticlookup._arrays import Array
from staticlookup_builder import jobs
from staticlookup_builder.anchors import own_anchors, published_anchors
from staticlookup_builder.centring import Means
from staticlookup_builder.encode.backends import EMBEDDINGS
from staticlookup_builder.encode.choose import choose_backend
from staticlookup_builder.encode.encoder import Encoder
from staticlookup_builder.encode.runner import run_job
from staticlookup_builder.encode.shard import Disambiguator
from staticlookup_builder.inputs import Inputs
from staticlookup_builder.lexicon.scope import Scope
from staticlookup_builder.merge import Rows, regroup
from staticlookup_builder.plan import Plan
from staticlookup_builder.progress import note
from staticlookup_builder.ragged import Ragged, pack_lines, unpack_lines
from staticlookup_builder.recipe import Aggregation
from staticlookup_builder.work import Work, digest

# Under this many characters, trying the faster back ends would cost more than they save.
_SMALL_JOB = 100_000
_SYNSETS_PER_WORD = 5
# 'building' is mostly itself, however common the verb 'build' is.
_INFLECTION_SHARE = 0.1


@dataclass(frozen=True)
class Encoded:
    """What the model gave. Rows of a source that the plan lacks are empty."""

    alone: Rows  # of the words
    embeddings: Rows  # of the words
    pieces: Rows
    glosses: Rows  # of the synsets
    lemmas: Rows  # each lemma within its synset's gloss, in the order of `jobs.gloss_senses`
    examples: Rows  # of the senses
    contexts: Rows  # of the words, the pools of synonyms, then the senses
    kept: Array
    assigned: Array  # the sense of each ambiguous span of the contexts job
    means: Means


def make_encoder(inputs: Inputs, backend: str) -> Encoder:
    return Encoder(inputs.model, inputs.layers, backend, inputs.device, [inputs.recipe.pooling])


def pinned_encoder(inputs: Inputs, plan: Plan, work: Work) -> Encoder:
    """The back end is chosen once for a work folder, since shards from two of them do not mix."""
    precision = inputs.recipe.precision
    name = f"backend-{digest(inputs.model.revision, inputs.layers, inputs.device.type, precision)}"
    small = sum(job.size for job in plan.jobs.values()) < _SMALL_JOB
    if precision == "fp32" or (precision == "auto" and small and not work.has(name)):
        return make_encoder(inputs, "fp32")

    def choose() -> dict[str, Array]:
        best, trials = choose_backend(
            partial(make_encoder, inputs), precision, [job.spans for job in plan.jobs.values()]
        )
        for trial in trials:
            found = f"{trial.tokens_per_second:,.0f} tokens/s, cosine with fp32 {trial.agreement:.4f}"
            note(f"{trial.backend}: {found}{'  <- chosen' if trial is best else ''}")
        return {"backend": pack_lines([best.backend])}

    return make_encoder(inputs, unpack_lines(work.cached(name, choose)["backend"])[0])


def encode_plan(inputs: Inputs, plan: Plan, encoder: Encoder, work: Work, means: Means | None = None) -> Encoded:
    recipe, scope = inputs.recipe, plan.scope
    nothing = Rows(np.zeros((0, encoder.width), np.float32), np.zeros(0, np.int64))

    def run(purpose: str) -> Rows:
        return run_job(plan.jobs[purpose], encoder, work).rows if purpose in plan.jobs else nothing

    pieces, alone, glosses, examples = map(run, ("pieces", "words alone", "glosses", "examples"))
    embeddings = nothing
    if recipe.embedding_weight and "word" in recipe.levels:
        bare = jobs.words_alone(
            scope.words, inputs.model.tokenizer.word_prefix, recipe.model_copy(update={"special_tokens": "none"})
        )
        embeddings = run_job(replace(bare, purpose="embeddings"), make_encoder(inputs, EMBEDDINGS), work).rows
    means = means or Means(pieces.vectors.sum(axis=0) / max(len(pieces.vectors), 1))
    whole, lemmas = glosses[: len(scope.synsets)], glosses[len(scope.synsets) :]

    anchored = Encoded(
        alone, embeddings, pieces, whole, lemmas, examples, nothing, nothing.vectors, nothing.counts, means
    )
    job = plan.jobs["contexts"]
    contexts, kept, assigned = run_job(
        job, encoder, work, make_disambiguator(inputs, scope, anchored) if len(job.ambiguous) else None
    )
    return replace(anchored, contexts=contexts, kept=kept, assigned=assigned)


def make_disambiguator(inputs: Inputs, scope: Scope, encoded: Encoded) -> Disambiguator:
    if published := inputs.published_senses:
        second = Encoder(published.model, published.layers, "fp32", inputs.device)
        return Disambiguator(published_anchors(scope.senses, published, inputs.recipe), second)
    glosses, lemmas = encoded.glosses[_synset_of_senses(scope)], encoded.lemmas[_lemma_of_senses(scope)]
    return Disambiguator(own_anchors(scope.senses, glosses, lemmas, encoded.examples, encoded.means, inputs.recipe))


def sources_of(level: str, plan: Plan, encoded: Encoded, aggregation: Aggregation) -> dict[str, Rows]:
    """A row to each of the level's keys, from each source that it has."""
    scope = plan.scope
    of_senses = encoded.contexts[plan.targets.first_lemma :]
    if level == "word":
        sources = {
            "alone": encoded.alone,
            "embedding": encoded.embeddings,
            "contexts": encoded.contexts[: len(scope.words)],
        }
        sources["glosses"] = _glosses_of_words(scope, encoded.glosses)
        return {name: rows for name, rows in sources.items() if len(rows.counts)}
    if level == "sense":
        alone, glosses = encoded.lemmas[_lemma_of_senses(scope)], encoded.glosses[_synset_of_senses(scope)]
        return {"alone": alone, "glosses": glosses, "examples": encoded.examples, "contexts": of_senses}

    place = {key: row for row, key in enumerate(jobs.gloss_senses(scope))}
    members = (
        [synset.senses for synset in scope.synsets]
        if level == "synset"
        else [[sense.key for sense in concept] for concept in scope.concepts]
    )
    groups, rows = Ragged.of([[place[key] for key in keys] for keys in members]).expand(np.arange(len(members)))
    sources = {"alone": regroup(encoded.lemmas, rows, groups, len(members)), "glosses": encoded.glosses}
    if level == "concept":
        return sources | {"contexts": encoded.contexts[plan.targets.pool_of_concept]}
    by_synset = np.arange(len(scope.senses)), _synset_of_senses(scope), len(members)
    return sources | {
        "examples": regroup(encoded.examples, *by_synset),
        "contexts": regroup(of_senses, *by_synset, aggregation),
    }


def _synset_of_senses(scope: Scope) -> Array:
    rows = {synset.name: row for row, synset in enumerate(scope.synsets)}
    return np.array([rows[sense.synset] for sense in scope.senses], np.int64)


def _lemma_of_senses(scope: Scope) -> Array:
    rows = {key: row for row, key in enumerate(jobs.gloss_senses(scope))}
    return np.array([rows[sense.key] for sense in scope.senses], np.int64)


def _glosses_of_words(scope: Scope, glosses: Rows) -> Rows:
    """The mean of each word's commonest synsets, weighted by the root of how often each was tagged."""
    rows = {synset.name: row for row, synset in enumerate(scope.synsets)}
    words, synsets, weights = [], [], []
    for number, (word, senses) in enumerate(zip(scope.words, scope.readings, strict=True)):
        own = [sense.lemma.lower() == word.lower() for sense in senses]
        tags = [
            (sense.tag_count + 1) * (1 if is_own or not any(own) else _INFLECTION_SHARE)
            for sense, is_own in zip(senses, own, strict=True)
        ]
        best = sorted(range(len(senses)), key=lambda i: -tags[i])[:_SYNSETS_PER_WORD]
        total = sum(tags[i] ** 0.5 for i in best)
        words += [number] * len(best)
        synsets += [rows[senses[i].synset] for i in best]
        weights += [tags[i] ** 0.5 / total for i in best]
    mixture = sparse.csr_array((weights, (words, synsets)), shape=(len(scope.words), len(rows)), dtype=np.float32)
    return Rows(mixture @ glosses.vectors, np.diff(mixture.indptr))
