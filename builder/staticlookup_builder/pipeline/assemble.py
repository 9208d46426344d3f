"""From the teacher's vectors to one row for each key: sorting, blending and post-processing them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from staticlookup._maths.linalg import (
    Affine,
    Array,
    Floats,
    blocks,
    fit_spectrum,
    row_norms,
    spread_sample,
    unit,
)
from staticlookup_builder.lexicon.vocabulary import BuildKeys, Glossary
from staticlookup_builder.pipeline.encode import Encoded, Means, steady_mean
from staticlookup_builder.pipeline.inputs import Inputs
from staticlookup_builder.pipeline.plan import Plan
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.runtime.ragged import Ragged
from staticlookup_builder.teacher.shard import RowStatistics, regroup

_SYNSETS_PER_WORD = 5
# 'building' is mostly itself, however common the verb 'build' is.
_INFLECTION_SHARE = 0.1
# A glossary's definitions of a word count for as much as three senses that were never tagged.
_GLOSSARY_WEIGHT = 3

_FITTED_ROWS = 25_000
_FEWEST_TO_FIT = 2_000
_PIECE_PENALTY = 2
_SWEEPS, _STEP = 4, 0.6
# Case variants part fully from the first cosine down, and not at all from the second up: 'King' is a king.
_DIFFERENT, _ALIKE = 0.7, 0.9
_PARTING = 0.45


def sources_of(level: str, plan: Plan, encoded: Encoded, inputs: Inputs) -> dict[str, RowStatistics]:
    """Gives a row to each of the level's keys, from each source that it has."""
    build_keys, aggregation = plan.build_keys, inputs.recipe.aggregation
    of_senses = encoded.contexts[plan.targets.first_lemma :]
    if level == "word":
        contexts = encoded.contexts[: len(build_keys.words)]
        glosses = _glosses_of_words(build_keys, inputs.glossary, encoded)
        sources = {"alone": encoded.alone, "embedding": encoded.embeddings, "contexts": contexts, "glosses": glosses}
        return {name: rows for name, rows in sources.items() if len(rows.counts)}
    if level == "sense":
        alone, glosses = encoded.lemmas[build_keys.lemma_of_senses], encoded.glosses[build_keys.synset_of_senses]
        return {"alone": alone, "glosses": glosses, "examples": encoded.examples, "contexts": of_senses}

    place = build_keys.lemma_rows
    members = (
        [synset.senses for synset in build_keys.synsets]
        if level == "synset"
        else [[sense.key for sense in concept] for concept in build_keys.concepts]
    )
    groups, rows = Ragged.of([[place[key] for key in keys] for keys in members]).expand(np.arange(len(members)))
    sources = {"alone": regroup(encoded.lemmas, rows, groups, len(members)), "glosses": encoded.glosses}
    if level == "concept":
        return sources | {"contexts": encoded.contexts[plan.targets.pool_of_concept]}
    by_synset = np.arange(len(build_keys.senses)), build_keys.synset_of_senses, len(members)
    return sources | {
        "examples": regroup(encoded.examples, *by_synset),
        "contexts": regroup(of_senses, *by_synset, aggregation),
    }


def _glosses_of_words(build_keys: BuildKeys, glossary: Glossary, encoded: Encoded) -> RowStatistics:
    """The mean of each word's definitions and commonest synsets, those by the root of how often each was tagged."""
    rows = build_keys.synset_rows
    words, glosses, weights = [], [], []
    for number, defined in enumerate(glossary.numbers_for(build_keys)):
        senses = build_keys.readings[number]
        own = [sense.lemma.lower() == build_keys.words[number].lower() for sense in senses]
        tags = [
            (sense.tag_count + 1) * (1 if is_own or not any(own) else _INFLECTION_SHARE)
            for sense, is_own in zip(senses, own, strict=True)
        ]
        best = sorted(range(len(senses)), key=lambda i: -tags[i])[:_SYNSETS_PER_WORD]
        shares = [tags[i] ** 0.5 for i in best] + [_GLOSSARY_WEIGHT / len(defined) for _ in defined]
        words += [number] * len(shares)
        glosses += [rows[senses[i].synset] for i in best] + [len(rows) + i for i in defined]
        weights += [share / sum(shares) for share in shares]
    vectors = np.concatenate([encoded.glosses.vectors, encoded.definitions.vectors])
    mixture = csr_array((weights, (words, glosses)), (len(build_keys.words), len(vectors)), np.float32)
    return RowStatistics(mixture @ vectors, np.diff(mixture.indptr))


def blend(
    level: str, sources: dict[str, RowStatistics], means: Means, recipe: Recipe, trust: Floats | float = 1
) -> Floats:
    """With `centre`, a unit sum of the sources, each centred and of unit length; without, their weighted mean.

    `trust` scales the weight of the word alone.
    """
    weights = {name: _weights(name, rows, recipe) for name, rows in sources.items()}
    if "alone" in weights:
        weights["alone"] *= trust
    # Every key gets a row: one that no weighted source knows falls back on the model's view of it alone.
    fallback = "alone" if level == "word" else "glosses"
    weights[fallback] += sum(weights.values()) == 0
    total = np.zeros_like(sources[fallback].vectors)
    for name, rows in sources.items():
        if weights[name].any():
            vectors = means.standardised(f"{level}.{name}", rows) if recipe.centre else rows.vectors
            total += weights[name][:, None] * vectors
    return unit(total) if recipe.centre else np.asarray(total / np.sum(list(weights.values()), axis=0)[:, None])


