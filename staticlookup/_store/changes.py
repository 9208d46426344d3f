"""What adapting changed in a table. It goes by keys alone, so that it also applies to a later bundled table."""

import gzip
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import compress, islice
from typing import Any, NamedTuple

import numpy as np

from staticlookup._errors import TableError
from staticlookup._forking import cached_property
from staticlookup._maths.linalg import Array, Floats, fit_rotation, unit
from staticlookup._store.data import SentenceRows
from staticlookup._store.manifest import CHANGED_KEYS, CHANGED_ROWS
from staticlookup._store.read import StoredTable, inflate
from staticlookup._store.tensors import unpack_rows, view_tensors

_ANCHORS, _ANCHORS_AMONG = 1024, 20_000
_LARGEST_CODE = 15  # which gzip stores in about four bits
_LARGEST_NUMBER = 1e6

RowsOf = Callable[[Sequence[str]], Floats]


class BaseRows:
    """The rows of the table that was adapted, by key: zeros for a key that it lacks, and else of a length near 1."""

    def __init__(self, table: StoredTable) -> None:
        self.table = table

    def of_words(self, keys: Sequence[str]) -> Floats:
        part = self.table.part("words")
        return self._found(map(part.keys.find, keys), lambda rows: unit(part.take(rows)))

    def of_tokens(self, keys: Sequence[str]) -> Floats:
        def take(places: Array) -> Floats:
            rows = self.sentence_rows
            assert rows is not None
            return unpack_rows(rows.codes[places], rows.scales[places] / np.float32(rows.full_length), 0)

        return self._found(map(self.tokens.get, keys), take)

    @cached_property
    def sentence_rows(self) -> SentenceRows | None:
        return None if self.table.language else self.table.sentence_rows()

    @cached_property
    def tokens(self) -> dict[str, int]:
        """The first sentence row of each key."""
        places: dict[str, int] = {}
        keys = self.sentence_rows.keys.decode(errors="replace").split("\n") if self.sentence_rows else []
        for place, key in enumerate(keys):
            if key:
                places.setdefault(key, place)
        return places

    def _found(self, places: Iterable[int | None], take: Callable[[Array], Floats]) -> Floats:
        found = np.array([-1 if place is None else place for place in places], np.int64)
        rows = np.zeros((len(found), self.table.manifest.dimensions), np.float32)
        if (is_found := found >= 0).any():
            rows[is_found] = take(found[is_found])
        return rows


class Moves(NamedTuple):
    """A key's new row is its old one times `kept`, plus a step."""

    keys: list[str]
    kept: Floats
    steps: Floats

    def rows(self, old: RowsOf) -> Floats:
        return self.kept[:, None] * old(self.keys) + self.steps

    def with_rows(self, keys: list[str], rows: Floats, old: RowsOf) -> "Moves":
        """These distinct keys take these rows, whether or not they had moved before."""
        before, new = old(keys), set(keys)
        kept = np.vecdot(rows, before) / np.vecdot(before, before).clip(1e-12)
        others = self.select(np.array([key not in new for key in self.keys], bool))
        steps = np.vstack([others.steps, rows - kept[:, None] * before], dtype=np.float32)
        return Moves([*others.keys, *keys], np.concatenate([others.kept, kept], dtype=np.float32), steps)

    def select(self, is_chosen: Array) -> "Moves":
        return Moves(list(compress(self.keys, is_chosen.tolist())), self.kept[is_chosen], self.steps[is_chosen])

    def turned(self, anchors: list[str], then: Floats, now: RowsOf) -> "Moves":
        """The same moves in another table, by the rotation that best takes the anchors' rows to those there. A key
        that has gone from it keeps its old row if it is an anchor, and is otherwise left out."""
        rotation = fit_rotation(then, now(anchors), np.arange(len(anchors))[:, None].repeat(2, 1))
        place = dict(zip(anchors, range(len(anchors)), strict=True))
        places = np.array([place.get(key, -1) for key in self.keys], np.int64)
        is_gone, steps = (self.kept != 0) & ~now(self.keys).any(axis=1), self.steps.copy()
        is_restored = is_gone & (places >= 0)
        steps[is_restored] += self.kept[is_restored, None] * then[places[is_restored]]
        return Moves(self.keys, self.kept * ~is_gone, steps @ rotation).select(~is_gone | is_restored)


