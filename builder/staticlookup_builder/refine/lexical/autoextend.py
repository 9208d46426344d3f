"""AutoExtend (Rothe and Schütze 2015): senses and synsets for any table of words, from WordNet's structure alone.

A word is the sum of its senses, and so is a synset. Each dimension of a word is shared out among its senses, which
add up to the synsets; the synsets are shared out in turn, and should give back the senses and the words.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from staticlookup import InputError
from staticlookup._lookup.lexicon import Lexicon
from staticlookup._maths.linalg import Array, Floats, blocks, map_rows, row_norms, unit
from staticlookup._store.data import Part, TableData
from staticlookup_builder.lexicon.vocabulary import morphology_of
from staticlookup_builder.lexicon.wordnet import Sense, WordNet
from staticlookup_builder.refine.lexical.constraints import LeavingOut, LeftOut, pointers
from staticlookup_builder.refine.step import Outcome
from staticlookup_builder.train.optimise import Adagrad, pair_array

# WordNet's pointers: hypernym, instance of, similar to, verb group.
_RELATIONS = ("@", "@i", "&", "$")
_COLUMNS_AT_ONCE = 16  # the dimensions do not depend on each other, and a few stay in the cache


class Graph(NamedTuple):
    """Each sense's word and synset, both numbered from 0 without gaps, and the pairs of related synsets."""

    word: Array
    synset: Array
    related: Array


class Autoencoder:
    """`down` holds each sense's share of its word, and `up` of its synset, with a column to a dimension."""

    def __init__(self, graph: Graph, weights: tuple[float, float, float]) -> None:
        """`weights` say how much the squared errors of the words, the senses and the relations count."""
        self.graph = graph
        self.to_words, self.to_synsets = _adder(graph.word), _adder(graph.synset)
        synsets = self.to_synsets.shape[0]
        differences = _adder(graph.related[:, 0], synsets) - _adder(graph.related[:, 1], synsets)
        self._laplacian = differences @ differences.T
        # Each kind of error counts by its mean, as in the paper.
        counts = self.to_words.shape[0], len(graph.word), max(len(graph.related), 1)
        self._weights = [weight * len(graph.word) / count for weight, count in zip(weights, counts, strict=True)]
        self.even_down = (1 / np.bincount(graph.word)[graph.word, None]).astype(np.float32)
        self.even_up = (1 / np.bincount(graph.synset)[graph.synset, None]).astype(np.float32)

    def gradients(self, words: Floats, down: Floats, up: Floats) -> tuple[Floats, Floats]:
        """Differentiates half the weighted errors by `down` and `up`, in directions that keep the shares' sums at 1."""
        word, synset, _ = self.graph
        word_weight, sense_weight, relation_weight = self._weights
        of_word = words[word]
        encoded = down * of_word
        synsets = self.to_synsets @ encoded
        of_synset = synsets[synset]
        decoded = up * of_synset
        mismatch = sense_weight * (decoded - encoded)
        by_decoded = word_weight * (self.to_words @ decoded - words)[word] + mismatch
        by_synsets = self.to_synsets @ (up * by_decoded) + relation_weight * (self._laplacian @ synsets)
        by_down, by_up = (by_synsets[synset] - mismatch) * of_word, by_decoded * of_synset
        by_down -= self.even_down * (self.to_words @ by_down)[word]
        by_up -= self.even_up * (self.to_synsets @ by_up)[synset]
        return by_down, by_up

    def fit(self, words: Floats, rounds: int, rate: float) -> tuple[Floats, Floats]:
        """The senses and the synsets. A sense is the mean of its two estimates, from its word and from its synset."""
        word, synset, _ = self.graph
        senses = np.empty((len(word), words.shape[1]), np.float32)
        synsets = np.empty((self.to_synsets.shape[0], words.shape[1]), np.float32)
        for columns in blocks(words.shape[1], _COLUMNS_AT_ONCE):
            some = np.ascontiguousarray(words[:, columns])
            down, up = (even.repeat(some.shape[1], axis=1) for even in (self.even_down, self.even_up))
            # All the shares of a word, or of a synset, have one accumulator, so that they keep their sum.
            of_words, of_synsets = (Adagrad(whole.shape, rate, 1e-12) for whole in (some, synsets[:, columns]))
            for _ in range(rounds):
                by_down, by_up = self.gradients(some, down, up)
                down -= by_down * of_words.rates(self.to_words @ (self.even_down * by_down**2))[word]
                up -= by_up * of_synsets.rates(self.to_synsets @ (self.even_up * by_up**2))[synset]
            encoded = down * some[word]
            synsets[:, columns] = summed = self.to_synsets @ encoded
            senses[:, columns] = (encoded + up * summed[synset]) / 2
        return senses, synsets


