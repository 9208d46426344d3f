import struct
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import staticlookup
from tests.library.sources.conftest import Refused

KEYS = ["café", "ice cream", "null"]
VECTORS = np.array([[1, 0.5], [0, -0.25], [3, 2]], np.float32)


@pytest.fixture
def read(convert, tmp_path):
    def read(path, *flags):
        notes = convert(path, tmp_path / "imported", *flags)
        table = staticlookup.load(tmp_path / "imported")
        return SimpleNamespace(keys=list(table), vectors=table.vectors.tolist(), notes=notes)

    return read


def is_right(imported):
    return (imported.keys, imported.vectors) == (KEYS, VECTORS.tolist())


@pytest.mark.parametrize("layout", ["index", "named index", "row numbers", "key last", "remarks"])
@pytest.mark.parametrize(
    ("write", "name"), [("to_csv", "a.csv.gz"), ("to_excel", "a.xlsx"), ("to_parquet", "a.parquet")]
)
def test_a_frame_of_vectors_is_read_in_every_format(read, tmp_path, write, name, layout):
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
    assert is_right(read(tmp_path / name))


def test_parquet_may_hold_each_vector_as_a_list(read, tmp_path):
    frame = pd.DataFrame({"count": [7, 8, 9], "gloss": ["a", "b", "c"], "key": KEYS, "embedding": list(VECTORS)})
    frame.to_parquet(path := tmp_path / "a.parquet")
    assert is_right(imported := read(path))
    assert "the keys from column 3 ('key'); the vectors from column 4 ('embedding')" in imported.notes[0]
    assert read(path, "--word-column=gloss").keys == ["a", "b", "c"]
    frame.assign(embedding=[[1.0, 2.0], [1.0], None]).to_parquet(path)
    with pytest.raises(Refused, match="row 2: expected 2 numbers, found 1"):
        read(path)
    frame[["key"]].to_parquet(path)
    with pytest.raises(Refused, match=r"expected a column of keys, and either .* found 'key'"):
        read(path)


@pytest.mark.parametrize(
    "arrays",
    [
        {"keys": KEYS, "vectors": VECTORS, "glosses": ["a", "b", "c"], "other": VECTORS * 2},
        {"w": KEYS, "X": VECTORS.T, "counts": [7, 8, 9]},
        dict(zip(KEYS, VECTORS, strict=True)),
    ],
)
def test_numpys_archives_are_read(read, tmp_path, arrays):
    np.savez_compressed(tmp_path / "v.npz", **arrays)
    assert is_right(read(tmp_path / "v.npz"))


def test_a_matlab_file_is_read(read, tmp_path):
    savemat(tmp_path / "v.mat", {"words": np.array(KEYS, object), "E": VECTORS})
    assert is_right(read(tmp_path / "v.mat"))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"vectors": VECTORS}, r"found 'vectors' \(3, 2\); name them 'keys' and 'vectors'"),
        ({"keys": KEYS, "a": VECTORS, "b": VECTORS}, "expected one array of keys and one matrix"),
        ({"keys": np.array(KEYS, object), "vectors": VECTORS}, "holds Python objects.*dtype=str"),
    ],
)
def test_an_archive_that_does_not_tell_its_keys_and_vectors_is_refused(read, tmp_path, arrays, message):
    np.savez(tmp_path / "v.npz", **arrays)
    with pytest.raises(Refused, match=message):
        read(tmp_path / "v.npz")


@pytest.mark.parametrize(("encoding", "named"), [("utf-16", None), ("utf-16-le", "utf-16-le"), ("cp1252", "cp1252")])
def test_text_in_another_encoding_is_read(read, tmp_path, encoding, named):
    (tmp_path / "a.txt").write_bytes("3 2\ncafé 1 0.5\nice cream 0 -0.25\nnull 3 2\n".encode(encoding))
    assert is_right(read(tmp_path / "a.txt", *([f"--encoding={named}"] if named else [])))


@pytest.mark.parametrize("signature", [b"", struct.pack("<ii", 793712314, 12)])
@pytest.mark.parametrize("dimensions", [4, 10, 300])
def test_a_fasttext_model_of_any_age_is_named(read, tmp_path, signature, dimensions):
    settings = struct.pack("<12id", dimensions, 5, 5, 5, 5, 1, 2, 2, 2_000_000, 3, 6, 100, 1e-4)
    (tmp_path / "a.bin").write_bytes(signature + settings + b"the\0" + bytes(99))
    with pytest.raises(Refused, match=r"is a whole fastText model; use the \.vec file"):
        read(tmp_path / "a.bin")


@pytest.mark.parametrize("form", ["/c/en/{}", "{}_NOUN", "{}|NOUN", "{}-n"])
def test_affixes_of_keys_are_pointed_out_and_stripped_on_request(read, tmp_path, form):
    (path := tmp_path / "a.txt").write_text(f"{form.format('cat')} 1 0\n{form.format('hot_dog')} 1 1\n")
    kept = read(path)
    assert "--strip-marks" in kept.notes[0] and form.format("cat") in kept.keys
    assert read(path, "--strip-marks").keys == ["cat", "hot_dog"]


def test_stripping_loses_no_row_but_those_of_other_languages(read, tmp_path):
    (path := tmp_path / "a.txt").write_text("run_VERB 1\nrun_NOUN 2\ncat_NOUN 3\ncat 4\n")
    assert read(path, "--strip-marks").keys == ["run", "run_NOUN", "cat_NOUN", "cat"]
    path.write_text("/c/de/die 1\n/c/en/die 2\n/c/en/cat 3\n")
    with pytest.raises(Refused, match=r"2 languages \(en, de\); keep one with --language"):
        read(path, "--strip-marks")
    part = read(path, "--language=en")
    assert (part.keys, part.vectors) == (["die", "cat"], [[2], [3]])
    path.write_text("vitamin_A 1\ncat 2\ndog 3\n")
    assert read(path).notes == []
    assert read(path, "--strip-marks").keys[0] == "vitamin_A"


def test_a_model2vec_folder_is_named_with_a_way_out(convert, tmp_path):
    for name in ("model.safetensors", "tokenizer.json", "config.json"):
        (tmp_path / name).touch()
    with pytest.raises(Refused, match=r"model2vec.*numpy\.savez.*model\.encode\(words\)"):
        convert(tmp_path, tmp_path.with_name("out"))
