"""The one affine map that finishes every level."""

import numpy as np

from staticlookup._arrays import Floats
from staticlookup._maths import Affine, fit_spectrum
from staticlookup_builder.pipeline.encode.centring import steady_mean
from staticlookup_builder.recipe import Recipe


def fit_postprocessing(vectors: Floats, recipe: Recipe) -> Affine:
    if recipe.remove_top or recipe.dimensions or recipe.power != 1:
        return fit_spectrum(vectors, drop=recipe.remove_top, dimensions=recipe.dimensions or None, power=recipe.power)
    origin = np.zeros(vectors.shape[1], np.float32)
    mean = steady_mean(vectors, len(vectors), origin) if recipe.centre else origin
    return Affine(np.eye(len(mean), dtype=np.float32), -mean)