class Changes(NamedTuple):
    words: Moves
    tokens: Moves  # of the sentence rows
    synsets: Moves  # those that a glossary adds
    definitions: dict[str, list[str]]  # each such synset's term and definition
    uses: dict[str, int]  # of each changed word in the corpus
    minor: dict[str, bool]
    emphasis: dict[str, float]  # what is added to that column
    priors: dict[str, float]  # the log of what each sense's weight is multiplied by

    @classmethod
    def none(cls, width: int) -> "Changes":
        still = Moves([], np.zeros(0, np.float32), np.zeros((0, width), np.float32))
        return cls(still, still, still, {}, {}, {}, {}, {})

    def packed(self, base: BaseRows) -> dict[str, bytes]:
        """The contents of the two files."""
        from safetensors.numpy import save

        lists: dict[str, Any] = {name: getattr(self, name) for name in _COLUMNS}
        tensors = {}
        for name in _MOVES:
            lists[name], tensors[f"{name}.kept"], steps = getattr(self, name)
            tensors |= _packed(f"{name}.steps", steps)
        words, tokens = (list(compress(each.keys, each.kept.tolist())) for each in (self.words, self.tokens))
        word_anchors = _anchors(words, base.table.part("words").keys)  # all that moved, so that none is ever lost
        token_anchors = _anchors(tokens[:_ANCHORS], base.tokens) if self.tokens.keys else []
        lists |= {"words.anchors": word_anchors, "tokens.anchors": token_anchors}
        tensors |= _packed("words.anchors", base.of_words(word_anchors))
        tensors |= _packed("tokens.anchors", base.of_tokens(token_anchors))
        files = {CHANGED_KEYS: json.dumps(lists).encode(), CHANGED_ROWS: save(tensors)}
        return {name: gzip.compress(content, 4, mtime=0) for name, content in files.items()}

    @classmethod
    def read(cls, stored: StoredTable, base: BaseRows, is_same_base: bool) -> "Changes":
        text, packed = (inflate(stored.buffer(name), stored.folder / name) for name in (CHANGED_KEYS, CHANGED_ROWS))
        tensors, width = view_tensors(packed, stored.folder / CHANGED_ROWS), stored.manifest.dimensions
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            lists, found = json.loads(text), dict[str, Any]()
            for name in _MOVES:
                keys, steps = _unpacked(lists[name], tensors, f"{name}.steps", width)
                found[name] = Moves(keys, _numbers(tensors[f"{name}.kept"]).reshape(len(keys)), steps)
                if not is_same_base:
                    kind, now = ("tokens", base.of_tokens) if name == "tokens" else ("words", base.of_words)
                    anchors = _unpacked(lists[f"{kind}.anchors"], tensors, f"{kind}.anchors", width)
                    found[name] = found[name].turned(*anchors, now)
            changes = cls(**found, **{name: lists[name] for name in _COLUMNS})
            for column in (changes.uses, changes.minor, changes.emphasis, changes.priors):
                _numbers(np.fromiter(column.values(), np.float32), np.iinfo(np.int64).max)
            _lines([f"{term}{gloss}" for term, gloss in map(changes.definitions.__getitem__, changes.synsets.keys)])
            are_named = all(re.fullmatch(r".+\.[nv]\.[0-9]+", name) for name in changes.synsets.keys)
            if are_named and changes.words.steps.shape[1] == base.table.manifest.dimensions:
                return changes
        raise TableError(f"{stored.folder}: the files of its changes are damaged; adapt the table again")


_MOVES, _COLUMNS = Changes._fields[:3], Changes._fields[3:]


def _anchors(moved: list[str], others: Iterable[str]) -> list[str]:
    spread = islice(others, 0, _ANCHORS_AMONG, _ANCHORS_AMONG // _ANCHORS)
    return list(dict.fromkeys([*moved, *spread]))[: max(len(moved), _ANCHORS)]


def _packed(name: str, rows: Floats) -> dict[str, Array]:
    scales = abs(rows).max(axis=1) / np.float32(_LARGEST_CODE)
    return {f"{name}.codes": np.rint(rows / scales.clip(1e-20)[:, None]).astype(np.int8), f"{name}.scales": scales}


def _unpacked(keys: list[str], tensors: Mapping[str, Array], name: str, width: int) -> tuple[list[str], Floats]:
    codes, scales = _numbers(tensors[f"{name}.codes"]), _numbers(tensors[f"{name}.scales"])
    if len(set(_lines(keys))) != len(keys):
        raise ValueError
    return keys, codes.reshape(len(keys), width) * scales.reshape(len(keys), 1)


def _numbers(values: Array, largest: float = _LARGEST_NUMBER) -> Floats:
    if not (abs(values) < largest).all():
        raise ValueError
    return values.astype(np.float32)


def _lines(texts: list[str]) -> list[str]:
    if type(texts) is not list or not all(texts) or b"\n" in "".join(texts).encode():
        raise ValueError
    return texts
