"""From the inputs to the model's jobs: the vocabulary, the corpus scan, and what is asked for each source."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from staticlookup import InputError
from staticlookup._maths.linalg import Array
from staticlookup_builder.corpus.budget import candidate_targets, shared, targets_to_share, within_budget
from staticlookup_builder.corpus.counting import Counts, count_corpus
from staticlookup_builder.corpus.sampling import Sample, Sampler, Target, sample_corpus
from staticlookup_builder.corpus.tokens import CAPITALISED, CASES, LOWER, OPENING, Tokens
from staticlookup_builder.lexicon.inflect import FUNCTION_WORDS, inflections
from staticlookup_builder.lexicon.vocabulary import (
    BuildKeys,
    Glossary,
    Morphology,
    as_scanned,
    as_written,
    commonest,
    commonest_phrases,
    make_build_keys,
)
from staticlookup_builder.lexicon.wordnet import TaggedSentence, WordNet, read_semcor
from staticlookup_builder.pipeline.inputs import Inputs
from staticlookup_builder.recipe import Recipe, assigns_senses, common_words_of, has_wordnet_levels
from staticlookup_builder.runtime.processes import Scanners
from staticlookup_builder.runtime.progress import note
from staticlookup_builder.runtime.ragged import Ragged, pack_lines, unpack_lines
from staticlookup_builder.runtime.work import WorkFolder, digest
from staticlookup_builder.teacher.model import Model, choose_pieces
from staticlookup_builder.teacher.shard import Job
from staticlookup_builder.teacher.tokenizer import WHOLE, Framing, Spans

_SPECIAL_TOKENS = 2
_EXAMPLES_PER_SENSE = 8


@dataclass(frozen=True)
class Targets:
    """Words come first in `all`, then the pools of synonyms, then the lemmas."""

    all: list[Target]
    pool_of_concept: Array  # concepts with the same lemmas share one target
    first_lemma: int
    senses_of_form: dict[str, list[int]]  # the candidates for an occurrence of a lemma, by its plain spelling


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

    planned = [_pieces_job(pieces.values(), recipe)]
    if "word" in recipe.levels:
        planned.append(words_job(words, tokenizer.word_prefix, recipe))
    if inputs.glossary.entries:
        planned.append(_definitions_job(inputs.glossary, inputs.model))
    if wordnet:
        planned.append(_glosses_job(build_keys, wordnet, inputs.model))
    if wordnet and assigns_senses(recipe):
        planned.append(_examples_job(build_keys, wordnet, read_semcor(inputs.semcor) if inputs.semcor else []))
    contexts, span_of = contexts_job(sample, targets, build_keys, recipe)
    kept = np.flatnonzero((sample.target < len(words)) & (sample.rank < recipe.keep_contexts))
    planned.append(_keeping(contexts, span_of[kept], bool(recipe.keep_sentences)))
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


def make_targets(build_keys: BuildKeys, morphology: Morphology | None, recipe: Recipe) -> Targets:
    quota = recipe.contexts if "word" in recipe.levels else 0
    cases = _cases(build_keys.words)
    targets = [Target(spellings, quota, own) for spellings, own in zip(build_keys.spellings, cases, strict=True)]
    pool_of_concept = []
    if morphology and "concept" in recipe.levels:
        pools: dict[tuple[str, ...], int] = {}
        for members in build_keys.concepts:
            names = {name for sense in members for name in (sense.lemma.lower(), *morphology.spellings(sense.lemma))}
            pool_of_concept.append(pools.setdefault(tuple(sorted(names - FUNCTION_WORDS)), len(targets) + len(pools)))
        targets += [Target(names, recipe.contexts) for names in pools]
    first_lemma = len(targets)
    senses_of_form: dict[str, list[int]] = {}
    if morphology and assigns_senses(recipe):
        senses_of_form = _senses_of_forms(build_keys, morphology)
        forms_of_lemma = defaultdict(list)
        for form, senses in senses_of_form.items():
            for lemma in dict.fromkeys(build_keys.senses[sense].lemma.lower() for sense in senses):
                forms_of_lemma[lemma].append(form)
        for lemma, forms in forms_of_lemma.items():
            boost = min(math.sqrt(len(morphology.wordnet.senses_by_lemma[lemma])), recipe.polysemy_boost)
            targets.append(Target(tuple(forms), round(recipe.contexts * boost)))
    return Targets(targets, np.array(pool_of_concept, np.int64), first_lemma, senses_of_form)


def _cases(words: Sequence[str]) -> list[tuple[int, ...]]:
    """A word matches in any case, except those that belong to a case variant: 'Apple' beside 'apple'.

    Where either of those two could open a sentence, neither has the occurrence.
    """
    tokens = Tokens(words)
    own = tokens.cases(tokens.context_starts[:-1], tokens.context_starts[1:] - 1).tolist()
    present = defaultdict(set)
    for word, case in zip(words, own, strict=True):
        present[as_scanned(word)].add(case)

    def cases(case: int, variants: set[int]) -> tuple[int, ...]:
        spare = set(CASES) - variants - ({OPENING} if variants >= {LOWER, CAPITALISED} else set())
        return tuple(sorted({case, *(spare if case == min(variants) else ())}))

    return [cases(case, present[as_scanned(word)]) for word, case in zip(words, own, strict=True)]


def _senses_of_forms(build_keys: BuildKeys, morphology: Morphology) -> dict[str, list[int]]:
    numbers = {sense.key: number for number, sense in enumerate(build_keys.senses)}
    lemmas = dict.fromkeys(sense.lemma.lower() for sense in build_keys.senses)
    found: dict[str, dict[int, None]] = defaultdict(dict)
    for form in (*lemmas, *(other for lemma in lemmas for other in morphology.spellings(lemma)), *build_keys.forms):
        readings = morphology.readings(form)
        inside = [sense for sense in readings if sense.key in numbers]
        # 'ground' is no evidence for 'grind' in a build that does not know 'ground' itself.
        mostly_ours = 2 * sum(sense.tag_count for sense in inside) >= sum(sense.tag_count for sense in readings)
        if inside and (mostly_ours or form in lemmas) and form not in FUNCTION_WORDS:
            found[as_scanned(form)] |= dict.fromkeys(numbers[sense.key] for sense in inside)
    return {form: list(senses) for form, senses in found.items()}


def words_job(words: Sequence[str], prefix: str, recipe: Recipe) -> Job:
    texts = [prefix + word.replace("_", " ") if word.strip("_") else word for word in words]
    whole = recipe.special_tokens == "pooled" and recipe.pooling == "mean"
    framing: Framing = "bare" if recipe.special_tokens == "none" else "text"
    spans = [(i, WHOLE if whole else 0, len(text)) for i, text in enumerate(texts)]
    return Job.row_to_a_span("words alone", Spans.of(texts, spans, framing))


def _pieces_job(ids: Iterable[int], recipe: Recipe) -> Job:
    texts = list(map(str, ids))
    start = WHOLE if recipe.special_tokens == "pooled" else 0
    return Job.row_to_a_span("pieces", Spans.of(texts, [(i, start, 1) for i in range(len(texts))], "piece"))


def _glosses_job(build_keys: BuildKeys, wordnet: WordNet, model: Model) -> Job:
    """Each synset's lemmas with its definition. Rows: the whole texts, then each lemma's own pieces within its text.

    Lemmas are in the order of `BuildKeys.lemma_rows`.
    """
    texts, lemma_spans = [], []
    for number, synset in enumerate(build_keys.synsets):
        lemmas = wordnet.lemmas_of(synset.name)
        text, start = _entry(", ".join(lemmas), synset.definition, model)
        texts.append(text)
        for lemma in lemmas:
            lemma_spans.append((number, start, start + len(lemma)))
            start += len(lemma) + 2
    return Job.row_to_a_span("glosses", Spans.of(texts, [(i, WHOLE, WHOLE) for i in range(len(texts))] + lemma_spans))


def _definitions_job(glossary: Glossary, model: Model) -> Job:
    """Each word with its definition, or the definition alone where the model cannot read the word, as with emoji."""
    readable = model.tokenizer.reads([word for word, _ in glossary.entries])
    texts = [
        _entry(word, definition, model)[0] if is_read else model.tokenizer.word_prefix + definition
        for (word, definition), is_read in zip(glossary.entries, readable, strict=True)
    ]
    return Job.row_to_a_span("definitions", Spans.whole(texts))


def _entry(words: str, definition: str, model: Model) -> tuple[str, int]:
    """The text, and where the words start. A decoder sees only what comes before, so for it they come last."""
    prefix = model.tokenizer.word_prefix
    if model.is_decoder:
        return f"{prefix}{definition}: {words}", len(prefix) + len(definition) + 2
    return f"{prefix}{words}: {definition}", len(prefix)


def _examples_job(build_keys: BuildKeys, wordnet: WordNet, semcor: Iterable[TaggedSentence]) -> Job:
    """Occurrences whose sense is known, a row to a sense: WordNet's examples, then a few of SemCor's sentences."""
    rows = {sense.key: row for row, sense in enumerate(build_keys.senses)}
    texts: list[str] = []
    spans, links = [], []
    taken: Counter[str] = Counter()
    # An order by hash spreads each sense's sentences over SemCor's documents.
    shuffled = sorted(semcor, key=lambda sentence: digest(sentence.text))
    for text, tags in (*_wordnet_examples(build_keys, wordnet), *shuffled):
        tags = [tag for tag in tags if tag[2] in rows]
        if any(taken[key] < _EXAMPLES_PER_SENSE for _, _, key in tags):
            spans += [(len(texts), start, end) for start, end, _ in tags]
            links += [rows[key] for _, _, key in tags]
            taken.update(key for _, _, key in tags)
            texts.append(text)
    return Job("examples", Spans.of(texts, spans), len(rows), np.arange(len(spans)), np.array(links, np.int64))


def _wordnet_examples(build_keys: BuildKeys, wordnet: WordNet) -> Iterator[TaggedSentence]:
    for synset in (synset for synset in build_keys.synsets if synset.examples):
        forms: dict[str, str] = {}
        for key in synset.senses:
            lemma = wordnet.senses[key].lemma.lower()
            forms |= dict.fromkeys([*inflections(lemma, synset.pos, wordnet), lemma], key)
        for example in synset.examples:
            # A space for each sign that is no part of a word lets every word keep its place.
            words = " " + re.sub(r"[^\w.']|\.$|'(?=s\b)", " ", example.lower()) + " "
            found = {key: (words.find(f" {form} "), form) for form, key in forms.items() if f" {form} " in words}
            yield TaggedSentence(example, [(start, start + len(form), key) for key, (start, form) in found.items()])


def contexts_job(sample: Sample, targets: Targets, build_keys: BuildKeys, recipe: Recipe) -> tuple[Job, Array]:
    """Rows: the words, the pools of synonyms, then the senses. Also gives the span of each sampled occurrence."""
    packed = (sample.text << 32) | (sample.start << 16) | sample.end
    distinct, span_of = np.unique(packed, return_inverse=True)
    spans = Spans(sample.texts, distinct >> 32, distinct >> 16 & 0xFFFF, distinct & 0xFFFF)
    direct = sample.target < targets.first_lemma

    group_of_form = {form: group for group, form in enumerate(targets.senses_of_form)}
    # A word's own sample is read for its senses too, at no further cost.
    of_word = sample.target < len(build_keys.words)
    ambiguous = np.unique(span_of[~direct | of_word]) if group_of_form else span_of[:0]
    places = zip(*(column[ambiguous].tolist() for column in (spans.text, spans.start, spans.end)), strict=True)
    forms = (as_scanned(sample.texts[i][start:end]) for i, start, end in places)
    groups = np.array([group_of_form.get(form, -1) for form in forms], np.int64)
    job = Job(
        "contexts",
        spans,
        targets.first_lemma + len(build_keys.senses),
        span_of[direct],
        sample.target[direct],
        recipe.aggregation,
        ambiguous=ambiguous[groups >= 0],
        groups=groups[groups >= 0],
        candidates=Ragged.of(list(targets.senses_of_form.values())),
        first_sense_row=targets.first_lemma,
    )
    return job, span_of


def _keeping(job: Job, spans: Array, sentences: bool) -> Job:
    """Makes `job` also return the vectors of `spans`, and then with `sentences` that of each whole text."""
    old = job.spans
    whole = Spans.whole(old.texts if sentences else [])
    text, start, end = np.hstack([[each.text, each.start, each.end] for each in (old, whole)])
    return replace(job, spans=Spans(old.texts, text, start, end), kept=np.concatenate([spans, len(old) + whole.text]))
