"""Steps that spread the vectors more evenly over their dimensions, or keep fewer of those."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from staticlookup import InputError
from staticlookup._maths.linalg import Affine, Array, Floats, blocks, fit_spectrum, spread_sample, unit
from staticlookup._search.kmeans import KMeans
from staticlookup._store.data import LEVELS, TableData
from staticlookup._text.pipeline import ENGLISH
from staticlookup_builder.refine.propagation import lemmas_by_form
from staticlookup_builder.refine.step import Outcome, Outline, Seed, Step, contexts_by_word

_CLUSTER_SAMPLE = 30_000
_LLOYD_ROUNDS = 20


def fit_cluster_removal(vectors: Floats, clusters: int, components: int, seed: int) -> Callable[[Floats], Floats]:
    """Take from each row the mean and top components of its k-means cluster (Rajaee and Pilehvar 2021)."""
    sample = np.ascontiguousarray(vectors[spread_sample(len(vectors), max(_CLUSTER_SAMPLE, 4 * clusters * components))])
    first = sample[np.random.default_rng(seed).choice(len(sample), clusters, replace=False)]
    found = KMeans.from_centres(sample, first, _LLOYD_ROUNDS, cosine=False)
    # A cluster with hardly more members than components would be left with nothing.
    is_large = np.bincount(found.assign(sample), minlength=clusters) >= 2 * (components + 1)
    kept = KMeans(found.centres[is_large], cosine=False)
    members = kept.assign(sample)
    local = []
    for cluster in range(len(kept.centres)):
        mean = (own := sample[members == cluster]).mean(axis=0)
        axes = np.linalg.eigh((own - mean).T @ (own - mean))[1]
        local.append((mean, np.ascontiguousarray(axes[:, ::-1][:, :components])))

    def remove(rows: Floats) -> Floats:
        nearest, result = kept.assign(rows), np.empty_like(rows)
        for cluster in np.unique(nearest):
            mean, axes = local[cluster]
            centred = rows[nearest == cluster] - mean
            result[nearest == cluster] = centred - centred @ axes @ axes.T
        return result

    return remove


def _components(setting: int | None, width: int) -> int:
    """One component in a hundred is removed by default."""
    return max(1, round(width / 100)) if setting is None else setting


class _Fitted(Step):
    """A map that is fitted on the rows of one level and applied to all."""

    level: Literal["word", "sense", "concept", "synset"] = "word"

    def check(self, table: Outline) -> int:
        table.require(LEVELS[self.level], 2)
        return table.width

    def rows(self, data: TableData) -> Floats:
        return data.parts[LEVELS[self.level]].matrix


class _Spectral(_Fitted):
    """The steps that drop, keep and rescale principal components are one map with other settings."""

    def plan(self, width: int) -> tuple[int, int | None, float]:
        """How many components to drop, how many to keep after those (None for all), and the power."""
        raise NotImplementedError

    def check(self, table: Outline) -> int:
        drop, keep, _ = self.plan(table.width)
        if drop + (keep or 1) > table.width:
            wanted = f"remove {drop} components" if keep is None else f"keep {keep} dimensions"
            after = f" after removing {drop}" if keep and drop else ""
            raise InputError(f"cannot {wanted}{after}: the vectors have {table.width}")
        # Centred, n rows span n - 1 dimensions.
        table.require(LEVELS[self.level], drop + (keep or 1) + 1)
        return keep or table.width

    def apply(self, data: TableData) -> Outcome:
        rows = self.rows(data)
        drop, keep, power = self.plan(rows.shape[1])
        spectrum = fit_spectrum(rows, drop=drop, dimensions=keep, power=power)
        return Outcome(data.mapped(spectrum), affine=True, findings={"components_removed": drop} if drop else {})


class AllButTheTop(_Spectral):
    """Removes the mean and the top components (Mu and Viswanath 2018)."""

    name: ClassVar = "abtt"
    main: ClassVar = "components"
    components: int | None = Field(None, ge=0)

    def plan(self, width: int) -> tuple[int, int | None, float]:
        return _components(self.components, width), None, 1


class Spectrum(_Spectral):
    name: ClassVar = "spectrum"
    main: ClassVar = "power"
    power: float = Field(ge=0, le=8)
    dimensions: int | None = Field(None, ge=1)

    def plan(self, width: int) -> tuple[int, int | None, float]:
        return 0, self.dimensions, self.power


class Whiten(_Spectral):
    name: ClassVar = "whiten"
    main: ClassVar = "dimensions"
    dimensions: int | None = Field(None, ge=1)

    def plan(self, width: int) -> tuple[int, int | None, float]:
        return 0, self.dimensions, 0


class Pca(_Spectral):
    name: ClassVar = "pca"
    main: ClassVar = "dimensions"
    dimensions: int = Field(ge=1)

    def plan(self, width: int) -> tuple[int, int | None, float]:
        return 0, self.dimensions, 1


class Raunak(_Spectral):
    """All-but-the-top, PCA, and all-but-the-top again (Raunak, Gupta and Metze 2019).

    The three share their axes, so together they drop twice the components. The columns that the last stage would
    leave at zero are not stored, and `dimensions` counts those that remain.
    """

    name: ClassVar = "raunak"
    main: ClassVar = "dimensions"
    dimensions: int | None = Field(None, ge=1)
    components: int | None = Field(None, ge=0)

    def plan(self, width: int) -> tuple[int, int | None, float]:
        return 2 * _components(self.components, width), self.dimensions or max(1, width // 2), 1


class Standardise(_Fitted):
    """Gives every dimension mean 0 and the same variance (Timkey and van Schijndel 2021), keeping the total."""

    name: ClassVar = "standardise"

    def apply(self, data: TableData) -> Outcome:
        rows = self.rows(data)
        mean = rows.mean(axis=0, dtype=np.float64)
        variance = np.asarray(sum(np.square(rows[block] - mean).sum(axis=0) for block in blocks(len(rows)))) / len(rows)
        varies, gain = variance > 1e-12 * variance.max(), np.zeros(len(mean))
        gain[varies] = np.sqrt(variance.sum() / max(varies.sum(), 1) / variance[varies])
        return Outcome(data.mapped(Affine(np.diag(gain).astype(np.float32), (-mean * gain).astype(np.float32))), True)


class ClusterRemoval(_Fitted):
    name: ClassVar = "clusters"
    main: ClassVar = "clusters"
    clusters: int = Field(27, ge=1, le=1000)
    components: int | None = Field(None, ge=0)
    seed: Seed = 0

    def check(self, table: Outline) -> int:
        if (components := _components(self.components, table.width)) >= table.width:
            raise InputError(f"cannot remove {components} components: the vectors have {table.width}")
        table.require(LEVELS[self.level], 2 * (components + 1) * self.clusters)
        return table.width

    def apply(self, data: TableData) -> Outcome:
        rows = self.rows(data)
        components = _components(self.components, rows.shape[1])
        removal = fit_cluster_removal(rows, self.clusters, components, self.seed)
        return Outcome(data.mapped(removal), affine=False, findings={"components_removed": components})


def retrofit_groups(vectors: Array, groups: Array, weight: float) -> Floats:
    """Solve q = (v + weight * mean of the q of the rest of its group) / (1 + weight). Group -1 is none.

    That keeps each group's mean and shrinks the rest, so it takes no sweeps.
    """
    result, members = np.array(vectors, np.float32), np.flatnonzero(groups >= 0)
    _, group, sizes = np.unique(groups[members], return_inverse=True, return_counts=True)
    shares = (1 / sizes[group]).astype(np.float32)
    means = csr_array((shares, (group, members)), (len(sizes), len(result))) @ result
    kept = (sizes - 1) / np.maximum(sizes - 1 + weight * sizes, 1)
    for block in blocks(len(members)):
        rows, centres = members[block], means[group[block]]
        result[rows] = centres + kept[group[block], None] * (result[rows] - centres)
    return result


def nearest_senses(data: TableData) -> Array:
    """Finds for each kept context the row of the nearest sense that its word can have, or -1 if it has none."""
    words, senses, kept = data.parts["words"].keys, data.parts["senses"], data.extras["contexts"]
    rows_of, lemmas_of = defaultdict(list), lemmas_by_form(data)
    for row, key in enumerate(senses.keys):
        rows_of[ENGLISH.fold(key.rpartition("%")[0])].append(row)
    nearest = np.full(len(kept["words"]), -1)
    for word, own in zip(words, contexts_by_word(data), strict=True):
        lemmas = map(ENGLISH.fold, [word, *lemmas_of(word.lower())] if len(own) else [])
        if rows := [row for lemma in lemmas for row in rows_of.get(lemma, ())]:
            nearest[own] = np.array(rows)[(unit(kept["vectors"][own]) @ unit(senses.matrix[rows]).T).argmax(axis=1)]
    return nearest


class Laser(Step):
    """LASeR (Bihani and Rayz 2021) removes the top components, and then draws vectors of one meaning together: the
    kept contexts of a sense, and the senses of a synset."""

    name: ClassVar = "laser"
    main: ClassVar = "components"
    components: int = Field(1, ge=0)
    weight: float = Field(1.0, ge=0, le=100)

    def check(self, table: Outline) -> int:
        table.require("words", self.components + 2)
        if self.components >= table.width:
            raise InputError(f"cannot remove {self.components} of {table.width} dimensions")
        return table.width

    def apply(self, data: TableData) -> Outcome:
        words = data.parts["words"].matrix
        kept = data.extras.get("contexts", {}).get("vectors", words[:0])
        data = data.mapped(fit_spectrum(kept if len(kept) >= len(words) else words, drop=self.components))
        findings, supervision = {}, set()
        if (senses := data.parts.get("senses")) and len(kept):
            groups, contexts = nearest_senses(data), data.extras["contexts"]
            vectors = retrofit_groups(contexts["vectors"], groups, self.weight).astype(contexts["vectors"].dtype)
            data = replace(data, extras=data.extras | {"contexts": contexts | {"vectors": vectors}})
            findings["contexts_with_a_sense"] = int((groups >= 0).sum())
        if senses and "synset" in senses.texts:
            numbers = {name: number for number, name in enumerate(dict.fromkeys(senses.texts["synset"])) if name}
            groups = np.array([numbers.get(name, -1) for name in senses.texts["synset"]], np.int64)
            data = data.with_vectors(senses=retrofit_groups(senses.matrix, groups, self.weight))
            findings["synsets"], supervision = len(numbers), {"wordnet-relations"}
        if findings:
            return Outcome(data, False, supervision, findings)
        note = "it only removed components: the table has no WordNet senses, nor senses and kept contexts"
        return Outcome(data, True, notes=[note])
