import os
import pickle
import shutil
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing

import numpy as np
import pytest

import staticlookup
from staticlookup import InputError, Table, TableError
from staticlookup._sources import names, opening
from staticlookup.documents import Index, _segments, _storage

TEXTS = ["the cat", "", 'a "river"\n\0 москва \ud83d', "money on the bank. " * 60]


@pytest.fixture
def saved(table, tmp_path):
    Index(TEXTS, table, sources=["a", None, "c", "d"]).save(tmp_path / "index")
    return tmp_path / "index"


def members(folder):
    with closing(sqlite3.connect(folder / "index.sqlite")) as connection:
        return {(segment, name): raw for segment, name, _, raw in connection.execute("SELECT * FROM members")}


def rewrite(folder, name, change):
    """With a checksum that fits."""
    segment, raw = next((segment, change(raw)) for (segment, own), raw in members(folder).items() if own == name)
    crc = zlib.crc32(f"{segment}/{name}".encode() + raw)
    with closing(sqlite3.connect(folder / "index.sqlite")) as connection, connection:
        connection.execute("UPDATE members SET data = ?, crc = ? WHERE name = ?", (raw, crc, name))


def test_an_opened_index_answers_as_it_did_and_takes_more(saved, table):
    index = Index.open(saved)
    assert [index.text(i) for i in range(len(index))] == TEXTS
    assert index.search("river") == Index(TEXTS, table, sources=["a", None, "c", "d"]).search("river")
    index.add(["elephant"])
    index.save(saved)
    assert Index.open(str(saved)).search("elephant")[0].index == 4
    assert [path.name for path in saved.iterdir()] == ["index.sqlite"]


@pytest.mark.parametrize("count", [0, 7, 30])
def test_any_number_of_segments_comes_back(random_table, random_texts, tmp_path, monkeypatch, count):
    monkeypatch.setattr(_segments, "MOST_ROWS", 7)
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
        assert Index.open(saved).search("the cat", mode="vector")[0].score == pytest.approx(1)


def test_an_index_outlives_a_change_to_its_terms(saved, monkeypatch):
    monkeypatch.setattr("staticlookup._text.terms.Terms._stem", lambda _, word: word[::-1])
    with pytest.warns(UserWarning, match="encoded again"):
        assert Index.open(saved).search("cat", mode="keyword")[0].index == 0


@pytest.mark.parametrize("is_first", [False, True])
def test_a_kill_while_saving_leaves_what_was_there(saved, folder, tmp_path, is_first):
    target = tmp_path / "new" if is_first else saved
    script = (
        "import os, sys; from staticlookup.documents import Index, _storage\n"
        "write = _storage._write; _storage._write = lambda *given: (write(*given), os.kill(os.getpid(), 9))\n"
        "Index(['dog ' * 10**6], sys.argv[2]).save(sys.argv[1])"  # more than SQLite holds back in memory
    )
    assert subprocess.run([sys.executable, "-c", script, target, folder]).returncode == -9
    assert is_first or (saved / "index.sqlite-wal").stat().st_size > 1e5
    assert _storage.is_index(target) != is_first
    index = Index.open(saved)
    assert [index.text(i) for i in range(len(index))] == TEXTS
    index.save(target)
    assert [path.name for path in target.iterdir()] == ["index.sqlite"]


def test_a_change_writes_only_its_segment_and_leaves_no_trace(random_table, random_texts, tmp_path, monkeypatch):
    monkeypatch.setattr(_segments, "MOST_ROWS", 50)
    texts = random_texts(500)
    texts[120] = "a secret"
    Index(texts, random_table, ids=range(500)).save(tmp_path)
    before, index = members(tmp_path), Index.open(tmp_path)
    assert b"a secret" in (tmp_path / "index.sqlite").read_bytes()
    index.add(["balbo", texts[400]], ids=[120, 400])
    index.save(tmp_path)
    after = members(tmp_path)
    assert len(after) == len(before) and len({segment for segment, _ in after.keys() - before.keys()}) == 1
    assert b"a secret" not in (tmp_path / "index.sqlite").read_bytes()


