"""What every lexical step has: relations from WordNet or files as pairs of rows, less any that are to be left out."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import combinations, product
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, PlainValidator, model_validator
from scipy.sparse import csr_array

from staticlookup import InputError
from staticlookup._files.pairs import read_word_pairs
from staticlookup._lookup.lexicon import Lexicon
from staticlookup._maths.linalg import Array, Floats
from staticlookup._store.data import TableData
from staticlookup._text.pipeline import ENGLISH
from staticlookup.evaluate._tasks.catalogue import choose, load_task
from staticlookup_builder.lexicon.added_senses import with_added_senses
from staticlookup_builder.lexicon.inflect import FUNCTION_WORDS
from staticlookup_builder.lexicon.wordnet import Sense, WordNet, find_wordnet, load_wordnet
from staticlookup_builder.refine.propagation import Post, lemmas_by_form, propagate_change
from staticlookup_builder.refine.step import (
    Outcome,
    Outline,
    Seed,
    Step,
    file_or,
    find_pairs,
    unknown_note,
    word_or_file,
)
from staticlookup_builder.train.optimise import pair_array

_IN_CONTEXT = ("scws", "cosimlex")

_SIMILAR_TO = "&"
_BEING = re.compile("%1:(05|18):")  # the sense keys of noun.animal and noun.person

Source = Annotated[str | Path, file_or("wordnet", "none")]
_ANTONYM_SOURCES = ("wordnet", "wordnet-indirect", "wordnet-opposites", "none")
AntonymSource = Annotated[str | Path, file_or(*_ANTONYM_SOURCES)]


def benchmark_names(value: str) -> tuple[str | Path, ...]:
    """The pair sets and files in `simlex+men+mine.csv`; `all` stands for every set of the group `pairs`."""
    known = [task.name for task in choose(["pairs"])]
    others = [*(task.name for task in choose(["entailment"])), *_IN_CONTEXT, "multisimlex-en"]
    names = [value] if os.path.isfile(value) else value.split("+")  # noqa: PTH113
    chosen = [word_or_file(name.strip(), [*known, *others, "all"]) for name in names]
    expanded = (known if name == "all" else [name] for name in chosen)
    return tuple(dict.fromkeys(name for group in expanded for name in group))


Benchmarks = Annotated[tuple[str | Path, ...], PlainValidator(benchmark_names)]


def read_benchmarks(names: Sequence[str | Path]) -> Iterator[tuple[str, str]]:
    for name in names:
        if isinstance(name, Path):
            yield from read_word_pairs(name)
        else:
            yield from (load_task(name).pairs if name in _IN_CONTEXT else load_task(name)).word_pairs


class LeftOut:
    """Matches in either order, and in any spelling by which `eval` could find a word's row.

    A pair of inflections stands for its lemmas too, as they move together.
    """

    def __init__(self, pairs: Iterable[tuple[str, str]], data: TableData) -> None:
        self.removed = 0
        self._root = cache(ENGLISH.root)
        lemmas = lemmas_by_form(data)

        def roots(word: str) -> set[str]:
            forms = {word, *lemmas(word.lower()), *lemmas(ENGLISH.bare(word).lower())}
            return {self._root(spelling) for form in forms for spelling in (form, *ENGLISH.other_spellings(form))}

        self._partners: dict[str, set[str]] = defaultdict(set)
        for pair in pairs:
            for first, second in product(*map(roots, pair)):
                self._partners[first].add(second)
                self._partners[second].add(first)

    def __bool__(self) -> bool:
        return bool(self._partners)

    def removes(self, first: Iterable[str], second: Sequence[str]) -> bool:
        """Whether a link between these two groups of words would join a pair. Each that would is counted."""
        partners = [self._partners[root] for root in map(self._root, first) if root in self._partners]
        joins = any(self._root(word) in others for others in partners for word in second)
        self.removed += joins
        return joins

    def holds_apart(self, sense: Sense, wordnet: WordNet) -> bool:
        """Whether a sense shares its synset with its word's partner in a pair."""
        others = [lemma for lemma in wordnet.lemmas_of(sense.synset) if lemma != sense.lemma] if self else []
        return bool(others) and self.removes([sense.lemma], others)

    def allowed(self, edges: Iterable[tuple[str, str]], wordnet: WordNet) -> list[tuple[str, str]]:
        """Keeps the edges between synsets that join no pair."""
        return [edge for edge in edges if not (self and self.removes(*map(wordnet.lemmas_of, edge)))]


