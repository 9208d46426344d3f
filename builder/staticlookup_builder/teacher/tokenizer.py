"""From spans of texts to batches of tokens, with the prompt and the pooling that a model expects."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np

from staticlookup import InputError
from staticlookup._maths.linalg import Array
from staticlookup_builder.recipe import TextPooling
from staticlookup_builder.runtime.ragged import Ragged, ranges

WHOLE = -1  # as a span's start: the whole input, pooled as the model's Reading says

# How a text becomes the model's input: as usual, with no special tokens, or as the number of a single piece.
Framing = Literal["text", "bare", "piece"]

# These models ask for a prompt in their cards alone.
_E5 = re.compile(r"(.*/)?(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?", re.IGNORECASE)
_FOR_SIMILARITY = ("sts", "similarity", "sentence_similarity")
_FOR_DOCUMENTS = ("document", "passage", "corpus")

_PROBE = "the bank closed, unhappily"
# So rare a symbol is the unknown token, or a few lone bytes where the tokenizer has none.
UNKNOWN_SYMBOL = "\u2bd1"


@dataclass(frozen=True)
class Spans:
    """One entry of `text` (a position in `texts`), `start` and `end` (in characters) to a span."""

    texts: Sequence[str]
    text: Array
    start: Array
    end: Array
    framing: Framing = "text"

    def __len__(self) -> int:
        return len(self.text)

    @staticmethod
    def of(texts: Sequence[str], spans: Sequence[tuple[int, int, int]], framing: Framing = "text") -> "Spans":
        text, start, end = np.array(spans, np.int64).reshape(-1, 3).T
        return Spans(texts, text, start, end, framing)

    @staticmethod
    def whole(texts: Sequence[str]) -> "Spans":
        return Spans.of(texts, [(i, WHOLE, WHOLE) for i in range(len(texts))])

    @property
    def sizes(self) -> Array:
        """Measures each text's work with no tokenising: its characters, and a few more for its special tokens."""
        return np.fromiter(map(len, self.texts), np.int64, len(self.texts)) + 8

    def select(self, chosen: Array) -> "Spans":
        """Gives some of the spans, with only the texts that they need."""
        used, text = np.unique(self.text[chosen], return_inverse=True)
        texts = [self.texts[i] for i in used.tolist()]
        return replace(self, texts=texts, text=text, start=self.start[chosen], end=self.end[chosen])


class Reading(NamedTuple):
    """The prompt and a decoder's start token are read before every text, and never averaged in."""

    prompt: str = ""
    text_pooling: TextPooling = "mean"
    start_token: int | None = None  # a decoder's first position draws its spare attention, whatever stands there


PLAIN = Reading()


def own_prompt(settings_file: Callable[[str], Any], name: str) -> str:
    """The model's default prompt, or the one for similarity, or that for queries if it never reads bare text."""
    settings = settings_file("config_sentence_transformers.json")
    prompts = {key.lower(): str(text) for key, text in (settings.get("prompts") or {}).items() if text}
    wanted = [(settings.get("default_prompt_name") or "").lower(), *_FOR_SIMILARITY]
    if prompts.keys() & _FOR_DOCUMENTS:
        wanted.append("query")
    return next((prompts[key] for key in wanted if key in prompts), "query: " if _E5.fullmatch(name) else "")


def own_text_pooling(settings_file: Callable[[str], Any]) -> TextPooling:
    """The mean stands in for the rare poolings that are not supported, such as the maximum."""
    folders = [module["path"] for module in settings_file("modules.json") if module["type"].endswith(".Pooling")]
    settings = settings_file(f"{folders[0]}/config.json") if folders else {}
    mode = settings.get("pooling_mode")  # newer releases name one mode, and older ones have a flag for each
    if mode == "cls" or settings.get("pooling_mode_cls_token"):
        return "first"
    return "last" if mode == "lasttoken" or settings.get("pooling_mode_lasttoken") else "mean"


class Batch(NamedTuple):
    """Padded inputs, and for each span its `row` and its tokens from `first` up to `stop`."""

    ids: Array
    mask: Array
    spans: Array
    row: Array
    first: Array
    stop: Array

    def halves(self) -> Iterator["Batch"]:
        middle = len(self.ids) // 2
        for top, bottom in ((0, middle), (middle, len(self.ids))):
            own = (self.row >= top) & (self.row < bottom)
            inputs = self.ids[top:bottom], self.mask[top:bottom]
            yield Batch(*inputs, self.spans[own], self.row[own] - top, self.first[own], self.stop[own])


