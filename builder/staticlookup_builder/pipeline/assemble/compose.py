"""Blending a level's sources into one row to a key."""

import numpy as np

from staticlookup._arrays import Array, Floats, unit
from staticlookup_builder.pipeline.assemble.spelling import remove_pieces, separate_case_variants, trust_in_word_alone
from staticlookup_builder.pipeline.encode.centring import Means
from staticlookup_builder.pipeline.inputs import Inputs
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.teacher.merge import RowStatistics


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
    """Vectors that have one source, such as pieces and kept contexts, in the space of the blends."""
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
