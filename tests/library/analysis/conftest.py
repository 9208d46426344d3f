import numpy as np
import pytest

import staticlookup

WORDS = [
    "ant",
    "bee",
    "cat",
    "dog",
    "eel",
    "fox",
    "gnu",
    "hen",
    "ibis",
    "jay",
    "kiwi",
    "lark",
    "mole",
    "newt",
    "owl",
    "pig",
]


@pytest.fixture(scope="session")
def animals(words_table):
    """Sixteen words with random vectors."""
    return words_table(dict(zip(WORDS, np.random.default_rng(0).normal(size=(16, 6)), strict=True)))


@pytest.fixture(scope="session")
def people(animals):
    """Five participants' square matrices of distances between the animals, each blurred by noise of its own."""
    from scipy.spatial.distance import pdist, squareform

    random = np.random.default_rng(1)
    return np.array([squareform(pdist(animals.vectors + random.normal(0, 0.6, (16, 6)))) for _ in range(5)])


@pytest.fixture
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def english():
    return staticlookup.load()
