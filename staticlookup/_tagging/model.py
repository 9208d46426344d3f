"""The context model as a table stores it, and running it on sentences."""

import gzip
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from staticlookup._errors import TableError
from staticlookup._lookup import open_lexicon
from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._maths.linalg import Array, Floats
from staticlookup._store.data import CONTEXT_MODEL, TableData
from staticlookup._store.manifest import BUNDLED
from staticlookup._store.read import StoredTable, inflate
from staticlookup._store.tensors import pack_rows, unpack_rows, unsound_tensor
from staticlookup._tagging.network import CLASSES, Network, States
from staticlookup._tagging.reading import Candidates, Entry, Reader, Span, Vocabulary, Word
from staticlookup._tagging.scorer import leaning

_VERSION = 1  # of the reading and the network together
_IN_INT8 = ("marks", "synsets")
_WINDOW, _MARGIN = 64, 24  # tokens; a longer sentence is read in windows that overlap, so its cost stays linear
_BATCH = 768  # tokens, whose states fit the processor's cache
_NEVER = -1e4
_OMITTED_NAME = 1.5  # what it gains with a capital, in place of a percentage


class Chances(NamedTuple):
    """What the model makes of some spans. `shares` are of the `candidates`, and each span's sum to 1."""

    candidates: Candidates
    shares: Array
    content: Array  # the chance that each span is a content word or a phrase

    def of(self, span: int) -> Array:
        return self.shares[(start := self.candidates.starts[span]) : start + self.candidates.sizes[span]]

    def best(self) -> Array:
        """Gives the place of each span's likeliest sense. A tie goes to the earlier one."""
        starts = self.candidates.starts
        tops = np.flatnonzero(self.shares == np.maximum.reduceat(self.shares, starts).repeat(self.candidates.sizes))
        return tops[tops.searchsorted(starts)]


