import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file

import staticlookup
from staticlookup import InputError, TableError
from tests.tables import Part, TableData, alter_manifest, manifest_of, verify, write_table, write_words

UPPER = [0.1284, 0.3881, 0.6568, 0.9424, 1.2562, 1.6181, 2.069, 2.7326]
LEVELS = np.float32([-level for level in UPPER[::-1]] + UPPER)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def even_rows(count, width, seed=0):
    random = np.random.default_rng(seed)
    return (random.normal(size=(count, width)) * random.uniform(1e-3, 1e3, (count, 1))).astype(np.float32)


@given(st.integers(1, 40), st.integers(63, 70), st.integers(0, 99), st.booleans())
def test_rows_keep_their_lengths_and_nearly_their_directions(tmp_path_factory, count, width, seed, compact):
    folder, rows = (
        tmp_path_factory.mktemp("int4"),
        np.vstack([even_rows(count, width, seed), np.zeros((1, width), "f4")]),
    )
    write_words(folder, rows, dtype="int4", compact=compact)
    table = staticlookup.load(folder)
    np.testing.assert_allclose(np.linalg.norm(table.vectors, axis=1), np.linalg.norm(rows, axis=1), rtol=1e-5)
    assert np.vecdot(unit(table.vectors[:-1]), unit(rows[:-1])).min() > 0.96
    np.testing.assert_array_equal(table[[count - 1, 0]], table.vectors[[count - 1, 0]])


def test_the_stored_form_is_the_documented_one(tmp_path):
    write_words(tmp_path, even_rows(5, 33), dtype="int4")
    tensors = load_file(tmp_path / "words.safetensors")
    codes = np.stack([tensors["vectors"] & 15, tensors["vectors"] >> 4], axis=2).reshape(5, 34)[:, :33]
    np.testing.assert_array_equal(LEVELS[codes] * tensors["scales"][:, None], staticlookup.load(tmp_path).vectors)


@pytest.mark.parametrize(("dtype", "version"), [("float32", 1), ("float16", 1), ("int8", 1), ("int4", 2)])
def test_only_int4_takes_version_2(tmp_path, dtype, version):
    write_words(tmp_path, even_rows(5, 32), dtype=dtype)
    assert manifest_of(tmp_path)["format_version"] == version


def test_a_subset_keeps_its_rows_and_a_projection_takes_more_bits(tmp_path):
    write_words(tmp_path / "a", even_rows(2000, 256), dtype="int4", compact=True)
    table = staticlookup.load(tmp_path / "a")
    np.testing.assert_allclose(table.save(tmp_path / "b", words=range(1500)).vectors, table.vectors[:1500], rtol=1e-5)
    table.save(tmp_path / "c", dimensions=8)
    assert [manifest_of(tmp_path / name)["dtype"] for name in "bc"] == ["int4", "int8"]


def test_rows_may_be_borrowed_from_the_synsets(tmp_path):
    rows = even_rows(3, 32)
    parts = {"words": Part(["a", "b"], rows[[0, 2]]), "synsets": Part(["x.n.01", "y.n.01"], rows[1:])}
    write_table(tmp_path, TableData(parts), dtype="int4", compact=True)
    verify(tmp_path)
    table = staticlookup.load(tmp_path)
    assert len(load_file(tmp_path / "words.safetensors")["vectors"]) == 1
    np.testing.assert_array_equal(table["b"], table.synsets["y.n.01"])
    assert unit(table["a"]) @ unit(rows[0]) > 0.98


def test_uneven_dimensions_are_refused_and_nothing_is_written(tmp_path):
    rows = even_rows(50, 64) * np.geomspace(100, 0.01, 64, dtype=np.float32) ** 2
    with pytest.raises(InputError, match="use int8, or `builder compact --dtype int4`"):
        write_words(tmp_path / "out", rows, dtype="int4")
    assert not list(tmp_path.iterdir())


def test_a_manifest_of_another_width_is_refused(tmp_path):
    write_words(tmp_path, even_rows(5, 32), dtype="int4")
    alter_manifest(tmp_path, lambda fields: fields.update(dimensions=64))
    with pytest.raises(TableError, match="'vectors' of shape"):
        staticlookup.load(tmp_path)
