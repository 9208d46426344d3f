"""One pass of the model over the thesis's contexts, and the mean vectors that it gives."""

from dataclasses import dataclass, replace

import numpy as np

from staticlookup import InputError
from staticlookup._maths.linalg import Array, Floats
from staticlookup.evaluate._tasks.things import Things
from staticlookup_builder.corpus.sampling import Sample
from staticlookup_builder.lexicon.wordnet import load_wordnet
from staticlookup_builder.runtime.work import Tensors, WorkFolder
from staticlookup_builder.study.passes import Setup, run_pass, shorter_tally
from staticlookup_builder.study.thesis.contexts import Keys, Reading, find_occurrences, make_keys, sample_paragraphs
from staticlookup_builder.study.thesis.measures import LEVELS, ItemVectors, level_links
from staticlookup_builder.teacher.choose import pin_backend
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.model import Model
from staticlookup_builder.teacher.shard import Job
from staticlookup_builder.teacher.tokenizer import Spans

_STEPS = (1, 2, 5, 10, 50, 100, 300, 500, 1000)


@dataclass(frozen=True)
class Design:
    """The job's rows are the keys once for each of `steps`, the keys again for all later occurrences, then levels."""

    keys: Keys
    steps: list[int]
    job: Job

    @property
    def first_level_row(self) -> int:
        return (len(self.steps) + 1) * len(self.keys.names)

    @property
    def has_levels(self) -> bool:
        return self.job.rows > self.first_level_row


@dataclass(frozen=True)
class Means:
    design: Design
    backend: str
    totals: Tensors

    def counts(self, contexts: int | None = None) -> Array:
        """How many occurrences each key has, among its first `contexts` or in all."""
        return self._by_key(self.totals["counts"], contexts)

    def rows(self, keys: Array, layer: int, contexts: int | None = None) -> ItemVectors:
        """The means of the keys' first `contexts`, or of all. `layer` is a place among those studied."""
        return _means(self._by_key(self.totals["sums"][:, layer], contexts)[keys], self.counts(contexts)[keys])

    def level_rows(self, level: str, layer: int) -> ItemVectors:
        """A row to each object."""
        stored = self.totals["sums"][:, layer], self.totals["counts"]
        first, place = self.design.first_level_row, LEVELS.index(level)
        return _means(*(np.split(each[first:], len(LEVELS))[place] for each in stored))

    def _by_key(self, rows: Array, contexts: int | None) -> Array:
        steps = self.design.steps
        wanted = steps.index(contexts) + 1 if contexts else len(steps) + 1
        keys = len(self.design.keys.names)
        return np.asarray(rows[: wanted * keys].reshape(wanted, keys, *rows.shape[1:]).sum(axis=0))


def _means(sums: Floats, counts: Array) -> ItemVectors:
    return ItemVectors(sums / counts.clip(1).astype(np.float32)[:, None], counts > 0)


def reading_of(setup: Setup) -> Reading:
    recipe = setup.inputs.recipe
    if recipe.context == "sentence":
        raise InputError("the thesis reads paragraphs: use --recipe thesis, and to save time --set context=window")
    window = recipe.window if recipe.context == "window" else None
    return Reading(recipe.contexts, window, setup.inputs.model.is_decoder, seed=recipe.seed)


def sample_keys(setup: Setup, things: Things | None, work: WorkFolder) -> tuple[Keys, Sample]:
    wordnet = setup.inputs.wordnet or (load_wordnet(setup.wordnet_folder) if things else None)
    keys = make_keys(_rated_words(setup), things, wordnet)
    sample = sample_paragraphs(setup.inputs.corpus, keys.names, reading_of(setup), work)
    if not len(sample.target):
        raise InputError(f"corpus {setup.inputs.corpus.name} holds none of the rated words")
    return keys, sample


def make_design(
    setup: Setup, things: Things | None, keys: Keys, sample: Sample, reading: Reading, work: WorkFolder
) -> Design:
    with_levels = things is not None and len(setup.inputs.recipe.levels) > 1
    drawn_for = [keys.of_words(_rated_words(setup)), keys.concepts, *([keys.words] if with_levels else [])]
    found = find_occurrences(sample, keys.names, np.concatenate(drawn_for), reading)
    steps = [*(step for step in _STEPS if step < reading.contexts), reading.contexts]
    spans, rows = np.arange(len(found.key)), np.searchsorted(steps, found.rank, "right") * len(keys.names) + found.key
    count = (len(steps) + 1) * len(keys.names)
    if things and with_levels:
        level_spans, level_rows = level_links(things, keys, found, work)
        spans, rows = np.concatenate([spans, level_spans]), np.concatenate([rows, count + level_rows])
        count += len(LEVELS) * len(things.ids)
    return Design(keys, steps, Job("contexts", _as_input(found.spans, setup.inputs.model), count, spans, rows))


def encoder_of(setup: Setup, backend: str) -> Encoder:
    return Encoder(setup.inputs.model, setup.layers, backend, setup.inputs.device, each_layer=True)


def pinned_backend(setup: Setup, design: Design, work: WorkFolder) -> str:
    inputs = setup.inputs
    deepest = Encoder(inputs.model, inputs.layers, "fp32", inputs.device)
    return pin_backend(deepest, inputs.recipe.precision, [design.job], work).backend


def encode(design: Design, encoder: Encoder, work: WorkFolder) -> Means:
    return Means(design, encoder.backend, run_pass(design.job, encoder, work, shorter_tally(design.job, encoder)))


def _rated_words(setup: Setup) -> list[str]:
    return [word for rated in setup.ratings for word in rated.words]


def _as_input(spans: Spans, model: Model) -> Spans:
    """The thesis gives a decoder a space before the text, and no start token."""
    if not model.is_decoder:
        return spans
    space = model.tokenizer.word_prefix
    start, end = spans.start + len(space), spans.end + len(space)
    return replace(spans, texts=[space + text for text in spans.texts], start=start, end=end, framing="bare")
