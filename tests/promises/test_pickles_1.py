"""Tables, results and scikit-learn pipelines that an earlier release pickled still open."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import staticlookup

HERE = Path(__file__).parent


class Unpickler(pickle.Unpickler):
    """A pickle holds a table's path, which must lead to this checkout."""

    def find_class(self, module, name):
        return relocated if (module, name) == ("pathlib", "PosixPath") else super().find_class(module, name)


def relocated(*parts):
    return HERE / "version_1" / "named" if "hub" in parts else HERE.joinpath(*parts[parts.index("promises") + 1 :])


def unpickled(name):
    with (HERE / "pickles_1" / f"{name}.pickle").open("rb") as file:
        return Unpickler(file).load()


@pytest.fixture(scope="module")
def table():
    return staticlookup.load(HERE / "version_1" / "named")


def test_tables_open(table):
    tables = unpickled("tables")
    assert tables["folder"].digest == tables["hub"].digest == table.digest
    assert np.array_equal(tables["level"].vectors, table.senses.vectors)
    assert list(tables["language"]) == ["río", "ratón", "ratones"]
    assert tables["bundled"].digest == staticlookup.load().digest and "perro" in tables["installed language"]


def test_results_keep_their_classes_and_fields(table):
    results = unpickled("results")
    assert all(type(result).__name__ == name and repr(result) for name, result in results.items())
    assert results["Neighbour"].key == table.most_similar("mouse")[0].key
    assert np.array_equal(results["Match"].vector, table.lookup("mice").vector)
    assert results["Tag"].sense.key == results["ScoredSense"].key == results["Sense"].key
    assert (results["Hit"].text, results["Result"].total) == ("a mouse", 3)


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")  # scikit-learn's own promise is for one version
def test_pipelines_predict():
    for pipeline in unpickled("pipelines"):
        assert list(pipeline.predict(["the river", "a mouse"])) == ["place", "animal"]
