import numpy as np
import pytest

WORDS = [
    first + second + "o"
    for first in ("bal", "dor", "fen", "kim", "lup", "mor", "nez", "pif")
    for second in "bdfgklmnprstvz"
]


@pytest.fixture(scope="session")
def random_table(words_table):
    """No two of its words are alike."""
    return words_table(dict(zip(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 64)), strict=True)))


@pytest.fixture(scope="session")
def random_texts():
    def make(count, length=5, seed=0):
        return [" ".join(words) for words in np.random.default_rng(seed).choice(WORDS, (count, length))]

    return make