def _adder(groups: Array, count: int | None = None) -> csr_array:
    """Adds up the rows of each group."""
    shape = groups.max() + 1 if count is None else count, len(groups)
    return csr_array((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))), shape)


class AutoExtend(LeavingOut):
    name: ClassVar = "autoextend"
    main: ClassVar = "method"
    adds: ClassVar = ("senses", "synsets")
    names_synsets: ClassVar = True
    method: Literal["fit", "mean"] = "fit"
    word_weight: float = Field(0.2, ge=0, le=1)
    sense_weight: float = Field(0.5, ge=0, le=1)
    relation_weight: float = Field(0.3, ge=0, le=1)
    rounds: int = Field(20, ge=0, le=10_000)
    rate: float = Field(0.01, gt=0, le=10)  # a closer fit scores lower on the dev sets

    def apply(self, data: TableData) -> Outcome:
        wordnet, words, left_out = self.wordnet(), data.parts["words"], LeftOut(self.benchmark_pairs, data)
        find = cache(Lexicon(words.keys).find)
        found = [(sense, find(sense.lemma)) for senses in wordnet.senses_by_lemma.values() for sense in senses]
        senses = [sense for sense, row in found if row is not None]
        if not senses:
            raise InputError(f"none of the table's {len(words.keys):,} words is in WordNet")
        rows, word = np.unique([row for _, row in found if row is not None], return_inverse=True)
        names = list(dict.fromkeys(sense.synset for sense in senses))
        graph, of_synsets = _graph(senses, word, names, wordnet, left_out)

        known = map_rows(unit, words.matrix[rows])
        autoencoder = Autoencoder(graph, (self.word_weight, self.sense_weight, self.relation_weight))
        if self.method == "fit":
            sense_rows, synset_rows = autoencoder.fit(known, self.rounds, self.rate)
        else:
            synset_rows = autoencoder.to_synsets @ known[word]
            sense_rows = synset_rows[graph.synset]
        length = row_norms(words.matrix[rows]).mean()
        scaled = partial(map_rows, lambda some: length * unit(some))
        parts = _parts(senses, names, scaled(sense_rows), scaled(of_synsets @ synset_rows), wordnet)

        if "forms" in data.parts:
            del parts["forms"]
        extended = replace(data, parts=data.parts | parts, about=data.about | {"wordnet": wordnet.described()})
        findings = {"words_in_wordnet": len(rows), "senses": len(senses), "synsets": len(names)}
        findings |= {"left_out": left_out.removed} if left_out else {}
        notes = [f"they take the place of the {name} that the table had" for name in self.adds if name in data.parts]
        return Outcome(extended, True, {"wordnet-relations"}, findings, notes)


def _graph(
    senses: Sequence[Sense], word: Array, names: Sequence[str], wordnet: WordNet, left_out: LeftOut
) -> tuple[Graph, csr_array]:
    """A sense that shares its synset with its partner in a left-out pair is fitted as a synset of its own. The matrix
    adds up the graph's synsets to those of `names`."""
    nodes = [sense.key if left_out.holds_apart(sense, wordnet) else sense.synset for sense in senses]
    synset_of = dict(zip(nodes, (sense.synset for sense in senses), strict=True))
    numbers, rows = ({key: number for number, key in enumerate(keys)} for keys in (synset_of, names))
    edges = {(min(edge), max(edge)) for edge in pointers(wordnet, _RELATIONS, numbers)}
    related = pair_array((numbers[name], numbers[other]) for name, other in left_out.allowed(sorted(edges), wordnet))
    graph = Graph(word, np.array([numbers[key] for key in nodes]), related)
    return graph, _adder(np.array([rows[name] for name in synset_of.values()]))


def _parts(
    senses: Sequence[Sense], names: Sequence[str], sense_rows: Floats, synset_rows: Floats, wordnet: WordNet
) -> dict[str, Part]:
    synsets, lemmas = [wordnet.synsets[name] for name in names], {sense.lemma.lower() for sense in senses}
    offsets = {"offset": np.array([synset.offset for synset in synsets])} if wordnet.has_princeton_offsets else {}
    texts: dict[str, Sequence[str]] = {
        "gloss": [synset.definition for synset in synsets],
        "lemmas": ["\t".join(wordnet.lemmas_of(name)) for name in names],
    }
    analyses = (
        (form, "\t".join(f"{pos}:{lemma}" for pos, lemma in found if lemma in lemmas))
        for form, found in morphology_of(wordnet).lemmas_of_form.items()
    )
    forms = {form: entry for form, entry in analyses if entry}
    prior = {"prior": np.array([sense.tag_count for sense in senses])}
    return {
        "senses": Part([sense.key for sense in senses], sense_rows, prior, {"synset": [s.synset for s in senses]}),
        "synsets": Part(names, synset_rows, offsets, texts),
        "forms": Part(list(forms), None, texts={"lemmas": list(forms.values())}),
    }