def link_matrix(
    pairs: Array, shape: tuple[int, int], weights: Array | None = None, kept: Array | slice = slice(None)
) -> csr_array:
    """Row i averages the rows that i is paired with. Pairs that are not `kept` count as rows of zeros."""
    weights = np.ones(len(pairs)) if weights is None else weights
    shares = weights / np.bincount(pairs[:, 0], weights, shape[0])[pairs[:, 0]]
    return csr_array((shares[kept].astype(np.float32), (pairs[kept, 0], pairs[kept, 1])), shape)


def pointers(wordnet: WordNet, symbols: Collection[str], among: Collection[str]) -> Iterator[tuple[str, str]]:
    """Gives the two ends of each pointer with one of the `symbols` that joins two synsets `among` these names."""
    for name in filter(wordnet.synsets.__contains__, among):
        for symbol, other in wordnet.synsets[name].relations:
            if symbol in symbols and other in among:
                yield name, other


class Relations:
    """Each word takes part through its `senses` commonest senses in each part of speech.

    A word whose synset also holds its partner in a left-out pair is no member of that synset, since the synset, its
    other lemmas and its relatives would all draw the two together.
    """

    def __init__(self, wordnet: WordNet, find: Callable[[str], int | None], senses: int, left_out: LeftOut) -> None:
        self.wordnet = wordnet
        self._left_out = left_out
        self.row_of: dict[str, int] = {}  # by sense key
        # WordNet knows 'are' only as a unit of area, which is not what the row of that word means.
        inflected = {form for forms in wordnet.irregular_forms.values() for form in forms}
        for lemma, all_senses in wordnet.senses_by_lemma.items():
            if lemma in FUNCTION_WORDS or (lemma in inflected and not any(sense.tag_count for sense in all_senses)):
                continue
            taken: Counter[tuple[int, str]] = Counter()
            for sense in all_senses:
                if (row := find(sense.lemma)) is not None and taken[row, sense.pos] < senses:
                    taken[row, sense.pos] += 1
                    self.row_of[sense.key] = row

    @cached_property
    def _held_apart(self) -> set[str]:
        return {sense.key for sense, _ in self.senses() if self._left_out.holds_apart(sense, self.wordnet)}

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        """Maps each synset to the rows of its members."""
        rows = defaultdict(list)
        for sense, row in self.senses():
            if sense.key not in self._held_apart:
                rows[sense.synset].append(row)
        return rows

    def senses(self) -> Iterator[tuple[Sense, int]]:
        return ((self.wordnet.senses[key], row) for key, row in self.row_of.items())

    def rows(self, synset: str) -> list[int]:
        return self._rows.get(synset, [])

    def synset_shares(self, names: Sequence[str], words: int, *, every_sense: bool = False) -> csr_array:
        """Links each word to its synsets among `names`, by the root of how often each sense was tagged.

        The share of a sense that is held apart is lost. Given to the word's other senses, it would push the pair apart.
        """
        columns = {name: column for column, name in enumerate(names)}
        senses = [(sense, row) for sense, row in self.senses() if sense.synset in columns]
        pairs = pair_array((row, columns[sense.synset]) for sense, row in senses)
        kept = np.array([every_sense or sense.key not in self._held_apart for sense, _ in senses], bool)
        return link_matrix(pairs, (words, len(names)), np.sqrt([sense.tag_count + 1 for sense, _ in senses]), kept)

    def synonyms(self) -> Array:
        return pair_array(pair for rows in self._rows.values() for pair in combinations(rows, 2))

    def antonyms(self, *, indirect: bool, beings: bool = True) -> Array:
        """`indirect` adds the synonyms of each side, and each adjective against those similar to its antonym.

        Without `beings`, people and animals are passed over: a queen is a king's counterpart, not his opposite.
        """
        senses, synsets = self.wordnet.senses, self.wordnet.synsets
        pairs = []
        for sense in senses.values():
            for other in sense.antonyms if beings or not _BEING.search(sense.key) else ():
                if indirect:
                    opposite = senses[other].synset
                    similar = [name for symbol, name in synsets[opposite].relations if symbol == _SIMILAR_TO]
                    rows = [row for name in (opposite, *similar) for row in self.rows(name)]
                    pairs += list(product(self.rows(sense.synset), rows))
                elif sense.key in self.row_of and other in self.row_of:
                    pairs.append((self.row_of[sense.key], self.row_of[other]))
        return pair_array(pairs)

    def hypernyms(self, depth: int) -> Array:
        """Gives the (hyponym, hypernym) rows that are up to `depth` links apart, some of them more than once."""
        parents = {name: synset.hypernyms for name, synset in self.wordnet.synsets.items()}
        pairs: list[tuple[int, int]] = []
        for name, rows in self._rows.items():
            level = {name}
            for _ in range(depth):
                level = {parent for child in level for parent in parents[child]}
                pairs += [pair for ancestor in level for pair in product(rows, self.rows(ancestor))]
        return pair_array(pairs)


