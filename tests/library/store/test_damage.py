import gzip
import os
import random
import shutil
import sys
import tracemalloc

import numpy as np
import pytest

import staticlookup
from staticlookup import TableError
from staticlookup._store import read
from staticlookup._store.read import StoredTable
from tests.library.faults.fuzzing import with_bytes_changed, with_value_changed
from tests.tables import (
    alter_header,
    alter_manifest,
    alter_tensors,
    replace_file,
    replace_header,
    split_header,
)


def assert_refused(folder, message):
    """With our error, and with no memory taken on the table's word."""
    tracemalloc.start()
    try:
        with pytest.raises(TableError, match=message):
            StoredTable(folder).read()
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["words.safetensors", "words.keys.txt", "synsets.gloss.txt", "transform.safetensors"])
@pytest.mark.parametrize("change", ["cut", "emptied", "longer", "missing", "a folder"])
def test_a_file_of_the_wrong_size_is_named_on_opening(folder, name, change):
    content = (folder / name).read_bytes()
    (folder / name).unlink()
    if change == "a folder":
        (folder / name).mkdir()
    elif change != "missing":
        (folder / name).write_bytes({"cut": content[:-1], "emptied": b"", "longer": content + b"\n"}[change])
    with pytest.raises(TableError, match=f"{name} (is missing|has .* bytes, but the manifest says {len(content):,})"):
        StoredTable(folder)


def test_files_that_git_left_unfinished_or_changed_are_explained(folder):
    keys = folder / "words.keys.txt"
    original = keys.read_bytes()
    keys.write_bytes(original.replace(b"\n", b"\r\n"))
    assert_refused(folder, "line endings")
    keys.write_bytes(original)
    (folder / "words.safetensors").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")
    assert_refused(folder, "git lfs pull")


@pytest.mark.skipif(sys.platform == "win32", reason="needs named pipes")
@pytest.mark.parametrize("name", ["manifest.json", "words.keys.txt"])
def test_a_pipe_is_not_waited_for(folder, name):
    (folder / name).unlink()
    os.mkfifo(folder / name)
    assert_refused(folder, name)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"format_version": 99, "parts": "of a new kind"}, "format version 99.*upgrade staticlookup"),
        ({"format_version": 0}, "format version 0.*build the table again"),
        ({"format_version": "1"}, "'format_version' should be of type int"),
        ({"format": "other"}, "not the manifest of a staticlookup table"),
        ({"dimensions": 4}, r"'vectors' of shape \(4, 4\), found float32 of shape \(4, 3\)"),
        ({"dimensions": 10**12}, "the limit is 1 to 65,536"),
        ({"dimensions": True}, "should be of type int"),
        ({"dtype": "float16"}, "the vectors are float32, but the manifest says float16"),
        ({"dtype": "object"}, "not one of"),
        ({"compact": True}, r"does not list words\.keys\.txt\.gz"),
        ({"parts": {"words": 5}}, r"shape \(5, 3\)"),
        ({"parts": {"words": 10**8}}, r"shape \(100000000, 3\)"),
        ({"parts": {"words": 10**15}}, "the limit is 100,000,000"),
        ({"parts": {"words": -1}}, "claims -1 keys"),
        ({"parts": {"../words": 4}}, "unknown part"),
        ({"parts": {}}, "has no parts"),
        ({"files": {"words.safetensors": 3}}, "needs 'bytes' and 'sha256'"),
        ({"files": {}}, r"does not list words\.safetensors"),
        ({"about": {"steps": 3}}, "'steps' in 'about' should be of type list, found 3"),
        ({"about": {"score": float("nan")}}, "NaN is not a finite number"),
    ],
)
def test_a_manifest_that_does_not_fit(folder, fields, message):
    alter_manifest(folder, lambda manifest: manifest.update(fields))
    assert_refused(folder, message)


