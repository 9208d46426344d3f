"""WordNet's relations as pairs of a table's rows, less any of a benchmark's pairs that are to be left out."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import combinations, product
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from staticlookup._files.pairs import read_word_pairs
from staticlookup._maths.linalg import Array
from staticlookup._store.data import TableData
from staticlookup._text.pipeline import ENGLISH
from staticlookup.evaluate._tasks.catalogue import choose, load_task
from staticlookup_builder.lexicon.inflect import FUNCTION_WORDS
from staticlookup_builder.lexicon.wordnet import Sense, WordNet
from staticlookup_builder.refine.propagation import lemmas_by_form, link_matrix
from staticlookup_builder.refine.step import word_or_file
from staticlookup_builder.train.pairs import pair_array

_IN_CONTEXT = ("scws", "cosimlex")

_SIMILAR_TO = "&"
_BEING = re.compile("%1:(05|18):")  # the sense keys of noun.animal and noun.person


def benchmark_names(value: str) -> tuple[str | Path, ...]:
    """The pair sets and files in `simlex+men+mine.csv`; `all` stands for every set of the group `pairs`."""
    known = [task.name for task in choose(["pairs"])]
    others = [*(task.name for task in choose(["entailment"])), *_IN_CONTEXT, "multisimlex-en"]
    names = [value] if os.path.isfile(value) else value.split("+")  # noqa: PTH113
    chosen = [word_or_file(name.strip(), [*known, *others, "all"]) for name in names]
    expanded = (known if name == "all" else [name] for name in chosen)
    return tuple(dict.fromkeys(name for group in expanded for name in group))


def read_benchmarks(names: Sequence[str | Path]) -> list[tuple[str, str]]:
    pairs: list[tuple[str, str]] = []
    for name in names:
        if isinstance(name, Path):
            pairs += read_word_pairs(name)
        else:
            pairs += (load_task(name).pairs if name in _IN_CONTEXT else load_task(name)).word_pairs
    return pairs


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

    def allowed(self, edges: list[tuple[str, str]], wordnet: WordNet) -> list[tuple[str, str]]:
        """Keeps the edges between synsets that join no pair."""
        return [edge for edge in edges if not (self and self.removes(*map(wordnet.lemmas_of, edge)))]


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
        """Gives the (hyponym, hypernym) rows that are up to `depth` links apart."""
        parents = {name: synset.hypernyms for name, synset in self.wordnet.synsets.items()}
        return pair_array(
            pair
            for name, rows in self._rows.items()
            for ancestor in _ancestors(name, parents.__getitem__, depth)
            for pair in product(rows, self.rows(ancestor))
        )


def _ancestors(name: str, parents: Callable[[str], Iterable[str]], depth: int) -> set[str]:
    found: set[str] = set()
    level = {name}
    for _ in range(depth):
        level = {parent for child in level for parent in parents(child)} - found
        found |= level
    return found