class Tokenizer:
    def __init__(self, backend: Any, longest: int, padding: int, model: str, reading: Reading = PLAIN) -> None:
        self.backend = backend
        self.longest = longest
        self._padding = padding
        probe = backend.encode(_PROBE)
        real = [i for i, special in enumerate(probe.special_tokens_mask) if not special]
        self._prefix, self._suffix = probe.ids[: real[0]], probe.ids[real[-1] + 1 :]
        if "".join(_PROBE[slice(*span)] for span in sorted({probe.offsets[i] for i in real})).count("bank") != 1 or any(
            probe.offsets[i][0] >= probe.offsets[i][1] and backend.decode([probe.ids[i]]).strip() for i in real
        ):
            raise InputError(
                f"the tokenizer of {model} gives wrong character offsets, so a word's pieces cannot be found"
            )
        # Byte-level tokenizers give a word its usual pieces only after a space.
        self.word_prefix = " " if self.ids([" bank"]) != self.ids(["bank"]) and len(self.ids([" bank"])[0]) == 1 else ""

        self._pooling = reading.text_pooling
        if reading.start_token is not None and not self._prefix:
            self._prefix = [reading.start_token]
        self._prefix = self._prefix + self.ids([reading.prompt.rstrip(" ")])[0]
        self._after_prompt = self.word_prefix if reading.prompt.endswith(" ") else ""
        self._pools_prefix = reading.start_token is None and not reading.prompt
        if len(self._prefix) > longest // 2:
            raise InputError(f"the prompt takes {len(self._prefix)} of the {longest} tokens that {model} reads at once")

    def ids(self, texts: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self.backend.encode_batch_fast(list(texts), add_special_tokens=False)]

    def reads(self, words: Sequence[str]) -> Array:
        """Whether the model sees more of each word than its token for the unknown."""
        unknown = set(self.ids([UNKNOWN_SYMBOL])[0])
        return np.array([not unknown.issuperset(ids) for ids in self.ids(words)], bool)

    def batches(self, spans: Spans, budget: int) -> list[Batch]:
        """Inputs sorted by length, `budget` tokens or so to a batch. A span that has no tokens is in none of them."""
        prefix, suffix = ([], []) if spans.framing == "bare" else (self._prefix, self._suffix)
        ids, bounds, first, stop = self._tokenise(spans)
        found = np.flatnonzero(stop > first)
        text, first, stop = spans.text[found], first[found], stop[found]
        room = self.longest - len(prefix) - len(suffix)
        window_start, window_stop = _windows(bounds[text], bounds[text + 1], first, stop, room)
        whole = spans.start[found] == WHOLE
        shift = len(prefix) - window_start
        first = np.where(whole, 0 if self._pools_prefix else len(prefix), first + shift)
        stop = np.minimum(stop, window_stop) + shift + whole * len(suffix)
        if self._pooling == "first":
            first, stop = np.where(whole, 0, first), np.where(whole, 1, stop)
        elif self._pooling == "last":
            first = np.where(whole, stop - 1, first)

        starts, example, window = np.unique(window_start, return_index=True, return_inverse=True)
        lengths = window_stop[example] - starts
        spans_of = Ragged.grouped(window, np.arange(len(found)), len(starts))
        batches = []
        for windows in _by_budget(lengths + len(prefix) + len(suffix), budget):
            row, chosen = spans_of.expand(windows)
            inputs = self._padded(ids[ranges(starts[windows], lengths[windows])], lengths[windows], prefix, suffix)
            batches.append(Batch(*inputs, found[chosen], row, first[chosen], stop[chosen]))
        return batches

    def _tokenise(self, spans: Spans) -> tuple[Array, Array, Array, Array]:
        """All texts' ids end to end, each text's bounds among them, and each span's first and stop."""
        if spans.framing == "piece":
            return np.array(spans.texts).astype(np.int64), np.arange(len(spans.texts) + 1), spans.text, spans.text + 1
        texts, added = list(spans.texts), np.zeros(len(spans.texts), np.int64)
        if self._after_prompt and spans.framing == "text":
            added = np.array([not text.startswith(" ") for text in texts], np.int64)
            texts = [" " + text.removeprefix(" ") for text in texts]
        encodings = self.backend.encode_batch(texts, add_special_tokens=False)
        bounds, ids = Ragged.of([encoding.ids for encoding in encodings])
        pairs = chain.from_iterable(encoding.offsets for encoding in encodings)
        offsets = np.fromiter(chain.from_iterable(pairs), np.int64).reshape(-1, 2)
        origins = np.cumsum([0, *(len(text) + 1 for text in texts)])
        starts, ends = np.maximum.accumulate(offsets + np.repeat(origins[:-1], np.diff(bounds))[:, None]).T
        origins = origins[:-1] + added
        # Overlap, not containment: some tokenizers count the space before a word as part of its first piece.
        first = np.searchsorted(ends, origins[spans.text] + spans.start, side="right")
        stop = np.searchsorted(starts, origins[spans.text] + spans.end, side="left")
        whole = spans.start == WHOLE
        return ids, bounds, np.where(whole, bounds[spans.text], first), np.where(whole, bounds[spans.text + 1], stop)

    def _padded(self, ids: Array, lengths: Array, prefix: list[int], suffix: list[int]) -> tuple[Array, Array]:
        """Padding goes on the right, where it shifts no position."""
        ends = (len(prefix) + lengths)[:, None]
        columns = np.arange(ends.max() + len(suffix))
        padded = np.full((len(lengths), len(columns)), self._padding)
        padded[:, : len(prefix)] = prefix
        padded[(columns >= len(prefix)) & (columns < ends)] = ids
        padded[np.arange(len(lengths))[:, None], ends + np.arange(len(suffix))] = suffix
        return padded, columns < ends + len(suffix)


def _windows(text_start: Array, text_stop: Array, first: Array, stop: Array, room: int) -> tuple[Array, Array]:
    """A text too long for the model is read in overlapping windows; a span goes to the one most centred on it."""
    stride = max(room // 2, 1)
    nearest = np.rint(((first + stop - room) / 2 - text_start) / stride).astype(np.int64) * stride + text_start
    start = np.minimum(np.minimum(nearest, text_stop - room).clip(min=text_start), first)
    return start, np.minimum(start + room, text_stop)


def _by_budget(lengths: Array, budget: int) -> Iterator[Array]:
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        size = max(1, budget // int(lengths[order[0]]))
        yield order[:size]
        order = order[size:]