@pytest.mark.parametrize("content", [b"", b"{", b"[]", b"\xff\xfe\xfd", b"[" * 100_000, b"9" * 10_000], ids=len)
def test_a_manifest_that_is_not_one(folder, content):
    (folder / "manifest.json").write_bytes(content)
    assert_refused(folder, "manifest.json is not")


def test_a_huge_manifest_is_not_read(folder):
    os.truncate(folder / "manifest.json", 1 << 30)
    assert_refused(folder, "larger than the limit")


def test_a_manifest_saved_by_a_windows_editor(folder):
    manifest = folder / "manifest.json"
    manifest.write_bytes(b"\xef\xbb\xbf" + manifest.read_bytes().replace(b"\n", b"\r\n"))
    assert StoredTable(folder).manifest.dimensions == 3


@pytest.mark.parametrize("name", ["../a.txt", "/a.txt", "a/b.txt", "..\\a.txt", "C:a.txt", "..", "a.txt\n", "a." * 200])
def test_a_manifest_cannot_point_outside_its_folder(folder, name):
    alter_manifest(folder, lambda fields: fields["files"].update({name: {"bytes": 1, "sha256": ""}}))
    assert_refused(folder, "never points outside its folder")


def move_and_link(path, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    path.rename(target)
    path.symlink_to(os.path.relpath(target, path.parent))


def test_a_link_cannot_lead_outside_the_folder(folder, tmp_path):
    move_and_link(folder / "words.keys.txt", folder / "inside" / "keys")
    assert "cat" in staticlookup.load(folder)
    move_and_link(folder / "inside" / "keys", tmp_path / "private.txt")
    assert_refused(folder, r"is a link to .*private\.txt; a table never points outside")


def test_the_links_of_the_hubs_cache_are_followed(folder, tmp_path):
    repository = tmp_path / "hub" / "datasets--owner--name"
    snapshot = shutil.copytree(folder, repository / "snapshots" / "abc")
    for path in list(snapshot.iterdir()):
        move_and_link(path, repository / "blobs" / f"of-{path.name}")
    move_and_link(repository / "blobs" / "of-words.safetensors", tmp_path / "hub" / "blobs" / "ab" / "abc")
    assert staticlookup.load(snapshot)["cat"].tolist() == [1, 0, 0]
    move_and_link(repository / "blobs" / "of-words.keys.txt", tmp_path / "hub" / "private.txt")
    assert_refused(snapshot, "never points outside")


@pytest.mark.parametrize(
    "entry",
    [
        {"shape": [10**12, 10**12]},
        {"shape": [10**9, 3], "data_offsets": [0, 12 * 10**9]},
        {"shape": [-4, -3]},
        {"shape": [4.0, 3]},
        {"shape": [10**300] * 2_000},
        {"shape": [0, 2**70]},
        {"shape": "43"},
        {"data_offsets": [-48, 0]},
        {"data_offsets": [4, 52]},
        {"data_offsets": None},
        {"dtype": "O"},
        {"dtype": "F64"},
    ],
    ids=lambda entry: f"{entry!s:.40}",
)
def test_a_header_that_promises_too_much(folder, entry):
    alter_header(folder / "words.safetensors", lambda header: header["vectors"].update(entry))
    assert_refused(folder, r"words\.safetensors: ")


@pytest.mark.parametrize("start", [b"", b"\x01", b"\xff" * 8, (2**40).to_bytes(8, "little")])
def test_a_header_of_an_absurd_length(folder, start):
    replace_file(folder / "words.safetensors", start)
    assert_refused(folder, "the header claims")


def test_bytes_that_belong_to_no_tensor(folder):
    replace_file(folder / "words.safetensors", (folder / "words.safetensors").read_bytes() + b"more")
    assert_refused(folder, "the tensors end at byte")


def test_an_unpadded_header_is_read(folder):
    replace_header(folder / "words.safetensors", split_header(folder / "words.safetensors")[0] + b" ")
    assert staticlookup.load(folder)["naïve"].tolist() == [7, 7, -7]


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize(("table", "tensor"), [("folder", "vectors"), ("compact", "scales")])
def test_nan_in_a_stored_row_never_reaches_an_answer(request, table, tensor, value):
    folder = request.getfixturevalue(table)
    alter_tensors(folder / "words.safetensors", lambda tensors: tensors[tensor].put(0, value))
    table = staticlookup.load(folder)
    for use in (lambda: table["cat"], lambda: table.most_similar("Cat"), lambda: table.rank("Cat", "naïve")):
        with pytest.raises(TableError, match=r"words\.safetensors: a vector holds NaN or infinity"):
            use()


@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e38])
def test_no_table_is_derived_from_a_damaged_value(folder, tmp_path, value):
    alter_tensors(folder / "words.safetensors", lambda tensors: tensors["vectors"].put(0, value))
    assert_refused(folder, r"words\.safetensors: a vector holds NaN")
    with pytest.raises(TableError, match="a vector holds NaN"):
        staticlookup.load(folder).save(tmp_path / "smaller", dimensions=2)


