import re
from hashlib import sha256

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from safetensors.numpy import load_file

from staticlookup._store.read import StoredTable
from tests.tables import Part, TableData, write_table

lines = st.text(st.characters(codec="utf-8", exclude_characters="\r\n"), max_size=8)
keys = (lines | st.text("aAb -_%\u2028\x85\ufeff\0", max_size=4)).filter(bool)


@st.composite
def tables(draw):
    width = draw(st.integers(1, 5))
    # Parts draw on one pool, so that rows repeat within and between them.
    pool = draw(arrays("f4", (6, width), elements=st.floats(-65_504, 65_504, width=32)))
    parts = {}
    for name in draw(st.lists(st.sampled_from(["words", "senses", "synsets"]), min_size=1, unique=True)):
        names = draw(st.lists(keys, max_size=8, unique=True))
        vectors = pool[draw(arrays(int, len(names), elements=st.integers(0, 5)))]
        numbers = {"count": draw(arrays(draw(st.sampled_from(["i8", "u8", "i1"])), len(names)))}
        texts = {"gloss": draw(st.lists(lines, min_size=len(names), max_size=len(names)))}
        parts[name] = Part(names, np.asarray(vectors, order=draw(st.sampled_from("CF"))), numbers, texts)
    return TableData(parts, {"note": draw(lines)}, {"transform": {"matrix": pool.T}})


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "float16", "int8"])
@settings(max_examples=20)
@given(table=tables())
def test_a_table_comes_back_as_written(tmp_path_factory, dtype, compact, table):
    folder = tmp_path_factory.mktemp("round_trip")
    write_table(folder, table, dtype=dtype, compact=compact)
    stored = StoredTable(folder)
    back = stored.read()
    assert back.about == table.about and list(back.parts) == list(table.parts)
    assert np.array_equal(back.extras["transform"]["matrix"], table.extras["transform"]["matrix"])
    for name, part in table.parts.items():
        found = back.parts[name]
        assert (found.keys, found.texts) == (part.keys, part.texts)
        assert found.numbers["count"].tolist() == part.numbers["count"].tolist()
        assert found.matrix.dtype == np.float32
        if dtype == "int8":
            step = np.abs(part.matrix).max(axis=1, keepdims=True) / 127
            assert (np.abs(found.matrix - part.matrix) <= 0.501 * step + 1e-38).all()
        else:
            assert np.array_equal(found.matrix, part.matrix.astype(dtype))
        for position, key in enumerate(part.keys):
            assert stored.part(name).keys.find(key) == position and stored.part(name).keys[position] == key
            assert np.array_equal(stored.part(name).take([position])[0], found.matrix[position])


@given(st.lists(keys, unique=True, max_size=20), keys, st.sampled_from(["words", "senses"]))
def test_the_key_index_agrees_with_reading_every_key(tmp_path_factory, names, asked, part):
    def folded(key):
        key = key.split("%")[0] if part == "senses" else key
        return re.sub("[A-Z]", lambda letter: letter[0].lower(), re.sub("[ _-]", "", key))

    folder = tmp_path_factory.mktemp("keys")
    write_table(folder, TableData({part: Part(names, np.ones((len(names), 1), np.float32))}))
    stored = StoredTable(folder).part(part).keys
    assert stored.find(asked) == (names.index(asked) if asked in names else None)
    for key in (asked, *names):
        assert stored.alike(key) == [i for i, name in enumerate(names) if folded(name) == folded(key)]


@pytest.mark.parametrize("source", ["<f4", ">f4", "<f8", "<i8"])
def test_fortran_order_is_not_scrambled(tmp_path, source):
    vectors = np.asfortranarray([[1, 2, 3], [4, 5, 6]], source)
    write_table(tmp_path, TableData({"words": Part(["a", "b"], vectors)}))
    assert StoredTable(tmp_path).part("words").take(slice(None)).tolist() == [[1, 2, 3], [4, 5, 6]]


def test_a_compact_table_stores_equal_rows_once(compact):
    assert load_file(compact / "words.safetensors")["rows"].tolist() == [0, 1, 1, 2]
    senses = load_file(compact / "senses.safetensors")
    assert senses["rows"].tolist() == [-2, 0] and len(senses["vectors"]) == 1


def test_the_manifest_has_every_checksum(folder):
    files = StoredTable(folder).manifest.files
    assert set(files) == {path.name for path in folder.iterdir()} - {"manifest.json", "README.md", "NOTICES.txt"}
    assert all(entry["sha256"] == sha256((folder / name).read_bytes()).hexdigest() for name, entry in files.items())


def test_plain_vectors_are_a_read_only_view(folder):
    part = StoredTable(folder).part("words")
    assert np.shares_memory(part.take(slice(None)), part.take(slice(1)))
    assert not part.take(slice(None)).flags.writeable


def test_line_breaks_in_a_text_become_spaces(tmp_path):
    part = Part(["a", "b"], np.ones((2, 1), np.float32), texts={"gloss": ["one\ntwo\rthree", "four"]})
    write_table(tmp_path, TableData({"synsets": part}))
    assert list(StoredTable(tmp_path).part("synsets").texts("gloss")) == ["one two three", "four"]
