"""From stimuli to their rows at one level, with an account of how each was found."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

import numpy as np

from staticlookup._errors import InputError, UnknownKeyError
from staticlookup._lookup.list_case import keys_meant
from staticlookup._lookup.senses import describe_senses, is_sense_key
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._store.data import parts_named
from staticlookup._store.read import StoredPart
from staticlookup._table import TableOrSource, as_table, lexicon_of, stored_of
from staticlookup._tagging.scorer import prior_weights
from staticlookup._text.normalise import as_lemma
from staticlookup._vectors import vectors_at
from staticlookup.analysis._columns import Cells
from staticlookup.analysis._inputs import Item, as_item
from staticlookup.analysis._responses import Lists, ResponseList, lists_of

_EXAMPLES = 8

# Chosen on fluency lists and on THINGS. The weight is set against the log of the tag count.
_CONTEXT_WEIGHT = 10.0
_ROUNDS = 3
_SMOOTHING = 0.5
_KIND = re.compile(r"%(\d)(?::(\d\d):)?")  # the part of speech and, in WordNet's keys, a class such as `noun.animal`
_KINDS = 110


@dataclass(frozen=True)
class Found:
    """How a stimulus got its vector, which is that of `key`.

    `how` is as in `lookup`; `sense`, `concept` or `synset` for one that was named; `first sense` or `likely sense` for
    one that was chosen; or `missing`. `senses` is how many a word given without one has.
    `note` holds a chosen sense's gloss, or a warning. `columns` has the other cells of its row in the study's file.
    """

    label: str
    key: str | None
    how: str
    senses: int = 0
    note: str | None = None
    columns: Cells = field(default_factory=dict, compare=False, repr=False)


class FoundItems(NamedTuple):
    """`vectors` is NaN for a missing stimulus."""

    found: list[Found]
    vectors: Floats

    @property
    def present(self) -> Array:
        return np.array([each.how != "missing" for each in self.found], bool)


_Row = tuple[Found, Floats | None]
_Score = TypeVar("_Score")


class Finder:
    def __init__(self, source: TableOrSource, level: str | None, compose: bool) -> None:
        self.table = table = as_table(source)
        self.compose, self._lexicon = compose, lexicon_of(table)
        self.level = level and parts_named([level], stored_of(table).manifest.parts, "the table")[0].removesuffix("s")
        self.default_level = self.level or table.levels[0]  # for a word that comes with no sense
        self._known: dict[Item, _Row] = {}

    def find(
        self, items: Sequence[Item], cells: Sequence[Cells] = (), *, together: bool = False, typed_freely: bool = False
    ) -> FoundItems:
        """Where a word must stand for one of its senses, that is its first; or, if the items belong `together`, the
        one that best suits the rest. `typed_freely` is as for `keys_meant`."""
        words = [item.word for item in items]
        keys = keys_meant(self._lexicon, words, typed_freely=typed_freely) if "word" in self.table.levels else {}
        meant = [Item(keys.get(word, word), sense) for word, sense in items]
        rows = [self._known.get(item) or self._known.setdefault(item, self._row(item)) for item in meant]
        if together and len(items) > 1 and any(found.how == "first sense" for found, _ in rows):
            rows = list(self._in_context(meant, rows))
        vectors = np.full((len(items), self.table.vector_size), np.nan, np.float32)
        senses_named, listed = Counter(item.word for item in set(items)), []
        for place, ((word, sense), (found, vector)) in enumerate(zip(items, rows, strict=True)):
            label = f"{word} ({sense})" if word and sense and senses_named[word] > 1 else word or sense or ""
            how = "case" if word in keys and found.how == "exact" else found.how
            listed.append(replace(found, label=label, how=how, columns=cells[place] if cells else {}))
            if vector is not None:
                vectors[place] = vector
        return FoundItems(listed, vectors)

    def find_lists(
        self,
        source: Lists,
        score: Callable[[ResponseList, FoundItems], _Score],
        if_missing: str,
        *,
        together: bool = False,
    ) -> tuple[list[_Score], list[Found], list[str]]:
        """Returns the `score` of each list of responses, how each distinct response was found, and the notes."""
        responses, notes = lists_of(source)
        scores, found = [], dict[Found, None]()
        for each in responses:
            rows = self.find(list(map(as_item, each.words)), together=together, typed_freely=True)
            scores.append(score(each, rows))
            found.update(dict.fromkeys(rows.found))
        self.require(list(found), 1, "scoring")
        return scores, list(found), [*notes, *self.notes(found, if_missing)]

    def require(self, found: Sequence[Found], fewest: int, purpose: str) -> None:
        if (count := sum(each.how != "missing" for each in found)) < fewest:
            why = next((f"; {self.why_missing(each)}" for each in found if each.how == "missing"), "")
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
        return self._lexicon.unknown(found.label).suggestions

    def why_missing(self, found: Found) -> str:
        return found.note or str(UnknownKeyError(found.label, self._suggestions(found)))

    def _row(self, item: Item) -> _Row:
        try:
            if item.sense is None:
                return self._word(item.word) if self.default_level == "word" else self._first_sense(item.word)
            if self.level == "word":
                return self._word(item.word or self._lemma(item.sense))
            return self._named(item.word, item.sense)
        except UnknownKeyError as error:
            return Found("", None, "missing", note=None if error.key == item.word else str(error)), None

    def _word(self, word: str) -> _Row:
        if not self.compose and self._lexicon.find(word) is None:
            raise UnknownKeyError(word)
        match = self.table.lookup(word, correct=False)
        return Found("", match.key, match.how, len(self._senses(word))), match.vector

    def _first_sense(self, word: str) -> _Row:
        if not (positions := self._senses(word)):
            return Found("", word, self.default_level), vectors_at(self.table, self.default_level)[word]
        sense = self.table.sense(stored_of(self.table).part("senses").keys[positions[0]])
        key, vector = self._at_level(sense.key, self.default_level)
        if len(positions) == 1:
            return Found("", key, self.default_level, 1), vector
        return Found("", key, "first sense", len(positions), sense.gloss), vector

    def ranked_senses(self, items: Sequence[Item], vectors: Iterable[Floats | None]) -> list[list[int]]:
        """Returns the positions of the senses of each item that names none, with the one that best suits the rest of
        the list first. `vectors` stand for the items that are no words."""
        context = np.zeros((len(items), self.table.vector_size), np.float32)
        for place, (item, vector) in enumerate(zip(items, vectors, strict=True)):
            if item.sense is None and "word" in self.table.levels:
                with suppress(UnknownKeyError):
                    vector = self._word(item.word)[1]
            if vector is not None:
                context[place] = np.nan_to_num(vector)
        choices = [self._senses(item.word) if item.sense is None else [] for item in items]
        return _fitting_senses(stored_of(self.table).part("senses"), choices, context)

    def _in_context(self, items: Sequence[Item], rows: list[_Row]) -> Iterator[_Row]:
        for ranked, (found, vector) in zip(self.ranked_senses(items, (row[1] for row in rows)), rows, strict=True):
            if found.how == "first sense":
                [best] = describe_senses(stored_of(self.table).part("senses"), ranked[:1])
                with suppress(UnknownKeyError):
                    key, vector = self._at_level(best.key, self.default_level)
                    found = replace(found, key=key, how="likely sense", note=best.gloss)
            yield found, vector

    def _named(self, word: str, reference: str) -> _Row:
        """A sense that is not found leaves its stimulus missing: the word's vector would be of something else."""
        table = self.table
        if self.level == "concept" and reference in table.concepts:
            return Found("", reference, "concept"), table.concepts[reference]
        if not {"sense", "synset"} & set(table.levels):
            raise InputError(
                f"the table has no senses, so it cannot give {reference}; leave it out, or choose the level 'word'"
            )
        written = word or self._lemma(reference)
        if is_sense_key(reference):
            sense = table.sense(reference)
            how, key, vector, lemmas = "sense", sense.key, sense.vector, [sense.key.rpartition("%")[0]]
        elif "synset" in table.levels:
            synset = table.synset(reference)
            how, key, vector, lemmas = "synset", synset.name, synset.vector, list(synset.lemmas)
        elif own := [sense for sense in table.senses_of(written) if sense.synset == as_lemma(reference)]:
            how, key, vector, lemmas = "sense", own[0].key, own[0].vector, []
        else:
            raise UnknownKeyError(reference)
        # A slipped row, or an offset from another WordNet, can name a sense that exists but is some other word's.
        roots = {root for lemma in lemmas for root in self._lexicon.roots(lemma)}
        is_another_words = roots and roots.isdisjoint(self._lexicon.roots(written))
        warning = f"it is a sense of {', '.join(lemmas)}" if is_another_words else None
        if self.level and self.level != how:
            key, vector = self._at_level(key, self.level, word)
        return Found("", key, self.level or how, note=warning), vector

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
        return self._lexicon.senses(word) if "sense" in self.table.levels else []


