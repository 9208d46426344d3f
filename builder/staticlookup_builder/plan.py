"""From the inputs to the model's jobs: the vocabulary, then the corpus scan."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from staticlookup import InputError
from staticlookup._arrays import Array
from staticlookup_builder import jobs
from staticlookup_builder.corpus.counting import commonest_words
from staticlookup_builder.encode.shard import Job
from staticlookup_builder.inputs import Inputs
from staticlookup_builder.lexicon.scope import Morphology, Scope, make_scope
from staticlookup_builder.lexicon.semcor import read_semcor
from staticlookup_builder.pieces import choose_pieces
from staticlookup_builder.progress import note
from staticlookup_builder.ragged import pack_lines, unpack_lines
from staticlookup_builder.sampling import Sample, sample_contexts
from staticlookup_builder.targets import Targets, make_targets
from staticlookup_builder.work import Work, digest


@dataclass(frozen=True)
class Plan:
    scope: Scope
    targets: Targets
    sample: Sample
    span_of_occurrence: Array  # in the contexts job, for each of the sample's
    kept_occurrences: Array  # those of the sample whose own vectors the table keeps
    pieces: list[str]
    jobs: dict[str, Job]  # by purpose; the contexts come last, since they need the anchors


def choose_vocabulary(inputs: Inputs, work: Work) -> list[str]:
    recipe, words = inputs.recipe, list(inputs.listed_words)
    if limit := recipe.corpus_words:

        def count() -> dict[str, Array]:
            return {
                "words": pack_lines(
                    commonest_words(inputs.corpus.batches("counting words"), limit, recipe.min_frequency)
                )
            }

        words += unpack_lines(
            work.cached(f"words-{digest(inputs.corpus.identity, limit, recipe.min_frequency)}", count)["words"]
        )
    if recipe.wordnet_lemmas and inputs.wordnet:
        words += inputs.wordnet.senses_by_lemma
    return list(dict.fromkeys(words))


def make_plan(inputs: Inputs, words: Sequence[str], work: Work) -> Plan:
    recipe, tokenizer = inputs.recipe, inputs.model.tokenizer
    words = _encodable(words, inputs)
    wordnet = inputs.wordnet if recipe.has_wordnet_levels else None
    morphology = Morphology(wordnet) if wordnet else None
    scope = make_scope(words, morphology)
    if "word" not in recipe.levels and not scope.senses:
        raise InputError(f"no word of the vocabulary is in WordNet, so the levels {', '.join(recipe.levels)} are empty")
    targets = make_targets(scope, morphology, recipe)
    sample = _sample(inputs, targets, work)
    pieces = choose_pieces(tokenizer, words, recipe.pieces if "word" in recipe.levels else 0)

    planned = [jobs.pieces_alone(pieces.values(), recipe)]
    if "word" in recipe.levels:
        planned.append(jobs.words_alone(words, tokenizer.word_prefix, recipe))
    if wordnet:
        planned.append(jobs.glosses(scope, wordnet, tokenizer.word_prefix))
    if wordnet and recipe.assigns_senses:
        planned.append(jobs.tagged_examples(scope, wordnet, read_semcor(inputs.semcor) if inputs.semcor else []))
    contexts, span_of = jobs.contexts(sample, targets, scope, recipe)
    kept = np.flatnonzero((sample.target < len(words)) & (sample.rank < recipe.keep_contexts))
    planned.append(jobs.keeping(contexts, span_of[kept], recipe.keep_sentences))
    return Plan(scope, targets, sample, span_of, kept, list(pieces), {job.purpose: job for job in planned})


def _encodable(words: Sequence[str], inputs: Inputs) -> list[str]:
    pieces = inputs.model.tokenizer.ids(words)
    if skipped := [word for word, ids in zip(words, pieces, strict=True) if not ids]:
        note(f"skipped {len(skipped):,} of the vocabulary, for which the model has no pieces: {skipped[:10]!a}")
    if len(skipped) == len(words):
        raise InputError("the vocabulary is empty: the corpus and the word list hold no words that the model can read")
    return [word for word, ids in zip(words, pieces, strict=True) if ids]


def _sample(inputs: Inputs, targets: Targets, work: Work) -> Sample:
    recipe = inputs.recipe

    def scan() -> dict[str, Array]:
        batches = inputs.corpus.batches("sampling contexts")
        return sample_contexts(batches, targets.all, recipe.seed, recipe.preferred_length).to_tensors()

    name = f"sample-{digest(inputs.corpus.identity, targets.all, recipe.seed, recipe.preferred_length)}"
    sample = Sample.from_tensors(work.cached(name, scan))
    return sample.in_windows(recipe.window) if recipe.context == "window" else sample