def blend_words(
    sources: dict[str, RowStatistics], means: Means, words: list[str], commonness: Array, inputs: Inputs
) -> Floats:
    recipe, tokenizer = inputs.recipe, inputs.model.tokenizer
    trust = trust_in_word_alone(words, commonness) if recipe.names else np.ones(len(words), np.float32)
    if inputs.glossary.entries:
        trust *= tokenizer.reads(words)  # all emoji are one unknown token
    vectors = blend("word", sources, means, recipe, trust)
    if recipe.unspell and "glosses" in sources:
        pieces = tokenizer.ids([tokenizer.word_prefix + word for word in words])
        remove_pieces(vectors, words, pieces, sources["glosses"], recipe.unspell)
    if recipe.names:
        separate_case_variants(vectors, words, commonness)
    return vectors


def single(source: str, vectors: Floats, means: Means, recipe: Recipe) -> Floats:
    """Puts vectors that have one source, such as pieces and kept contexts, in the space of the blends."""
    return means.standardised(source, RowStatistics(vectors, np.ones(len(vectors)))) if recipe.centre else vectors


def _weights(source: str, rows: RowStatistics, recipe: Recipe) -> Floats:
    weight = {
        "embedding": recipe.embedding_weight,
        "alone": recipe.alone_weight,
        "glosses": recipe.gloss_weight,
        "examples": recipe.example_weight,
        "contexts": recipe.context_weight,
    }[source]
    # A mean of few occurrences is noisy, so it earns its weight as they add up.
    half = recipe.half_weight_contexts if source in ("contexts", "examples") else 0
    return np.asarray(weight * rows.counts / (rows.counts + half).clip(1e-9), np.float32)


def remove_pieces(
    vectors: Floats, words: Sequence[str], pieces: list[list[int]], glosses: RowStatistics, weight: float
) -> None:
    """Works in place. A model that reads 'Cathar' as cat + har puts it near 'cat'.

    What the words with a piece have in common, beyond what their glosses explain, is that piece's doing. It is learned
    by ridge regression from the words that have glosses, and taken from every word that the model splits.
    """
    split = np.flatnonzero([word.isalnum() and len(ids) > 1 for word, ids in zip(words, pieces, strict=True)])
    known = np.flatnonzero(glosses.counts[split])
    if len(known) < _FEWEST_TO_FIT:
        return
    lengths = np.array([len(pieces[row]) for row in split])
    shares = np.repeat(lengths**-0.5, lengths).astype(np.float32)
    made_of = csr_array((shares, np.concatenate([pieces[row] for row in split]), np.append(0, lengths.cumsum())))

    meanings, rows, design = unit(glosses.vectors[split[known]]), vectors[split[known]], made_of[known]
    sample = spread_sample(len(known), _FITTED_ROWS)
    unexplained = rows - Affine.fit(meanings[sample], rows[sample], penalty=0.01)(meanings)
    steps = _STEP / (design.power(2).sum(axis=0) + _PIECE_PENALTY).astype(np.float32)[:, None]
    effects = np.zeros((design.shape[1], vectors.shape[1]), np.float32)
    for _ in range(_SWEEPS):
        effects += steps * (design.T @ (unexplained - design @ effects) - _PIECE_PENALTY * effects)
    for block in blocks(len(split)):
        before = vectors[split[block]]
        vectors[split[block]] = unit(before - weight * (made_of[block] @ effects)) * row_norms(before)[:, None]


def trust_in_word_alone(words: Sequence[str], frequency: Array) -> Floats:
    """A model that ignores case has one idea of 'china' and 'China', and it is mostly of the commoner."""
    trust = np.ones(len(words), np.float32)
    for rows in _case_variants(words):
        trust[rows] = (frequency[rows] + 1) / (frequency[rows].max() + 1)
    return np.sqrt(trust)


def separate_case_variants(vectors: Floats, words: Sequence[str], frequency: Array) -> None:
    """In place, moves words that differ in case and in meaning further apart, since their pieces draw them together.

    A word moves little for a much rarer variant: 'Berlin' owes nothing to the carriage.
    """
    for rows in _case_variants(words):
        own = unit(vectors[rows])
        parting = _PARTING * ((_ALIKE - own @ own.T) / (_ALIKE - _DIFFERENT)).clip(0, 1) / (len(rows) - 1)
        seen = frequency[rows] + 1
        parting *= np.sqrt(seen / seen[:, None]).clip(max=1).astype(np.float32)
        away = parting.sum(axis=1)[:, None] * own - parting @ own
        vectors[rows] = unit(own + away) * row_norms(vectors[rows])[:, None]


def _case_variants(words: Sequence[str]) -> Iterator[list[int]]:
    groups = defaultdict(list)
    for row, word in enumerate(words):
        groups[word.lower()].append(row)
    return (rows for rows in groups.values() if len(rows) > 1)


def fit_postprocessing(vectors: Floats, recipe: Recipe) -> Affine:
    if recipe.remove_top or recipe.dimensions or recipe.power != 1:
        return fit_spectrum(vectors, drop=recipe.remove_top, dimensions=recipe.dimensions or None, power=recipe.power)
    origin = np.zeros(vectors.shape[1], np.float32)
    mean = steady_mean(vectors, len(vectors), origin) if recipe.centre else origin
    return Affine(np.eye(len(mean), dtype=np.float32), -mean)
