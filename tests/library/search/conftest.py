import numpy as np
import pytest

from tests.library.search.reference import lifelike
from tests.tables import Part, TableData, write_table


@pytest.fixture(scope="session")
def rows():
    """Just enough to be indexed, in a width that needs padding, with zero rows and copies."""
    rows = lifelike(28_000, 150, seed=0)
    rows[100:103] = 0
    rows[[9_000, 20_000, 27_999]] = rows[7]
    return rows


@pytest.fixture(scope="session")
def other_level():
    return lifelike(500, 150, seed=0) + lifelike(500, 150, seed=1)


@pytest.fixture(scope="session")
def data(rows, other_level):
    words = Part([f"w{i}" for i in range(len(rows))], np.asfortranarray(rows))
    return TableData({"words": words, "synsets": Part([f"s.n.{i}" for i in range(len(other_level))], other_level)})


@pytest.fixture(scope="session")
def indexed(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("indexed") / "table"
    assert "words.search.safetensors" in write_table(folder, data).files
    return folder