def _fitting_senses(senses: StoredPart, choices: Sequence[list[int]], vectors: Floats) -> list[list[int]]:
    """Each entry's `choices` of sense, best first. `vectors` are the entries' own, or zero.

    A sense gains by being common, near the other entries, and of their part of speech and class: among animals,
    `turtle` is not the verb, though hunting turtles is near them too. Each choice changes the others', so it repeats.
    """
    options = {place: _options(senses, positions) for place, positions in enumerate(choices) if positions}
    directions, shares = unit(vectors), np.zeros((len(choices), _KINDS))
    total, counts, ranked = directions.sum(axis=0), np.zeros(_KINDS), list(choices)
    for _ in range(_ROUNDS):
        for place, (rows, prior, kinds) in options.items():
            total, counts = total - directions[place], counts - shares[place]
            evidence = _CONTEXT_WEIGHT * rows @ unit(total) + prior + kinds @ np.log(counts + _SMOOTHING)
            chances = np.exp(evidence - np.logaddexp.reduce(evidence))
            directions[place], shares[place] = unit(chances @ rows), chances @ kinds
            total, counts = total + directions[place], counts + shares[place]
            ranked[place] = [choices[place][i] for i in np.argsort(-evidence, kind="stable")]
    return ranked


def _options(senses: StoredPart, positions: list[int]) -> tuple[Floats, Array, Array]:
    kinds = np.zeros((len(positions), _KINDS), np.int8)
    for row, position in zip(kinds, positions, strict=True):
        if match := _KIND.search(senses.keys[position]):
            row[[int(match[1]), *([10 + int(match[2])] if match[2] else [])]] = 1
    return unit(senses.take(positions)), np.log(prior_weights(senses, positions)), kinds
