"""Hypernym smoothing over WordNet's synsets, for every level that a table has."""

import numpy as np
from scipy.sparse import csr_array

from staticlookup._arrays import Floats, unit
from staticlookup._format.data import TableData
from staticlookup_builder.refine.left_out import LeftOut
from staticlookup_builder.refine.relations import Relations
from staticlookup_builder.refine.smoothing import link_matrix, smooth


class Hierarchy:
    """`vectors` has a row for each synset that is a hypernym, itself smoothed towards its own hypernyms."""

    def __init__(self, data: TableData, relations: Relations, left_out: LeftOut, weight: float) -> None:
        self._data = data
        self._relations = relations
        wordnet = relations.wordnet
        edges = [(name, parent) for name, synset in wordnet.synsets.items() for parent in synset.hypernyms]
        kept = [edge for edge in edges if not (left_out and left_out.joins(*map(wordnet.lemmas_of, edge)))]
        self.links_used, self.links_left_out = len(kept), len(edges) - len(kept)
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
        senses = list(self._relations.senses())
        pairs = np.array([(row, self._synsets[sense.synset]) for sense, row in senses], np.int64).reshape(-1, 2)
        weights = np.sqrt([sense.tag_count + 1 for sense, _ in senses])
        return link_matrix(pairs, (len(rows.keys), self._parents.shape[0]), weights) @ self._parents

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
