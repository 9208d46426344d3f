"""From stimuli to their rows at one level, with an account of how each was found."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from staticlookup._errors import InputError, UnknownKeyError
from staticlookup._lookup.list_case import keys_meant
from staticlookup._lookup.senses import describe_senses
from staticlookup._maths.linalg import Array, Floats
from staticlookup._store.data import parts_named
from staticlookup._table import Table, lexicon_of, stored_of
from staticlookup._vectors import vectors_at
from staticlookup.analysis._inputs import Item
from staticlookup.analysis._stimuli import Stimulus, fitting_senses, resolve

_EXAMPLES = 8


@dataclass(frozen=True)
class Found:
    """How a stimulus got its vector, which is that of `key`.

    `how` is as in `lookup`; `sense`, `concept` or `synset` for one that was named; `first sense` or `likely sense` for
    one that was chosen; or `missing`. `senses` is how many a word given without one has.
    `note` holds a chosen sense's gloss, or a doubt.
    """

    label: str
    key: str | None
    how: str
    senses: int = 0
    note: str | None = None


class Rows(NamedTuple):
    """`vectors` is NaN for a missing stimulus."""

    found: list[Found]
    vectors: Floats

    @property
    def present(self) -> Array:
        return np.array([each.how != "missing" for each in self.found], bool)


_Row = tuple[Found, Floats | None]


class Finder:
    def __init__(self, table: Table, level: str | None, compose: bool) -> None:
        self.table, self.compose = table, compose
        self.level = level and parts_named([level], stored_of(table).manifest.parts, "the table")[0].removesuffix("s")
        self.default_level = self.level or table.levels[0]  # for a word that comes with no sense
        self._known: dict[Item, _Row] = {}

    def find(self, items: Sequence[Item], *, together: bool = False, typed_freely: bool = False) -> Rows:
        """Where a word must stand for one of its senses, that is its first; or, if the items belong `together`, the
        one that best suits the rest. `typed_freely` is as for `keys_meant`."""
        words = [item.word for item in items]
        keys = (
            keys_meant(lexicon_of(self.table), words, typed_freely=typed_freely) if "word" in self.table.levels else {}
        )
        meant = [Item(keys.get(word, word), sense) for word, sense in items]
        rows = [self._known.get(item) or self._known.setdefault(item, self._row(item)) for item in meant]
        rows = [
            (replace(found, how="case") if word in keys and found.how == "exact" else found, vector)
            for word, (found, vector) in zip(words, rows, strict=True)
        ]
        if together and len(items) > 1 and any(found.how == "first sense" for found, _ in rows):
            rows = self._in_context(meant, rows)
        vectors = np.full((len(items), self.table.vector_size), np.nan, np.float32)
        for place, (_, vector) in enumerate(rows):
            if vector is not None:
                vectors[place] = vector
        senses_named = Counter(item.word for item in set(items))
        labels = [
            f"{word} ({sense})" if word and sense and senses_named[word] > 1 else word or sense or ""
            for word, sense in items
        ]
        return Rows([replace(found, label=label) for (found, _), label in zip(rows, labels, strict=True)], vectors)

    def require(self, found: Sequence[Found], fewest: int, purpose: str) -> None:
        if (count := sum(each.how != "missing" for each in found)) < fewest:
            why = next((f"; {self._why_missing(each)}" for each in found if each.how == "missing"), "")
            raise InputError(f"{count:,} of {len(found):,} stimuli have a vector, and {purpose} needs {fewest}{why}")

    def notes(self, found: Iterable[Found], if_missing: str) -> Iterator[str]:
        """A line for each way in which stimuli were not taken just as they were written, with the first few."""
        groups: dict[str, list[Found]] = {}
        for each in dict.fromkeys(found):
            if each.how in ("missing", "composed", "first sense", "likely sense"):
                groups.setdefault(each.how, []).append(each)
            elif each.note or each.how in ("case", "variant", "lemma"):
                groups.setdefault("doubtful" if each.note else "spelt otherwise", []).append(each)
            if each.senses > 1 and not each.how.endswith(" sense") and each.how != "missing":
                groups.setdefault("ambiguous", []).append(each)
        headings = {
            "missing": f"missing, and {if_missing}",
            "composed": "composed from their parts",
            "doubtful": "doubtful, though used as given",
            "spelt otherwise": "found in another form",
            "first sense": "given their first sense",
            "likely sense": "given the sense that best suits the rest",
            "ambiguous": "ambiguous, so the word's vector stands for all its senses",
        }
        for group in filter(groups.__contains__, headings):
            shown = ", ".join(self._example(group, each) for each in groups[group][:_EXAMPLES])
            more = ", ... (--json lists all)" if len(groups[group]) > _EXAMPLES else ""
            yield f"{len(groups[group]):,} {headings[group]}: {shown}{more}"

    def _example(self, group: str, found: Found) -> str:
        if group == "missing":
            near = self._suggestions(found)
            return f"{found.label} ({near[0]}?)" if near else found.label
        if group == "doubtful":
            return f"{found.label} ({found.note})"
        return found.label if group in ("ambiguous", "composed") else f"{found.label} -> {found.key}"

    def _suggestions(self, found: Found) -> tuple[str, ...]:
        """They are slow to find, so only the stimuli that are shown get them."""
        if found.note or "word" not in self.table.levels or found.label in self.table:
            return ()
        return lexicon_of(self.table).unknown(found.label).suggestions

    def _why_missing(self, found: Found) -> str:
        return found.note or str(UnknownKeyError(found.label, self._suggestions(found)))

    def _row(self, item: Item) -> _Row:
        try:
            if item.sense is None:
                return self._word(item.word) if self.default_level == "word" else self._first_sense(item.word)
            if self.level == "word":
                return self._word(item.word or self._lemma(item.sense))
            return self._named(item.word, item.sense)
        except UnknownKeyError as error:
            note = None if error.key == item.word else f"{error.key!r} is not in the table"
            return Found("", None, "missing", note=note), None

    def _word(self, word: str) -> _Row:
        if not self.compose and lexicon_of(self.table).find(word) is None:
            raise UnknownKeyError(word)
        match = self.table.lookup(word, correct=False)
        return Found("", match.key, match.how, len(self._senses(word))), match.vector

    def _first_sense(self, word: str) -> _Row:
        if not (positions := self._senses(word)):
            level = vectors_at(self.table, self.default_level)
            if word in level:
                return Found("", word, self.default_level), level[word]
            raise UnknownKeyError(word)
        sense = self.table.sense(stored_of(self.table).part("senses").keys[positions[0]])
        key, vector = self._at_level(sense.key, self.default_level)
        if len(positions) == 1:
            return Found("", key, self.default_level, 1), vector
        return Found("", key, "first sense", len(positions), sense.gloss), vector

    def _in_context(self, items: Sequence[Item], rows: list[_Row]) -> list[_Row]:
        context = np.zeros((len(items), self.table.vector_size), np.float32)
        for place, (item, (_, vector)) in enumerate(zip(items, rows, strict=True)):
            if item.sense is None and "word" in self.table.levels:
                with suppress(UnknownKeyError):
                    vector = self._word(item.word)[1]
            if vector is not None:
                context[place] = vector
        senses, chosen = stored_of(self.table).part("senses"), []
        choices = [self._senses(item.word) if item.sense is None else [] for item in items]
        for ranked, (found, vector) in zip(fitting_senses(senses, choices, context), rows, strict=True):
            if found.how == "first sense":
                [best] = describe_senses(senses, ranked[:1])
                with suppress(UnknownKeyError):
                    key, vector = self._at_level(best.key, self.default_level)
                    found = replace(found, key=key, how="likely sense", note=best.gloss)
            chosen.append((found, vector))
        return chosen

    def _named(self, word: str, reference: str) -> _Row:
        if self.level == "concept" and reference in self.table.concepts:
            return Found("", reference, "concept"), self.table.concepts[reference]
        if not {"sense", "synset"} & set(self.table.levels):
            raise InputError(f"the table has no senses, so it cannot give {reference}; choose the level 'word'")
        named = resolve(self.table, Stimulus(0, word or self._lemma(reference), reference), compose=False, wordnet=None)
        if named.key is None:
            raise UnknownKeyError(reference)
        if self.level is None or self.level == named.how:
            return Found("", named.key, named.how, note=named.reason), named.vector
        key, vector = self._at_level(named.key, self.level, word)
        return Found("", key, self.level, note=named.reason), vector

    def _at_level(self, reference: str, level: str, word: str = "") -> tuple[str, Floats]:
        """The row for a sense key or a synset's name. A synset's sense is the word's, or else its first lemma's."""
        if level != "sense":
            name = (self.table.sense(reference).synset or "") if "%" in reference else reference
            return name, vectors_at(self.table, level)[name]
        if "%" not in reference:
            lemmas = [word, *self.table.synset(reference).lemmas]
            keys = (sense.key for lemma in lemmas for sense in self.table.senses_of(lemma) if sense.synset == reference)
            reference = next(keys, reference)
        return reference, self.table.senses[reference]

    def _lemma(self, reference: str) -> str:
        if "%" in reference:
            return reference.rpartition("%")[0].replace("_", " ")
        if "synset" in self.table.levels and (lemmas := self.table.synset(reference).lemmas):
            return lemmas[0].replace("_", " ")
        return reference.rsplit(".", 2)[0].replace("_", " ")

    def _senses(self, word: str) -> list[int]:
        return lexicon_of(self.table).senses(word) if "sense" in self.table.levels else []