@pytest.mark.parametrize("event", ["nothing", "pickle", "fork", "deletion"])
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
def test_a_large_index_is_read_late_but_as_it_was_opened(random_table, random_texts, tmp_path, monkeypatch, event):
    monkeypatch.setattr(_segments, "MOST_ROWS", 50)
    monkeypatch.setattr(_storage, "_READ_AT_ONCE", 0)
    made, folder = Index(random_texts(300), random_table, ids=range(300)), tmp_path / "index"
    made.save(folder)
    reader, writer = Index.open(folder), Index.open(folder)
    assert not reader._contents.segments[-1]._members
    writer.remove(range(100, 300))
    writer.save(folder)
    if event == "pickle":
        reader = pickle.loads(pickle.dumps(reader))
    elif event == "deletion":
        shutil.rmtree(folder)
        writer.save(folder)
    elif event == "fork":
        if not (child := os.fork()):
            os._exit(reader.search("balbo", 300) != made.search("balbo", 300))
        assert os.waitpid(child, 0)[1] == 0
    assert reader.search("balbo", 300) == made.search("balbo", 300)
    assert len(Index.open(folder).search("balbo", 300)) == 100
    del writer
    _storage.finish_reading()
    assert [path.name for path in folder.iterdir()] == ["index.sqlite"]


def test_an_index_in_a_read_only_folder_opens(saved, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # since root may write anywhere
    changed = saved.stat().st_mtime_ns
    index = Index.open(saved)
    assert (index.search("cat")[0].index, saved.stat().st_mtime_ns) == (0, changed)
    with pytest.raises(PermissionError, match="read-only"):
        index.save(saved)


def test_nothing_of_the_users_is_replaced(table, tmp_path):
    (path := tmp_path / "index.sqlite").write_text("mine")
    for target, message in ((tmp_path, "not replaced"), (path, "is a file")):
        with pytest.raises(InputError, match=message):
            Index(TEXTS, table).save(target, overwrite=True)
    path.rename(tmp_path / "index.zip")
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE members (name)")
    with pytest.raises(InputError, match="not replaced"):
        Index(TEXTS, table).save(tmp_path)
    path.rename(tmp_path / "club.sqlite")
    with pytest.raises(InputError, match="no saved index"):
        Index.open(tmp_path)
    Index(TEXTS, table).save(tmp_path)
    assert (tmp_path / "index.zip").read_text() == "mine"


@pytest.mark.parametrize("size", [0, 100, 20_000])
def test_an_index_that_was_cut_short_can_be_made_again(saved, table, size):
    os.truncate(saved / "index.sqlite", size)
    Index(["river"], table).save(saved, overwrite=True)
    assert Index.open(saved).text(0) == "river"


def test_a_later_version_is_neither_read_nor_replaced(saved, table):
    with closing(sqlite3.connect(saved / "index.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 3")
    for call in (Index.open, Index(TEXTS, table).save):
        with pytest.raises(InputError, match=r"version 3.*upgrade"):
            call(saved)


@pytest.mark.parametrize(
    ("name", "change"),
    [("about", lambda raw: b"[]"), ("codes", lambda raw: raw[:-4]), ("firsts", lambda raw: raw[::-1])],
)
def test_an_index_that_was_altered(saved, name, change):
    rewrite(saved, name, change)
    with pytest.raises(InputError, match="damaged"):
        Index.open(saved)


def test_any_damage_gives_an_error_or_the_same_answers(saved, table):
    sound, expected = (saved / "index.sqlite").read_bytes(), Index.open(saved).search("cat")
    random, refused = np.random.default_rng(0), 0
    for place in random.choice(np.flatnonzero(np.frombuffer(sound, np.uint8)), size=200).tolist():
        ending = bytes([sound[place] ^ random.integers(1, 256)]) + sound[place + 1 :] if place % 5 else b""
        (saved / "index.sqlite").write_bytes(sound[:place] + ending)
        try:
            assert Index.open(saved, table).search("cat") == expected
        except InputError:
            refused += 1
    assert refused > 150
