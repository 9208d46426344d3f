"""Senses without WordNet: several prototypes to a word, by k-means over its contexts (Reisinger and Mooney 2010)."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from staticlookup import InputError
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._search.kmeans import KMeans
from staticlookup._store.data import Part, TableData
from staticlookup_builder.refine.step import Outcome, Seed, Step, contexts_by_word
from staticlookup_builder.runtime.ragged import unpack_lines

_ROUNDS = 30
_EXAMPLE_SEPARATOR = " | "


def cluster_contexts(vectors: Floats, most: int, fewest: int, apart: float, random: np.random.Generator) -> list[Array]:
    """The most clusters of `fewest` members or more whose centres' cosines stay below `apart`; largest first."""
    for count in range(min(most, len(vectors) // fewest), 1, -1):
        labels = KMeans.best_of_starts(vectors, count, _ROUNDS, random).assign(vectors)
        clusters = sorted((np.flatnonzero(labels == label) for label in range(count)), key=len, reverse=True)
        if len(clusters[-1]) >= fewest:
            centres = unit(np.stack([vectors[cluster].mean(axis=0) for cluster in clusters]))
            if np.triu(centres @ centres.T, 1).max() < apart:
                return clusters
    return [np.arange(len(vectors))]


class Prototypes(Step):
    name: ClassVar = "prototypes"
    main: ClassVar = "most"
    needs_kept: ClassVar = "contexts"
    adds: ClassVar = ("senses",)
    most: int = Field(3, ge=1, le=50)
    fewest_contexts: int = Field(2, ge=1)
    apart: float = Field(0.85, gt=0, le=1)
    examples: int = Field(2, ge=1, le=20)
    seed: Seed = 0

    def apply(self, data: TableData) -> Outcome:
        words, kept = data.parts["words"].keys, data.extras["contexts"]
        texts = unpack_lines(kept["text"])
        keys, rows, counts, glosses, named = [], [], [], [], set()
        for number, (word, own) in enumerate(zip(words, contexts_by_word(data), strict=True)):
            lemma = word.replace(" ", "_")
            if not len(own) or "%" in word or lemma in named:
                continue
            named.add(lemma)
            vectors, random = unit(kept["vectors"][own]), np.random.default_rng([self.seed, number])
            clusters = cluster_contexts(vectors, self.most, self.fewest_contexts, self.apart, random)
            for rank, cluster in enumerate(clusters, 1):
                centre = unit(vectors[cluster].mean(axis=0))
                typical = own[cluster[np.argsort(-vectors[cluster] @ centre, kind="stable")[: self.examples]]]
                keys.append(f"{lemma}%k:{rank}")
                rows.append(centre)
                counts.append(len(cluster))
                glosses.append(_EXAMPLE_SEPARATOR.join(texts[line] for line in kept["lines"][typical]))
        if not keys:
            raise InputError("no word of the table has a context")

        senses = Part(keys, np.stack(rows), {"count": np.array(counts), "prior": np.array(counts)}, {"gloss": glosses})
        with_several = sum(key.endswith("%k:2") for key in keys)
        findings = {"prototypes": len(keys), "words": len(named), "words_with_several": with_several}
        notes = ["they take the place of the senses that the table had"] if "senses" in data.parts else []
        return Outcome(replace(data, parts=data.parts | {"senses": senses}), True, (), findings, notes)
