"""From the inputs to the model's jobs: the vocabulary, then the corpus scan."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from staticlookup import InputError
from staticlookup._maths.linalg import Array
from staticlookup_builder.corpus.budget import candidate_targets, shared, targets_to_share, within_budget
from staticlookup_builder.corpus.counting import Counts, count_corpus
from staticlookup_builder.corpus.sampling import Sample, Sampler, sample_corpus
from staticlookup_builder.lexicon.vocabulary import BuildKeys, as_written, commonest, commonest_phrases, make_build_keys
from staticlookup_builder.lexicon.wordnet import read_semcor
from staticlookup_builder.pipeline import jobs
from staticlookup_builder.pipeline.inputs import Inputs
from staticlookup_builder.pipeline.jobs import Targets, make_targets
from staticlookup_builder.recipe import assigns_senses, common_words_of, has_wordnet_levels
from staticlookup_builder.runtime.processes import Scanners
from staticlookup_builder.runtime.progress import note
from staticlookup_builder.runtime.ragged import pack_lines, unpack_lines
from staticlookup_builder.runtime.work import WorkFolder, digest
from staticlookup_builder.teacher.model import choose_pieces
from staticlookup_builder.teacher.shard import Job

_SPECIAL_TOKENS = 2


@dataclass(frozen=True)
class Plan:
    build_keys: BuildKeys
    targets: Targets
    sample: Sample
    span_of_occurrence: Array  # in the contexts job, for each of the sample's
    kept_occurrences: Array  # those of the sample whose own vectors the table keeps
    pieces: list[str]
    jobs: dict[str, Job]  # by purpose; the contexts come last, since they need the anchors


def choose_vocabulary(inputs: Inputs, work: WorkFolder, scanners: Scanners | None = None) -> list[str]:
    recipe = inputs.recipe
    counts = _counts(inputs, work, scanners) if common_words_of(recipe) or recipe.phrases else Counts({}, {})
    words = commonest(counts.words, common_words_of(recipe), recipe.min_frequency)
    if recipe.wordnet_lemmas and inputs.wordnet:
        words += inputs.wordnet.senses_by_lemma
    if recipe.names:
        words = as_written(dict.fromkeys(words), counts.words, inputs.morphology)
    elif common_words_of(recipe):
        note(
            "the corpus's words are put in lower case; --set names=true keeps capitals, as names and German nouns need"
        )
    if recipe.phrases:
        words += commonest_phrases(counts.phrases, counts.words, recipe.phrases, inputs.morphology)
    return list(dict.fromkeys([*inputs.listed_words, *words]))


def _counts(inputs: Inputs, work: WorkFolder, scanners: Scanners | None) -> Counts:
    recipe = inputs.recipe
    wanted, cased, phrases = max(common_words_of(recipe), recipe.phrases), recipe.names, bool(recipe.phrases)

    def count() -> dict[str, Array]:
        counts = count_corpus(inputs.corpus, wanted, cased, phrases, scanners)._asdict()
        keys = {name: pack_lines(found) for name, found in counts.items()}
        return keys | {f"{name}.counts": np.array(list(found.values()), np.int64) for name, found in counts.items()}

    stored = work.cached(f"counts-{digest(inputs.corpus.identity, wanted, cased, phrases)}", count)
    return Counts(
        *(dict(zip(unpack_lines(stored[n]), stored[f"{n}.counts"].tolist(), strict=True)) for n in Counts._fields)
    )


def make_plan(inputs: Inputs, words: Sequence[str], work: WorkFolder, scanners: Scanners | None = None) -> Plan:
    recipe, tokenizer = inputs.recipe, inputs.model.tokenizer
    words = _encodable(words, inputs)
    wordnet = inputs.wordnet if has_wordnet_levels(recipe) else None
    morphology = inputs.morphology if wordnet else None
    build_keys = make_build_keys(words, morphology)
    build_keys = replace(build_keys, forms=inputs.glossary.plurals(build_keys) | build_keys.forms)
    if "word" not in recipe.levels and not build_keys.senses:
        raise InputError(f"no word of the vocabulary is in WordNet, so the levels {', '.join(recipe.levels)} are empty")
    targets = make_targets(build_keys, morphology, recipe)
    sample = _sample(inputs, targets, len(words), work, scanners)
    pieces = choose_pieces(tokenizer, words, recipe.pieces if "word" in recipe.levels else 0)

    planned = [jobs.pieces_alone(pieces.values(), recipe)]
    if "word" in recipe.levels:
        planned.append(jobs.words_alone(words, tokenizer.word_prefix, recipe))
    if inputs.glossary.entries:
        planned.append(jobs.definitions(inputs.glossary, inputs.model))
    if wordnet:
        planned.append(jobs.glosses(build_keys, wordnet, inputs.model))
    if wordnet and assigns_senses(recipe):
        planned.append(jobs.tagged_examples(build_keys, wordnet, read_semcor(inputs.semcor) if inputs.semcor else []))
    contexts, span_of = jobs.contexts(sample, targets, build_keys, recipe)
    kept = np.flatnonzero((sample.target < len(words)) & (sample.rank < recipe.keep_contexts))
    planned.append(jobs.keeping(contexts, span_of[kept], bool(recipe.keep_sentences)))
    return Plan(build_keys, targets, sample, span_of, kept, list(pieces), {job.purpose: job for job in planned})


def _encodable(words: Sequence[str], inputs: Inputs) -> list[str]:
    pieces = inputs.model.tokenizer.ids(words)
    if skipped := [word for word, ids in zip(words, pieces, strict=True) if not ids]:
        note(f"skipped {len(skipped):,} of the vocabulary, for which the model has no pieces: {skipped[:10]!a}")
    if len(skipped) == len(words):
        raise InputError("the vocabulary is empty: the corpus and the word list hold no words that the model can read")
    return [word for word, ids in zip(words, pieces, strict=True) if ids]


def _sample(inputs: Inputs, targets: Targets, words: int, work: WorkFolder, scanners: Scanners | None) -> Sample:
    recipe, tokenizer = inputs.recipe, inputs.model.tokenizer
    sought = candidate_targets(targets.all[:words], recipe.context_tokens) if recipe.context_tokens else targets.all
    # Each occurrence has a window of its own, so there is nothing to share.
    sharing = recipe.sampling == "shared" and not recipe.context_tokens and recipe.context != "window"

    def scan() -> dict[str, Array]:
        sampler = Sampler(targets_to_share(sought) if sharing else sought, recipe.seed, recipe.preferred_length)
        found = sample_corpus(inputs.corpus, sampler, scanners)
        return (shared(found, sought, recipe.seed, recipe.preferred_length) if sharing else found).to_tensors()

    def costs(texts: list[str]) -> list[int]:
        return [len(ids) + _SPECIAL_TOKENS for ids in tokenizer.ids(texts)]

    def spend() -> dict[str, Array]:
        candidates = Sample.from_tensors(work.cached(scanned, scan))
        return within_budget(candidates, targets.all, recipe.context_tokens, costs, recipe.seed).to_tensors()

    way = "sample-shared" if sharing else "sample"
    name = scanned = f"{way}-{digest(inputs.corpus.identity, sought, recipe.seed, recipe.preferred_length)}"
    if recipe.context_tokens:
        name = f"budget-{digest(scanned, targets.all, recipe.context_tokens, inputs.model.revision)}"
    sample = Sample.from_tensors(work.cached(name, spend if recipe.context_tokens else scan))
    return sample.in_windows(recipe.window) if recipe.context == "window" else sample
