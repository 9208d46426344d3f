import numpy as np
import pytest

from staticlookup._editing.write import write_table
from staticlookup._format.data import Part, TableData


@pytest.fixture(scope="session")
def data():
    synsets = np.array([[1, 2, 3], [0, -1, 5]], np.float32)
    words = np.array([[1, 0, 0], [0, 2, 0], [0, 2, 0], [7, 7, -7]], np.float32)
    parts = {
        "words": Part(["cat", "Cat", "ice cream", "naïve"], words, {"count": np.array([9, 300, -1, 0])}),
        "senses": Part(["cat%1:05:00::", "cat%2:29:00::"], np.stack([synsets[1], words[3]])),
        "synsets": Part(["cat.n.01", "vomit.v.01"], synsets, texts={"gloss": ["a feline", ""]}),
        "forms": Part(["cats"], None, texts={"lemmas": ["n:cat\tv:cat"]}),
    }
    return TableData(parts, {"knowledge": []}, {"transform": {"matrix": np.eye(3, dtype=np.float32)}})


@pytest.fixture
def folder(tmp_path, data):
    write_table(tmp_path / "table", data)
    return tmp_path / "table"


@pytest.fixture
def compact(tmp_path, data):
    write_table(tmp_path / "compact", data, dtype="int8", compact=True)
    return tmp_path / "compact"
