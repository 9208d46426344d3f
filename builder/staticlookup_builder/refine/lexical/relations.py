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

from staticlookup._files.pairs import WordPair, read_word_pairs
from staticlookup._lookup.columns import pos_of_synset
from staticlookup._lookup.lexicon import RowFinder, lemmas_by_form
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._store.data import TableData
from staticlookup._text.english import other_spellings
from staticlookup._text.normalise import as_root, bare_word
from staticlookup._text.tokens import names_and_words
from staticlookup.evaluate._tasks.catalogue import GROUPS, load_task
from staticlookup_builder.lexicon.inflect import FUNCTION_WORDS
from staticlookup_builder.lexicon.wordnet import Sense, WordNet
from staticlookup_builder.refine.propagation import link_matrix, smooth
from staticlookup_builder.refine.step import word_or_file

_IN_CONTEXT = ("scws", "cosimlex")

_SIMILAR_TO = "&"
_BEING = re.compile("%1:(05|18):")  # the sense keys of noun.animal and noun.person

# WordNet's pointers: derivation, pertainym, similar to, verb group, entailment, cause, also see, attribute.
RELATED = frozenset("+\\&$*>^=")
NARROWER = frozenset("~")

_HALF_WEIGHT_MENTIONS = 5


def benchmark_names(value: str) -> tuple[str | Path, ...]:
    """The pair sets and files in `simlex+men+mine.csv`; `all` stands for every set of the group `pairs`."""
    known = [task.name for task in GROUPS["pairs"]]
    others = [*(task.name for task in GROUPS["entailment"]), *_IN_CONTEXT, "multisimlex-en"]
    names = [value] if os.path.isfile(value) else value.split("+")  # noqa: PTH113
    chosen = [word_or_file(name.strip(), [*known, *others, "all"]) for name in names]
    expanded = (known if name == "all" else [name] for name in chosen)
    return tuple(dict.fromkeys(name for group in expanded for name in group))


def read_benchmarks(names: Sequence[str | Path]) -> list[WordPair]:
    pairs: list[WordPair] = []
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

    def __init__(self, pairs: Iterable[WordPair], data: TableData) -> None:
        self.removed = 0
        self._root = cache(as_root)
        lemmas = lemmas_by_form(data)

        def roots(word: str) -> set[str]:
            forms = {word, *lemmas(word.lower()), *lemmas(bare_word(word).lower())}
            return {self._root(spelling) for form in forms for spelling in (form, *other_spellings(form))}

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


