import pytest

from tests.tables import write_table


@pytest.fixture
def folder(tmp_path, data):
    write_table(tmp_path / "table", data)
    return tmp_path / "table"


@pytest.fixture
def compact(tmp_path, data):
    write_table(tmp_path / "compact", data, dtype="int8", compact=True)
    return tmp_path / "compact"
