"""Whatever is done to a manifest or a header, the table gives our error or its own keys and vectors."""

import random

import pytest

from staticlookup import TableError
from staticlookup._store.read import StoredTable
from tests.library.faults.fuzzing import with_bytes_changed, with_value_changed
from tests.library.store.altering import replace_header, split_header

ROUNDS = 150


def answers(folder):
    table = StoredTable(folder)
    table.read()
    parts = map(table.part, ["words", "senses", "synsets"])
    return [{key: part.take([part.keys.find(key)]).tolist() for key in part.keys} for part in parts]


@pytest.mark.parametrize("change", [with_bytes_changed, with_value_changed])
@pytest.mark.parametrize("name", ["manifest.json", "words.safetensors", "senses.safetensors"])
@pytest.mark.parametrize("table", ["folder", "compact"])
def test_our_error_or_the_right_result(request, table, name, change):
    folder, dice = request.getfixturevalue(table), random.Random(0)
    path, expected, refused = folder / name, answers(folder), 0
    original = path.read_bytes() if name == "manifest.json" else split_header(path)[0]
    for _ in range(ROUNDS):
        altered = change(original, dice)
        if name == "manifest.json":
            path.unlink()
            path.write_bytes(altered)
        else:
            replace_header(path, altered)
        try:
            assert answers(folder) == expected, altered
        except TableError as error:
            assert str(folder) in str(error)
            refused += 1
    assert refused > ROUNDS / 4