def test_a_stored_key_that_appears_twice_cannot_be_saved_again(folder, tmp_path):
    replace_file(folder / "words.keys.txt", (folder / "words.keys.txt").read_bytes().replace(b"Cat", b"cat"))
    with pytest.raises(staticlookup.InputError, match="'cat' appears twice"):
        staticlookup.load(folder).save(tmp_path / "again")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda keys: keys.replace(b"\n", b" ", 1), "expected 4 lines, found 3"),
        (lambda keys: keys + b"more\n", "does not hold the 4 lines"),
        (lambda keys: keys.replace(b"c", b"\xff"), "not UTF-8"),
    ],
)
def test_keys_that_do_not_fit(folder, change, message):
    replace_file(folder / "words.keys.txt", change((folder / "words.keys.txt").read_bytes()))
    assert_refused(folder, message)


def test_a_key_index_that_points_past_the_keys(folder):
    alter_tensors(folder / "words.safetensors", lambda tensors: tensors["index.members"].fill(4))
    with pytest.raises(TableError, match="the key index is damaged"):
        staticlookup.load(folder)["cat"]


@pytest.mark.parametrize("row", [1, -3, 2**31 - 1])
def test_a_shared_row_that_does_not_exist(compact, row):
    alter_tensors(compact / "senses.safetensors", lambda tensors: tensors["rows"].put(0, row))
    assert_refused(compact, "points to a row that does not exist")


@pytest.mark.parametrize(
    ("packed", "message"),
    [
        (b"plain text", "is damaged"),
        (gzip.compress(b"a\nb\nc\nd\n")[:-3], "is cut short"),
        (gzip.compress(b"\n" * (1 << 20)), "does not hold the 4 lines"),
        (gzip.compress(bytes(20 << 20), 1), "unpacks to more than the limit"),
    ],
    ids=["plain", "cut", "empty lines", "bomb"],
)
def test_compressed_text_that_does_not_fit(compact, monkeypatch, packed, message):
    monkeypatch.setattr(read, "MAX_COMPACT_TEXT_BYTES", 1 << 20)
    replace_file(compact / "words.keys.txt.gz", packed)
    assert_refused(compact, message)


def answers(folder):
    table = StoredTable(folder)
    table.read()
    parts = map(table.part, ["words", "senses", "synsets"])
    return [{key: part.take([part.keys.find(key)]).tolist() for key in part.keys} for part in parts]


@pytest.mark.parametrize("change", [with_bytes_changed, with_value_changed])
@pytest.mark.parametrize("name", ["manifest.json", "words.safetensors", "senses.safetensors"])
@pytest.mark.parametrize("table", ["folder", "compact"])
def test_our_error_or_the_right_result(request, table, name, change):
    """Whatever is done to a manifest or a header."""
    folder, dice, rounds = request.getfixturevalue(table), random.Random(0), 150
    path, expected, refused = folder / name, answers(folder), 0
    original = path.read_bytes() if name == "manifest.json" else split_header(path)[0]
    for _ in range(rounds):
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
    assert refused > rounds / 4
