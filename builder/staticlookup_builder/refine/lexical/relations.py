"""WordNet's relations as pairs of a table's rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, product

import numpy as np
from scipy.sparse import csr_array

from staticlookup._arrays import Array
from staticlookup._lookup import RowFinder
from staticlookup_builder.lexicon.inflect import FUNCTION_WORDS
from staticlookup_builder.lexicon.wordnet import Sense, WordNet
from staticlookup_builder.refine.lexical.left_out import LeftOut
from staticlookup_builder.refine.training.smoothing import link_matrix

_SIMILAR_TO = "&"
_BEING = re.compile("%1:(05|18):")  # the sense keys of noun.animal and noun.person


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