class WithWordNet(Step):
    """A step that reads the WordNet of the build that it is part of."""

    names_synsets: ClassVar[bool] = False  # so the table's synset names must be those of this WordNet
    _wordnet_folder: Path | None = None

    def model_post_init(self, context: Any) -> None:
        self._wordnet_folder = (context or {}).get("wordnet")

    @property
    def uses_wordnet(self) -> bool:
        return True

    def read_inputs(self) -> None:
        super().read_inputs()
        if self.uses_wordnet:
            find_wordnet(self._wordnet_folder)

    def wordnet(self) -> WordNet:
        return load_wordnet(self._wordnet_folder)

    def check(self, table: Outline) -> int:
        width, must_match = super().check(table), self.names_synsets and self.uses_wordnet
        if must_match and table.wordnet and table.wordnet != (version := self.wordnet().version):
            raise InputError(
                f"the table was built on WordNet {table.wordnet}, but the one found is {version}, whose synset names "
                f"differ; set WNSEARCHDIR to a copy of {table.wordnet}"
            )
        return width


class LeavingOut(WithWordNet):
    """A step whose relations may include a benchmark's pairs."""

    without: Benchmarks = ()

    @cached_property
    def benchmark_pairs(self) -> list[tuple[str, str]]:
        return list(read_benchmarks(self.without))


class Lexical(LeavingOut):
    """A relation comes from WordNet by default; once any comes from a file, the others default to none."""

    needs: ClassVar = {"words": 3}
    relations: ClassVar[tuple[str, ...]]

    senses: int = Field(3, ge=1)
    post: Post = "none"
    seed: Seed = 0

    @model_validator(mode="before")
    @classmethod
    def _files_displace_wordnet(cls, settings: dict[str, str]) -> dict[str, str]:
        given = [settings[name].lower() for name in cls.relations if name in settings]
        if any(source not in _ANTONYM_SOURCES for source in given):
            return dict.fromkeys(cls.relations, "none") | settings
        return settings

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not self.sources:
            raise ValueError(f"{' and '.join(self.relations)} set to none leaves it nothing to do")
        return self

    @property
    def sources(self) -> dict[str, str | Path]:
        return {name: getattr(self, name) for name in self.relations if getattr(self, name) != "none"}

    @property
    def uses_wordnet(self) -> bool:
        return any(isinstance(source, str) for source in self.sources.values())

    @property
    def supervision(self) -> set[str]:
        return {"pair-files" if isinstance(source, Path) else "wordnet-relations" for source in self.sources.values()}

    @cached_property
    def files(self) -> dict[str, list[tuple[str, str]]]:
        return {name: read_word_pairs(source) for name, source in self.sources.items() if isinstance(source, Path)}

    @cached_property
    def unseen_words(self) -> set[str]:
        """No constraint may name a word with one of these roots."""
        return set()


