import struct

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import staticlookup
from staticlookup import InputError, TableError
from staticlookup._sources.convert import convert
from staticlookup._sources.vector_files.reading import import_file

KEYS = ["café", "ice cream", "null"]
VECTORS = np.array([[1, 0.5], [0, -0.25], [3, 2]], np.float32)


def is_right(imported):
    return (list(imported.part.keys), imported.part.matrix.tolist()) == (KEYS, VECTORS.tolist())


@pytest.mark.parametrize("layout", ["index", "named index", "row numbers", "key last", "remarks"])
@pytest.mark.parametrize(
    ("write", "name"), [("to_csv", "a.csv.gz"), ("to_excel", "a.xlsx"), ("to_parquet", "a.parquet")]
)
def test_a_frame_of_vectors_is_read_in_every_format(tmp_path, write, name, layout):
    frame = pd.DataFrame(VECTORS, index=KEYS)
    named = frame.add_prefix("d")
    frames = {
        "index": frame,
        "named index": frame.rename_axis("word"),
        "row numbers": named.rename_axis("Wort").reset_index().set_axis([4, 0, 9]),
        "key last": named.assign(word=KEYS).reset_index(drop=True),
        "remarks": named.assign(remark=["ok", None, "odd"]),
    }
    getattr(frames[layout], write)(tmp_path / name)
    assert is_right(import_file(tmp_path / name))


def test_parquet_may_hold_each_vector_as_a_list(tmp_path):
    frame = pd.DataFrame({"count": [7, 8, 9], "gloss": ["a", "b", "c"], "key": KEYS, "embedding": list(VECTORS)})
    frame.to_parquet(path := tmp_path / "a.parquet")
    assert is_right(imported := import_file(path))
    assert "the keys from column 3 ('key'); the vectors from column 4 ('embedding')" in imported.notes[0]
    assert import_file(path, column="gloss").part.keys == ["a", "b", "c"]
    frame.assign(embedding=[[1.0, 2.0], [1.0], None]).to_parquet(path)
    with pytest.raises(InputError, match="row 2: expected 2 numbers, found 1"):
        import_file(path)
    frame[["key"]].to_parquet(path)
    with pytest.raises(InputError, match=r"expected a column of keys, and either .* found 'key'"):
        import_file(path)


@pytest.mark.parametrize("level", ["word", "sense", "synset"])
def test_an_export_to_parquet_reads_back(folder, table, tmp_path, level):
    convert(folder, tmp_path / "a.parquet", levels=[level])
    part, original = import_file(tmp_path / "a.parquet").part, getattr(table, f"{level}s")
    assert part.keys == list(original)
    np.testing.assert_array_equal(part.matrix, original.vectors)


@pytest.mark.parametrize(
    "arrays",
    [
        {"keys": KEYS, "vectors": VECTORS, "glosses": ["a", "b", "c"], "other": VECTORS * 2},
        {"w": KEYS, "X": VECTORS.T, "counts": [7, 8, 9]},
        dict(zip(KEYS, VECTORS, strict=True)),
    ],
)
def test_numpys_archives_are_read(tmp_path, arrays):
    np.savez_compressed(tmp_path / "v.npz", **arrays)
    assert is_right(import_file(tmp_path / "v.npz"))


def test_a_matlab_file_is_read(tmp_path):
    savemat(tmp_path / "v.mat", {"words": np.array(KEYS, object), "E": VECTORS})
    assert is_right(import_file(tmp_path / "v.mat"))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"vectors": VECTORS}, r"found 'vectors' \(3, 2\); name them 'keys' and 'vectors'"),
        ({"keys": KEYS, "a": VECTORS, "b": VECTORS}, "expected one array of keys and one matrix"),
        ({"keys": np.array(KEYS, object), "vectors": VECTORS}, "holds Python objects.*dtype=str"),
    ],
)
def test_an_archive_that_does_not_tell_its_keys_and_vectors_is_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "v.npz", **arrays)
    with pytest.raises(InputError, match=message):
        import_file(tmp_path / "v.npz")


@pytest.mark.parametrize(("encoding", "named"), [("utf-16", None), ("utf-16-le", "utf-16-le"), ("cp1252", "cp1252")])
def test_text_in_another_encoding_is_read(tmp_path, encoding, named):
    (tmp_path / "a.txt").write_bytes("3 2\ncafé 1 0.5\nice cream 0 -0.25\nnull 3 2\n".encode(encoding))
    assert is_right(import_file(tmp_path / "a.txt", encoding=named))


@pytest.mark.parametrize("signature", [b"", struct.pack("<ii", 793712314, 12)])
@pytest.mark.parametrize("dimensions", [4, 10, 300])
def test_a_fasttext_model_of_any_age_is_named(tmp_path, signature, dimensions):
    settings = struct.pack("<12id", dimensions, 5, 5, 5, 5, 1, 2, 2, 2_000_000, 3, 6, 100, 1e-4)
    (tmp_path / "a.bin").write_bytes(signature + settings + b"the\0" + bytes(99))
    with pytest.raises(InputError, match=r"is a whole fastText model; use the \.vec file"):
        import_file(tmp_path / "a.bin")


@pytest.mark.parametrize("form", ["/c/en/{}", "{}_NOUN", "{}|NOUN", "{}-n"])
def test_marks_on_keys_are_pointed_out_and_stripped_on_request(tmp_path, form):
    (path := tmp_path / "a.txt").write_text(f"{form.format('cat')} 1 0\n{form.format('hot_dog')} 1 1\n")
    assert "--strip-marks" in convert(path, tmp_path / "kept").notes[0]
    assert form.format("cat") in staticlookup.load(tmp_path / "kept")
    convert(path, tmp_path / "plain", strip_marks=True)
    assert list(staticlookup.load(tmp_path / "plain")) == ["cat", "hot_dog"]


def test_stripping_loses_no_row_but_those_of_other_languages(tmp_path):
    (path := tmp_path / "a.txt").write_text("run_VERB 1\nrun_NOUN 2\ncat_NOUN 3\ncat 4\n")
    assert import_file(path, strip_marks=True).part.keys == ["run", "run_NOUN", "cat_NOUN", "cat"]
    path.write_text("/c/de/die 1\n/c/en/die 2\n/c/en/cat 3\n")
    with pytest.raises(InputError, match=r"2 languages \(en, de\); keep one with --language"):
        import_file(path, strip_marks=True)
    part = import_file(path, language="en").part
    assert (part.keys, part.matrix.tolist()) == (["die", "cat"], [[2], [3]])
    path.write_text("vitamin_A 1\ncat 2\ndog 3\n")
    assert import_file(path).notes == []
    assert import_file(path, strip_marks=True).part.keys[0] == "vitamin_A"


def test_a_model2vec_folder_is_named_with_a_way_out(tmp_path):
    for name in ("model.safetensors", "tokenizer.json", "config.json"):
        (tmp_path / name).touch()
    with pytest.raises(TableError, match=r"model2vec.*numpy\.savez.*model\.encode\(words\)"):
        convert(tmp_path, tmp_path.with_name("out"))