class ContextModel:
    """A table without its own borrows the bundled table's, for parts of speech and phrases alone. Within a part of
    speech, its senses then go by their tag counts and the word's case."""

    def __init__(self, reader: Reader, owner: Reader, network: Network) -> None:
        """`reader` finds the senses of a text, and `owner` reads the table that the weights were trained on."""
        self.reader = reader
        self.is_borrowed = reader is not owner
        self._owner = owner
        self._network = network

    @staticmethod
    def added(data: TableData, vocabulary: Vocabulary, weights: Mapping[str, Floats]) -> TableData:
        """Gives the table with a model."""
        tensors = {name: weight.astype(np.float16) for name, weight in weights.items()}
        for name in _IN_INT8:
            tensors[name], tensors[f"{name} scales"] = pack_rows(weights[name], "int8").values()
        for name, keys in zip(Vocabulary._fields, vocabulary, strict=True):
            text = "".join(f"{key}\n" for key in keys).encode()
            tensors[f"{name} keys"] = np.frombuffer(gzip.compress(text, mtime=0), np.uint8)
        tensors["percents"] = np.array(list(vocabulary.percents.values())).clip(max=100).astype(np.uint8)
        tensors["version"] = np.array([_VERSION], np.uint8)
        return replace(data, extras=data.extras | {CONTEXT_MODEL: tensors})

    @classmethod
    def of(cls, lexicon: WordLexicon) -> "ContextModel":
        if CONTEXT_MODEL in lexicon.table.extras:
            return cls._read(lexicon)
        lender = _bundled_model()
        return cls(Reader(lexicon, lender.reader.vocabulary), lender.reader, lender._network)

    @classmethod
    def _read(cls, owner: WordLexicon) -> "ContextModel":
        tensors, path = owner.table.tensors(CONTEXT_MODEL), owner.table.folder / f"{CONTEXT_MODEL}.safetensors"
        if "version" in tensors and tensors["version"].tolist() != [_VERSION]:
            raise TableError(f"{path} was made for another release of staticlookup; upgrade, or train it again")
        with suppress(LookupError, ValueError, TypeError):
            texts = (inflate(tensors[f"{name} keys"].tobytes(), path).decode() for name in Vocabulary._fields)
            words, synsets, senses = (text.split("\n")[:-1] for text in texts)
            numbered = ({key: number for number, key in enumerate(keys, 1)} for keys in (words, synsets))
            percents = dict(zip(senses, tensors["percents"].ravel().tolist(), strict=True))
            reader = Reader(owner, Vocabulary(next(numbered), next(numbered), percents))
            widths = {"state": "marks", "hidden": "hidden", "learnt": "synsets"}
            shapes = Network.shapes(reader.sizes | {size: tensors[of].shape[1] for size, of in widths.items()})
            weights = {name: unpack_rows(tensors[name], tensors.get(f"{name} scales"), 0) for name in shapes}
            is_whole = all(weights[name].shape == shape for name, shape in shapes.items())
            if is_whole and not unsound_tensor(weights):
                return cls(reader, reader, Network(weights))
        raise TableError(f"{path} is damaged or belongs to another table; fetch or build the table again")

    def chances(self, sentences: Sequence[list[Word]], spans: Sequence[list[Span]]) -> Chances:
        """Each sentence has a list of spans, in order of their starts, and there is at least one span in all."""
        entries: dict[Entry, int] = {}
        of_span = np.array([entries.setdefault(span.entry, len(entries)) for span in chain(*spans)])
        distinct = Candidates.of(list(entries))
        features = distinct.word_features()
        candidates, places = distinct.take(of_span)
        starts, sizes = candidates.starts, candidates.sizes
        openers = (words[span.first].text for words, own in zip(sentences, spans, strict=True) for span in own)
        has_capital = np.array([text != text.lower() for text in openers]).repeat(sizes)
        logits = candidates.by_case(has_capital)
        if self.is_borrowed:
            logits += np.log1p(candidates.tagged)
        else:
            senses = distinct.senses(self.reader.vectors(distinct.positions))
            keys = self._network.keys(senses)
            logits += (senses.priors @ self._network.weights["prior"])[places]
            logits[has_capital & candidates.is_omitted_name] += _OMITTED_NAME
        classes = np.empty((len(of_span), CLASSES), np.float32)
        for chosen, states, first, last in self._states(sentences, spans):
            classes[chosen] = self._network.classes(states, first, last, features[of_span[chosen]])
            if not self.is_borrowed and (is_open := sizes[chosen] > 1).any():
                chosen, queries = chosen[is_open], self._network.queries(states, first[is_open], last[is_open])
                members = candidates.places(chosen)
                logits[members] += np.vecdot(keys.take(places[members], 0), queries.repeat(sizes[chosen], 0))
        # The classes choose among the parts of speech, and the logits among the senses of each.
        classes[:, :-1] += _NEVER * (1 - features[of_span, : CLASSES - 1])
        any_pos = np.logaddexp.reduce(classes[:, :-1], 1)
        cells = (CLASSES * np.arange(len(sizes))).repeat(sizes) + candidates.pos
        odds = np.exp((logits - np.maximum.reduceat(logits, starts).repeat(sizes)).clip(min=-500), dtype=np.float64)
        of_pos = np.exp(classes.ravel()[cells] - any_pos.repeat(sizes), dtype=np.float64)
        shares = of_pos * odds / np.bincount(cells, odds)[cells] * leaning(self.reader.senses, candidates.positions)
        shares /= np.add.reduceat(shares, starts).repeat(sizes)
        return Chances(candidates, shares, np.exp(any_pos - np.logaddexp(any_pos, classes[:, -1])))

    def _states(
        self, sentences: Sequence[list[Word]], spans: Sequence[list[Span]]
    ) -> Iterator[tuple[Array, States, Array, Array]]:
        """Gives the numbers of some spans at a time, the states of their windows, and their ends among those."""
        numbers = {word: number for number, word in enumerate(dict.fromkeys(chain(*sentences)), 1)}
        distinct = [self._owner.word(word.text) for word in numbers] if self.is_borrowed else list(numbers)
        inputs = self._network.inputs(self._owner.inputs(distinct))
        tokens = np.array([*map(numbers.__getitem__, chain(*sentences)), 0])
        lengths, counts = np.array(list(map(len, sentences))), list(map(len, spans))
        offsets, lengths = (lengths.cumsum() - lengths).repeat(counts), lengths.repeat(counts)
        first, last = np.array([span.first for span in chain(*spans)]), np.array([span.last for span in chain(*spans)])
        # Each span's window, among all the tokens.
        step = np.where(lengths > _WINDOW + _MARGIN, first // _WINDOW * _WINDOW, 0)
        low, high = offsets + (step - _MARGIN).clip(0), offsets + np.minimum(step + _WINDOW + _MARGIN, lengths)
        order = np.lexsort((low, high - low))
        opens = np.flatnonzero(np.diff(low[order], prepend=-1))
        bounds, window = [*opens.tolist(), len(order)], np.diff([*opens, len(order)])
        lows, sizes = low[order[opens]], (high - low)[order[opens]]
        start = 0
        while start < len(opens):
            ahead = sizes[start : start + _BATCH]
            end = start + max(1, int((ahead * np.arange(1, len(ahead) + 1) <= _BATCH).sum()))
            columns = np.arange(sizes[end - 1])
            grid = tokens[np.where(columns < sizes[start:end, None], lows[start:end, None] + columns, -1)]
            chosen = order[bounds[start] : bounds[end]]
            shift = (len(columns) * np.arange(end - start)).repeat(window[start:end]) + (offsets - low)[chosen]
            yield chosen, self._network.states(inputs, grid), first[chosen] + shift, last[chosen] + shift
            start = end


@cache
def _bundled_model() -> ContextModel:
    """Reading it takes longer than tagging a page, so the tables that borrow it share one."""
    return ContextModel._read(open_lexicon(StoredTable(BUNDLED)))
