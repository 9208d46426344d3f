import numpy as np
import pytest
from scipy.stats import skew
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from staticlookup.evaluate import evaluate


def test_each_measure_follows_its_definition(make_table):
    rows = np.random.default_rng(0).normal(size=(200, 30))
    rows[:, 4] += 6
    table = make_table({f"w{i}": row for i, row in enumerate(rows)} | {"blank": np.zeros(30)})
    rows = normalize(rows)
    cosines = rows @ rows.T
    np.fill_diagonal(cosines, np.nan)
    results = evaluate(table, "geometry").results
    assert {result.task: result.score for result in results} == pytest.approx(
        {
            "geometry-anisotropy": np.nanmean(cosines),
            "geometry-components": PCA(10).fit(rows).explained_variance_ratio_.sum(),
            "geometry-rogue": (rows[:, 4] ** 2).mean(),
            "geometry-hubness": skew(np.bincount(np.argsort(-cosines)[:, :10].ravel(), minlength=200)),
        },
        abs=1e-4,
    )
    assert all(result.low < result.score < result.high for result in results)
    assert {(result.covered, result.total) for result in results} == {(200, 201)}
