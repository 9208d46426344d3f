"""Sense anchors: made in the model's own space from glosses and tagged examples, as LMMS (Loureiro and Jorge 2019)
and ARES (Scarlini et al. 2020) are, or read from those published vectors.
"""

from collections.abc import Sequence

import numpy as np

from staticlookup._arrays import Floats, unit
from staticlookup_builder.lexicon.wordnet import Sense
from staticlookup_builder.pipeline.encode.centring import Means
from staticlookup_builder.pipeline.inputs import PublishedSenses
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.teacher.assign import Anchors
from staticlookup_builder.teacher.merge import RowStatistics

# Turns cosines into log odds. This and the weight of examples were chosen on SemEval-2007.
SHARPNESS = 20
EXAMPLE_WEIGHT = 2


def own_anchors(
    senses: Sequence[Sense],
    glosses: RowStatistics,
    lemmas: RowStatistics,
    examples: RowStatistics,
    means: Means,
    recipe: Recipe,
) -> Anchors:
    """Each of the three has a row to a sense: its synset's gloss, its lemma within that gloss, its tagged examples."""
    vectors = means.standardised("sense.glosses", glosses)
    vectors += means.standardised("sense.alone", lemmas)
    trust = (EXAMPLE_WEIGHT * examples.counts / (examples.counts + 1)).astype(np.float32)
    vectors += trust[:, None] * means.standardised("sense.examples", examples)
    vectors = unit(vectors)
    vectors *= SHARPNESS
    return Anchors(vectors, _priors(senses, recipe), means.of("sense.examples", examples), recipe.sense_confidence)


def published_anchors(senses: Sequence[Sense], published: PublishedSenses, recipe: Recipe) -> Anchors:
    positions = {key: position for position, key in enumerate(published.vectors.keys)}
    rows = np.array([positions.get(sense.key, -1) for sense in senses], np.int64)
    width = published.model.width
    # The cosine with an occurrence written out n times, as ARES wants it, is a product with the sum of the n blocks.
    blocks = unit(published.vectors.matrix[rows]).reshape(len(rows), published.vectors.matrix.shape[1] // width, width)
    vectors = blocks.sum(axis=1) * np.float32(SHARPNESS / np.sqrt(blocks.shape[1]))
    bias = np.where(rows >= 0, _priors(senses, recipe), -np.inf).astype(np.float32)
    return Anchors(vectors, bias, np.zeros(width, np.float32), recipe.sense_confidence)


def _priors(senses: Sequence[Sense], recipe: Recipe) -> Floats:
    return (recipe.sense_prior * np.log1p([sense.tag_count for sense in senses])).astype(np.float32)