class Constraints:
    """A step's relations as pairs of rows, with an account of what was passed over."""

    def __init__(self, step: Lexical, data: TableData) -> None:
        self.data = data
        self.findings: dict[str, Any] = {}
        self.notes: list[str] = []
        self.left_out = LeftOut(step.benchmark_pairs, data)
        self._step = step
        self._find = Lexicon(data.parts["words"].keys).find

    @cached_property
    def relations(self) -> Relations:
        wordnet = with_added_senses(self._step.wordnet(), self.data)
        self.findings["wordnet"] = wordnet.version
        if (built_on := self.data.wordnet_version) not in (None, wordnet.version):
            self.notes.append(f"the table was built on WordNet {built_on}, but these pairs are from {wordnet.version}")
        return Relations(wordnet, self._find, self._step.senses, self.left_out)

    @cached_property
    def _is_unseen(self) -> Array:
        """A lemma is unseen with its inflections, as they move together."""
        keys, lemmas, roots = self.data.parts["words"].keys, lemmas_by_form(self.data), self._step.unseen_words
        roots = roots | {ENGLISH.root(lemma) for root in roots for lemma in lemmas(root)}
        unseen = np.array([ENGLISH.root(key) in roots for key in keys], bool)
        self.count("unseen_words", int(unseen.sum()))
        return unseen

    def account(self) -> dict[str, Any]:
        return self.findings | ({"left_out": self.left_out.removed} if self.left_out else {})

    def outcome(self, data: TableData, findings: dict[str, Any]) -> Outcome:
        return Outcome(data, False, self._step.supervision, self.account() | findings, self.notes)

    def moved(self, words: Floats, changed: Array) -> Outcome:
        """Gives the outcome of a step that moved the `changed` rows of `words`."""
        if not len(changed):
            raise InputError("no constraint is left that joins two of the table's words")
        data = propagate_change(self.data, words, changed, self._step.post, self._step.seed)
        return self.outcome(data, {"words_with_constraints": len(changed)})

    def count(self, name: str, number: int) -> None:
        self.findings[name] = self.findings.get(name, 0) + number

    def pairs(self, relation: str, *, depth: int = 1, unless: Array | None = None) -> Array:
        """Gives distinct pairs, less those left out or in `unless`. Only hypernyms keep their order."""
        rows = self._all_pairs(relation, depth)
        rows = rows[rows[:, 0] != rows[:, 1]]
        rows = np.unique(rows if relation == "hypernyms" else np.sort(rows, axis=1), axis=0)
        if self.left_out:
            keys = self.data.parts["words"].keys
            held = np.array([self.left_out.removes([keys[a]], [keys[b]]) for a, b in rows.tolist()], bool)
            rows = rows[~held]
        if self._step.unseen_words:
            rows = rows[~self._is_unseen[rows].any(axis=1)]
        if unless is not None:
            code = np.array([len(self.data.parts["words"].keys), 1])
            rows = rows[~np.isin(np.sort(rows, axis=1) @ code, unless @ code)]
        if relation in self._step.sources:
            self.count(relation, len(rows))
        return rows

    def _all_pairs(self, relation: str, depth: int) -> Array:
        source = self._step.sources.get(relation)
        if source is None:
            return np.empty((0, 2), np.int64)
        if isinstance(source, Path):
            rows, known, unknown = find_pairs(self._step.files[relation], self._find, self._find)
            self.notes += unknown_note(source.name, unknown, int((~known).sum()), len(known))
            self.count("unknown_keys", len(unknown))
            return rows
        if relation == "antonyms":
            return self.relations.antonyms(indirect=source == "wordnet-indirect", beings=source != "wordnet-opposites")
        return self.relations.synonyms() if relation == "synonyms" else self.relations.hypernyms(depth)
