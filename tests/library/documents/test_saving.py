import json
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import staticlookup
from staticlookup import InputError, Table, TableError
from staticlookup._sources import names, opening
from staticlookup.documents import Index, _storage

TEXTS = ["the cat", "", 'a "river"\n\0 москва \ud83d', "money on the bank. " * 60]


@pytest.fixture
def saved(table, tmp_path):
    Index(TEXTS, table, sources=["a", None, "c", "d"]).save(tmp_path / "index")
    return tmp_path / "index"


def rewrite(folder, name, change):
    with zipfile.ZipFile(folder / "index.zip") as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    with zipfile.ZipFile(folder / "index.zip", "w") as archive:
        for each, raw in members.items():
            archive.writestr(each, change(raw) if each == name else raw)


def test_an_opened_index_answers_as_it_did_and_takes_more(saved, table):
    index = Index.open(saved)
    assert [index.text(i) for i in range(len(index))] == TEXTS
    assert index.search("river") == Index(TEXTS, table, sources=["a", None, "c", "d"]).search("river")
    index.add(["elephant"])
    index.save(saved)
    assert Index.open(str(saved)).search("elephant")[0].index == 4
    assert [path.name for path in saved.iterdir()] == ["index.zip"]


@pytest.mark.parametrize("count", [0, 7, 30])
def test_any_number_of_blocks_comes_back(random_table, random_texts, tmp_path, monkeypatch, count):
    monkeypatch.setattr(_storage, "BLOCK_ROWS", 7)
    index = Index(random_texts(count), random_table)
    index.save(tmp_path)
    assert Index.open(tmp_path).search("balbo", 30) == index.search("balbo", 30)


def test_another_table_is_refused_unless_the_texts_are_encoded_again(saved, table, imported):
    with pytest.raises(TableError, match=f"another table .*{table.digest}.*{imported.digest}.*reencode"):
        Index.open(saved, imported)
    assert Index.open(saved, imported, reencode=True).search("dog")[0].source == "a"


def test_the_table_is_followed_until_it_is_lost_or_changed(folder, table, tmp_path):
    shutil.copytree(folder, tmp_path / "old/table")
    Index(TEXTS, tmp_path / "old/table").save(tmp_path / "old/index")
    new = (tmp_path / "old").rename(tmp_path / "new")
    assert len(Index.open(new / "index")) == 4
    table.save(new / "table", dimensions=4)
    with pytest.raises(TableError, match="another table"):
        Index.open(new / "index")
    shutil.rmtree(new / "table")
    with pytest.raises(TableError, match="no longer there"):
        Index.open(new / "index")
    assert len(Index.open(new / "index", folder)) == 4


def test_an_index_outlives_a_new_bundled_table(folder, table, tmp_path, monkeypatch):
    def bundle(place):
        for module in (names, opening):
            monkeypatch.setattr(module, "BUNDLED", place)

    bundle(folder)
    Index(TEXTS).save(tmp_path / "index")
    table.save(tmp_path / "next", dimensions=12)
    bundle(tmp_path / "next")
    with pytest.warns(UserWarning, match="encoded again"):
        index = Index.open(tmp_path / "index")
    assert (index.table.digest, index.search("cat")[0].index) == (staticlookup.load().digest, 0)


def test_an_index_outlives_a_change_to_encode(saved, monkeypatch):
    encode = Table.encode
    monkeypatch.setattr(Table, "encode", lambda table, texts: np.roll(encode(table, texts), 1, axis=-1))
    with pytest.warns(UserWarning, match="encoded again"):
        assert Index.open(saved).search("the cat")[0].score == pytest.approx(1)


@pytest.mark.parametrize("moment", ["zipfile.ZipFile.close", "os.fsync", "pathlib.Path.replace"])
def test_a_kill_while_saving_leaves_the_old_index(saved, folder, moment):
    script = (
        "import os, pathlib, sys, zipfile; from staticlookup.documents import Index, _storage\n"
        "index = Index(['dog'], sys.argv[2]); _storage.check_folder = id\n"
        f"{moment} = lambda *_: os.kill(os.getpid(), 9)\n"
        "index.save(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, saved, folder]).returncode == -9
    assert len(list(saved.iterdir())) > 1
    index = Index.open(saved)
    assert len(index) == len(TEXTS)
    index.save(saved)
    assert [path.name for path in saved.iterdir()] == ["index.zip"]


def test_nothing_of_the_users_is_replaced(table, tmp_path):
    (tmp_path / "index.zip").write_text("mine")
    for target, message in ((tmp_path, "not replaced"), (tmp_path / "index.zip", "is a file")):
        with pytest.raises(InputError, match=message):
            Index(TEXTS, table).save(target)
    (tmp_path / "index.zip").rename(tmp_path / "notes.txt")
    with pytest.raises(InputError, match="no saved index"):
        Index.open(tmp_path)
    Index(TEXTS, table).save(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("index.json", lambda raw: json.dumps(json.loads(raw) | {"version": 2}), "version 2.*upgrade"),
        ("index.json", lambda raw: "[]", "damaged"),
        ("texts.json", lambda raw: '["cat"]', "do not pair up"),
        ("wholes.vectors", lambda raw: raw[:-4], "damaged"),
        ("wholes.vectors", lambda raw: b"\xff" * len(raw), "NaN"),
        ("passages.spans", lambda raw: b"\x7f" * len(raw), "belongs to no text"),
    ],
)
def test_an_index_that_was_altered(saved, name, change, message):
    rewrite(saved, name, change)
    with pytest.raises(InputError, match=message):
        Index.open(saved)


def test_any_damage_gives_an_error_or_the_same_answers(saved, table):
    sound, expected = (saved / "index.zip").read_bytes(), Index.open(saved).search("cat")
    random, refused = np.random.default_rng(0), 0
    for place in random.integers(len(sound), size=300).tolist():
        ending = bytes([sound[place] ^ random.integers(1, 256)]) + sound[place + 1 :] if place % 5 else b""
        (saved / "index.zip").write_bytes(sound[:place] + ending)
        try:
            assert Index.open(saved, table).search("cat") == expected
        except InputError:
            refused += 1
    assert refused > 200
