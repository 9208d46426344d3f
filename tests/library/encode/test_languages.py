"""Another language's vocabulary grows as it reads, which must never change a vector."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import staticlookup
from staticlookup._encode.sentence_rows import PythonVocabulary

TEXTS = [
    "El perro come en Nueva York.",
    "",
    "Ayer hizo falta una tarjeta de crédito: 1.000,50 € 😀",
    "NUEVA YORK, nueva york; ¿xqzt?",
    " ".join(map(str, range(3000))),
    "las tarjetas de crédito de l'eau",
]


def spanish():
    return staticlookup.load().language("es")


@pytest.fixture(scope="module")
def table():
    return spanish()


@pytest.fixture(scope="module")
def expected(table):
    return table.encode(TEXTS)


def test_each_text_has_a_unit_vector_or_zeros(expected):
    np.testing.assert_allclose(np.linalg.norm(expected, axis=1), list(map(bool, TEXTS)), atol=1e-5)


def test_order_threads_and_full_rows_change_nothing(expected, monkeypatch):
    monkeypatch.setattr("staticlookup._encode.languages._MOST_BYTES", 0)
    with ThreadPoolExecutor(3) as pool:
        vectors = list(pool.map(spanish().encode, TEXTS[::-1] * 2))
    np.testing.assert_allclose(vectors, [*expected[::-1]] * 2, atol=1e-3)


def test_compiled_and_python_agree(expected, monkeypatch):
    monkeypatch.setattr("staticlookup._encode.languages.Vocabulary", PythonVocabulary)
    np.testing.assert_allclose(spanish().encode(TEXTS), expected, atol=1e-3)


def test_a_phrase_counts_even_if_its_first_word_is_inflected(table):
    phrase = table["tarjeta de crédito"]
    together, apart = (
        table.similarity(vector, phrase) for vector in table.encode(["tarjetas de crédito", "crédito de tarjetas"])
    )
    assert together > apart + 0.02


def test_a_comma_is_the_decimal_mark(table):
    grouped, plain, other = table.encode(["1.000,50", "1000,5", "5,1000"])
    assert grouped @ plain > 0.999 > 0.8 > grouped @ other
