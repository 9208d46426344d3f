"""What a study asks of the model: which occurrences to read, and what each of them counts towards."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from staticlookup._maths.linalg import Array
from staticlookup._text.english import counted
from staticlookup._text.pipeline import ENGLISH
from staticlookup_builder.corpus.sampling import Sample
from staticlookup_builder.pipeline.plan import Plan, contexts_job
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.runtime.ragged import Ragged
from staticlookup_builder.study.ratings import RatedObjects, Ratings
from staticlookup_builder.teacher.shard import Job
from staticlookup_builder.teacher.tokenizer import Spans

# Lengths and levels are compared at no more contexts than this, as in Hansen 2022, since each costs encoding.
FEW_CONTEXTS = 10
NOWHERE = -1
_STEPS = (1, 2, 5, FEW_CONTEXTS, 20, 50, 100, 300, 500, 1000)
_PROBED_WORDS = 400
_PROBED_TEXTS = 300
_TEXTS_PER_PROBE = 16


@dataclass(frozen=True)
class Design:
    """`job.link_row` numbers the occurrences, and `word`, `step`, `probe` and `pool` have an entry to each."""

    plan: Plan
    steps: list[int]  # the numbers of contexts that are scored
    job: Job
    word: Array
    step: Array  # the first of `steps` that includes the occurrence
    probe: Array  # its place among the few vectors that are kept until the pass ends, word by word
    pool: Array  # its row among `pools`
    pools: Array  # the plan's pools of synonyms that some item needs
    probed_words: Array
    probed_texts: frozenset[str]  # those whose every word is read
    shorter: dict[str, Job]  # the first few occurrences again, with less around them; rows are words

    @property
    def words(self) -> list[str]:
        return self.plan.build_keys.words

    @property
    def few(self) -> int:
        return min(self.steps[-1], FEW_CONTEXTS)


def make_design(plan: Plan, recipe: Recipe, ratings: Sequence[Ratings], windows: Sequence[int]) -> Design:
    words, targets = len(plan.build_keys.words), plan.targets
    steps = [*(step for step in _STEPS if step < recipe.contexts), recipe.contexts]
    few = min(recipe.contexts, FEW_CONTEXTS)
    concepts = [level_rows(plan, rated, "concept").values for rated in ratings if "concept" in recipe.levels]
    pools = np.unique(targets.pool_of_concept[np.concatenate(concepts)]) if concepts else np.empty(0, np.int64)

    early_quota = np.array([round(target.quota * few / recipe.contexts) for target in targets.all])
    early_quota[np.setdiff1d(np.arange(words, targets.first_lemma), pools)] = 0
    is_early = plan.sample.rank < early_quota[plan.sample.target]
    wanted = is_early | (plan.sample.target < words)
    sample, is_early = plan.sample.select(wanted), is_early[wanted]

    job, span_of = contexts_job(sample, targets, plan.build_keys, recipe)
    read_for_senses = np.isin(job.ambiguous, span_of[is_early])
    job = replace(job, ambiguous=job.ambiguous[read_for_senses], groups=job.groups[read_for_senses])
    job = replace(job, purpose="study", link_span=span_of, link_row=np.arange(len(span_of)))

    of_word = sample.target < words
    probed = np.flatnonzero(np.bincount(sample.target[of_word], minlength=words) >= max(few, 2))
    stride = max(1, math.ceil(len(probed) / _PROBED_WORDS))
    probed = probed[::stride]
    is_probe = np.isin(sample.target, probed) & is_early
    first_few = sample.select(of_word & is_early)
    cuts = {window_name(size): first_few.in_windows(size) for size in windows}
    if windows and recipe.context == "paragraph":
        cuts["sentence"] = _in_sentences(first_few)
    return Design(
        plan,
        steps,
        job,
        word=np.where(of_word, sample.target, NOWHERE),
        step=np.searchsorted(steps, sample.rank, side="right"),
        probe=np.where(is_probe, is_probe.cumsum() - 1, NOWHERE),
        pool=np.where(np.isin(sample.target, pools), np.searchsorted(pools, sample.target), NOWHERE),
        pools=pools,
        probed_words=probed,
        probed_texts=frozenset(sample.texts[::_TEXTS_PER_PROBE][:_PROBED_TEXTS]),
        shorter={name: _word_job(name, cut, words) for name, cut in cuts.items()},
    )


def window_name(size: int) -> str:
    return f"±{counted(size, 'word')}"


def level_rows(plan: Plan, rated: Ratings, level: str) -> Ragged:
    """Each item's places among the scope's words, senses or synsets. An object names one; a word takes all it has."""
    build_keys = plan.build_keys
    word_rows = {word: row for row, word in enumerate(build_keys.words)}
    if level == "word":
        return Ragged.of([[word_rows[word]] if word in word_rows else [] for word in rated.words])
    if isinstance(rated, RatedObjects):
        keys = [[key] for key in (rated.sense_keys if level == "sense" else rated.synsets)]
    else:
        readings = [build_keys.readings[word_rows[word]] if word in word_rows else [] for word in rated.words]
        keys = [[sense.key if level == "sense" else sense.synset for sense in senses] for senses in readings]
    known = [each.key for each in build_keys.senses] if level == "sense" else [each.name for each in build_keys.synsets]
    rows = {key: row for row, key in enumerate(known)}
    return Ragged.of([[rows[key] for key in dict.fromkeys(own) if key in rows] for own in keys])


def _word_job(purpose: str, sample: Sample, words: int) -> Job:
    spans = Spans(sample.texts, sample.text, sample.start, sample.end)
    return Job(purpose, spans, words, np.arange(len(spans)), sample.target)


def _in_sentences(sample: Sample) -> Sample:
    """Each occurrence with only its own sentence, or sentences if it straddles two."""
    sentences: dict[str, int] = {}
    text, shift = np.empty_like(sample.text), np.empty_like(sample.start)
    for i, (source, start, end) in enumerate(zip(sample.text, sample.start, sample.end, strict=True)):
        paragraph, left, right = sample.texts[source], 0, 0
        for sentence in ENGLISH.sentences(paragraph):
            begins = paragraph.index(sentence, right)
            left, right = begins if begins <= start else left, begins + len(sentence)
            if right >= end:
                break
        text[i], shift[i] = sentences.setdefault(paragraph[left:right], len(sentences)), left
    return replace(sample, texts=list(sentences), text=text, start=sample.start - shift, end=sample.end - shift)
