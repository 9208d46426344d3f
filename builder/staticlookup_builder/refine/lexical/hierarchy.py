"""Links between WordNet's synsets: hypernyms, for every level that a table has, and other kin."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from staticlookup._arrays import Floats, unit
from staticlookup._format import TableData
from staticlookup_builder.lexicon.wordnet import WordNet
from staticlookup_builder.refine.lexical.left_out import LeftOut
from staticlookup_builder.refine.lexical.relations import Relations
from staticlookup_builder.refine.training.smoothing import link_matrix, smooth

# WordNet's pointers: derivation, pertainym, similar to, verb group, entailment, cause, also see, attribute.
RELATED = frozenset("+\\&$*>^=")
NARROWER = frozenset("~")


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
