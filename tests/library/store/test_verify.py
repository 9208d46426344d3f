import json
from operator import setitem

import numpy as np
import pytest

from tests.library.sources.conftest import sample
from tests.tables import alter_tensors, flip_a_bit, replace_file, write_table


@pytest.fixture
def table(tmp_path):
    write_table(tmp_path / "table", sample())
    return tmp_path / "table"


@pytest.mark.parametrize("options", [{}, {"dtype": "int8", "compact": True}])
def test_a_sound_table_passes_with_an_edited_card(cli, tmp_path, options):
    manifest = write_table(tmp_path / "table", sample(), **options)
    (tmp_path / "table/README.md").write_text("Mine")
    result = json.loads(cli("verify", tmp_path / "table", "--json").out)
    assert (result["ok"], result["files"], result["parts"]) == (True, len(manifest.files), manifest.parts)
    assert "is sound" in cli("verify", "--table", tmp_path / "table").out


def test_one_bit_in_any_file_is_found(cli, table):
    for name in json.loads((table / "manifest.json").read_text())["files"]:
        flip_a_bit(table / name)
        assert f"the checksum of {name} does not match" in cli("verify", table).error
        flip_a_bit(table / name)


@pytest.mark.parametrize(
    ("name", "tensor", "value", "message"),
    [
        ("words", "vectors", np.nan, "the vector of 'river' holds NaN"),
        ("transform", "matrix", np.inf, "'matrix' in transform.safetensors holds NaN or infinity"),
        ("synsets", "index.members", 0, "the key index does not lead to"),
        ("synsets", "gloss.offsets", 3, "the column 'gloss' does not match its offsets"),
    ],
)
def test_bad_values_are_found_behind_a_good_checksum(cli, table, name, tensor, value, message):
    place = slice(None) if tensor == "index.members" else 1
    alter_tensors(table / f"{name}.safetensors", lambda tensors: setitem(tensors[tensor], place, value))
    assert message in cli("verify", table).error


def test_duplicate_keys_are_found(cli, table):
    keys = table / "words.keys.txt"
    replace_file(keys, keys.read_bytes().replace(b"word1\n", b"word0\n"))
    assert "duplicate key 'word0'" in cli("verify", table).error


def test_a_truncated_or_missing_file_is_named(cli, table):
    (table / "senses.safetensors").write_bytes(b"short")
    assert "senses.safetensors has 5 bytes" in cli("verify", table).error
    (table / "senses.safetensors").unlink()
    assert "senses.safetensors is missing" in cli("verify", table).error


@pytest.mark.parametrize("column", ["count", "emphasis", "unheard_of"])
def test_every_column_of_numbers_is_checked(cli, table, column):
    def spoil(tensors):
        tensors[column] = np.full(len(tensors["vectors"]), np.nan)

    alter_tensors(table / "words.safetensors", spoil)
    assert f"the column {column!r} holds NaN" in cli("verify", table).error