class Relations:
    """Each word takes part through its `senses` commonest senses in each part of speech.

    A word whose synset also holds its partner in a left-out pair is no member of that synset, since the synset, its
    other lemmas and its kin would all draw the two together.
    """

    def __init__(self, wordnet: WordNet, find: RowFinder, senses: int, left_out: LeftOut) -> None:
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
        def shares_with_partner(sense: Sense) -> bool:
            others = [lemma for lemma in self.wordnet.lemmas_of(sense.synset) if lemma != sense.lemma]
            return self._left_out.removes([sense.lemma], others)

        return {sense.key for sense, _ in self.senses() if self._left_out and shares_with_partner(sense)}

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        """By synset."""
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
        """From each word to its synsets among `names`, by the root of how often each sense was tagged.

        The share of a sense that is held apart is lost. Given to the word's other senses, it would push the pair apart.
        """
        columns = {name: column for column, name in enumerate(names)}
        senses = [(sense, row) for sense, row in self.senses() if sense.synset in columns]
        pairs = _array((row, columns[sense.synset]) for sense, row in senses)
        kept = np.array([every_sense or sense.key not in self._held_apart for sense, _ in senses], bool)
        return link_matrix(pairs, (words, len(names)), np.sqrt([sense.tag_count + 1 for sense, _ in senses]), kept)

    def synonyms(self) -> Array:
        return _array(pair for rows in self._rows.values() for pair in combinations(rows, 2))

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
        return _array(pairs)

    def hypernyms(self, depth: int) -> Array:
        """(hyponym, hypernym) rows, up to `depth` links apart."""
        parents = {name: synset.hypernyms for name, synset in self.wordnet.synsets.items()}
        return _array(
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


def _array(pairs: Iterable[tuple[int, int]]) -> Array:
    return np.fromiter(pairs, np.dtype((np.int64, 2)))


def _allowed(edges: list[tuple[str, str]], wordnet: WordNet, left_out: LeftOut) -> list[tuple[str, str]]:
    return [edge for edge in edges if not (left_out and left_out.removes(*map(wordnet.lemmas_of, edge)))]


class Kin:
    def __init__(self, names: Sequence[str], relations: Relations, left_out: LeftOut) -> None:
        self._wordnet, self._left_out = relations.wordnet, left_out
        self._rows = {name: row for row, name in enumerate(names) if name in self._wordnet.synsets}
        self._size = len(names)

    def links(self, symbols: frozenset[str]) -> csr_array:
        """From each of `names` to the mean of those that it points to."""
        wordnet, rows = self._wordnet, self._rows
        edges = [
            (name, other)
            for name in rows
            for symbol, other in wordnet.synsets[name].relations
            if symbol in symbols and other in rows
        ]
        kept = _allowed(edges, wordnet, self._left_out)
        pairs = np.array([(rows[name], rows[other]) for name, other in kept], np.int64).reshape(-1, 2)
        return link_matrix(pairs, (self._size, self._size))


class Hierarchy:
    """`vectors` has a row for each synset that is a hypernym, itself smoothed towards its own hypernyms."""

    def __init__(self, data: TableData, relations: Relations, left_out: LeftOut, weight: float) -> None:
        self._data = data
        self._relations = relations
        wordnet = relations.wordnet
        edges = [(name, parent) for name, synset in wordnet.synsets.items() for parent in synset.hypernyms]
        kept = _allowed(edges, wordnet, left_out)
        self.links_used = len(kept)
        self._nodes = {parent: i for i, parent in enumerate(dict.fromkeys(parent for _, parent in kept))}
        self._synsets = {name: i for i, name in enumerate(wordnet.synsets)}
        pairs = np.array([(self._synsets[name], self._nodes[parent]) for name, parent in kept]).reshape(-1, 2)
        # The last row, which has no links, serves the keys that are not WordNet's.
        self._parents = link_matrix(pairs, (len(self._synsets) + 1, len(self._nodes)))
        self.vectors = smooth(self._own_vectors(), self._of_synsets(list(self._nodes)), weight)

    def links(self, part: str) -> csr_array:
        """From each row of a part to its hypernyms among `vectors`."""
        rows = self._data.parts[part]
        if part != "words":
            return self._of_synsets(list(rows.texts.get("synset", rows.keys)))
        return self._relations.synset_shares(list(self._synsets), len(rows.keys)) @ self._parents[:-1]

    def _of_synsets(self, names: list[str]) -> csr_array:
        return self._parents[np.array([self._synsets.get(name, len(self._synsets)) for name in names], np.int64)]

    def _own_vectors(self) -> Floats:
        """The table's row for each synset; failing that, the mean direction of its lemmas, or zero."""
        words = self._data.parts["words"].matrix
        vectors = np.zeros((len(self._nodes), words.shape[1]), np.float32)
        for name, node in self._nodes.items():
            vectors[node] = unit(words[self._relations.rows(name)]).sum(axis=0)
        if synsets := self._data.parts.get("synsets"):
            for row, name in enumerate(synsets.keys):
                if name in self._nodes:
                    vectors[self._nodes[name]] = synsets.matrix[row]
        return vectors


def mention_links(data: TableData, wordnet: WordNet, own: csr_array, left_out: LeftOut) -> csr_array:
    """From each word to the mean of the synsets that mention it.

    `own` has each word's shares in its own synsets. A word counts only as far as it is no verb, since verbs turn up in
    definitions of anything.
    """
    keys, names = data.parts["words"].keys, data.parts["synsets"].keys
    weights = own @ np.array([pos_of_synset(name) != "v" for name in names], np.float32)
    found = _mentions(data, wordnet, weights > 0)
    held = [left_out.removes([keys[row]], wordnet.lemmas_of(names[synset])) for row, synset in found if left_out]
    rows, synsets = np.delete(np.array(found, np.int64).reshape(-1, 2), np.flatnonzero(held), axis=0).T
    shares = weights / (np.bincount(rows, minlength=len(keys)) + _HALF_WEIGHT_MENTIONS)
    return csr_array((shares[rows].astype(np.float32), (rows, synsets)), own.shape)


def _mentions(data: TableData, wordnet: WordNet, wanted: Array) -> list[tuple[int, int]]:
    find, lemmas = RowFinder(data.parts["words"].keys), lemmas_by_form(data)

    @cache
    def rows_of(term: str) -> list[int]:
        return [row for row in map(find, (term, *lemmas(term))) if row is not None and wanted[row]]

    return [
        (row, number)
        for number, name in enumerate(data.parts["synsets"].keys)
        if name in wordnet.synsets
        for row in {row for term in names_and_words(wordnet.synsets[name].definition) for row in rows_of(term)}
    ]
