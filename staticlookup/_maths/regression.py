"""Ridge regression from vectors to norms, with scikit-learn."""

import importlib.util

import numpy as np

from staticlookup._arrays import Array
from staticlookup._errors import UnavailableError
from staticlookup._maths.spectrum import Affine

FOLDS = 5
_PENALTIES = np.geomspace(1e-2, 1e3, 16)  # for rows of length 1


def require_scikit_learn(purpose: str) -> None:
    if importlib.util.find_spec("sklearn") is None:
        raise UnavailableError(f"{purpose} needs scikit-learn: pip install 'staticlookup[eval]'")


def fit_norms(vectors: Array, norms: Array) -> Affine:
    """Each column has the penalty with its least leave-one-out error."""
    from sklearn.linear_model import RidgeCV

    model = RidgeCV(_PENALTIES, alpha_per_target=True).fit(vectors.astype(np.float64), norms)
    weights = model.coef_.reshape(norms.shape[1], -1).T
    return Affine(weights.astype(np.float32), np.ravel(model.intercept_).astype(np.float32))


def held_out_predictions(vectors: Array, norms: Array, seed: int) -> Array:
    """Each row's, by a model that saw neither it nor any row equal to it, with penalties chosen without them too."""
    distinct = np.unique(vectors, axis=0, return_inverse=True)[1].ravel()
    folds = np.random.default_rng(seed).permutation(distinct.max() + 1)[distinct] % FOLDS
    predicted = np.empty(norms.shape)
    for fold in np.unique(folds):
        test, training = folds == fold, folds != fold
        # A fold with high values leaves a low mean to train on, which alone would make the correlation negative.
        drift = norms[training].mean(axis=0) - norms.mean(axis=0)
        predicted[test] = fit_norms(vectors[training], norms[training])(vectors[test]) - drift
    return predicted
