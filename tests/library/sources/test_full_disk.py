"""The system itself refuses the writes, through a limit on the size of files."""

from contextlib import contextmanager

import pytest

import staticlookup
from tests.library.sources.conftest import Refused

resource = pytest.importorskip("resource")


@pytest.fixture(autouse=True)
def _no_bytecode(monkeypatch):
    """A module that is first imported under the limit would leave a truncated .pyc file behind."""
    monkeypatch.setattr("sys.dont_write_bytecode", True)


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("saved", lambda _, table, target: staticlookup.load(table).save(target)),
        ("compact", lambda convert, table, target: convert(table, target, "--dtype=int8", "--compact")),
        ("v.txt", lambda _, table, target: staticlookup.load(table).save_word2vec_format(target)),
        ("v.bin.gz", lambda convert, table, target: convert(table, target, "--to=word2vec-binary", "--overwrite")),
        (
            "v.tsv",
            lambda convert, table, target: convert(table, target, "--to=projector", "--level=synset", "--overwrite"),
        ),
    ],
    ids=["save", "compact", "text", "gzip", "projector"],
)
def test_what_was_there_stays_and_the_message_says_what_to_do(convert, table, tmp_path, name, write):
    out = tmp_path / "out"
    write(convert, table, out / name)
    largest = max(path.stat().st_size for path in out.rglob("*") if path.is_file())
    for path in out.rglob("*"):
        if path.is_file() and path.name != "manifest.json":
            path.write_text("the earlier one")
    before = contents(out)
    for size in (0, largest // 4, largest // 2, largest - 20):
        with pytest.raises((OSError, Refused), match=f"cannot write .*{name}: .*free some space"), room_for(size):
            write(convert, table, out / name)
        assert contents(out) == before


def test_a_vector_file_with_no_room_for_its_copy(tmp_path, user_cache):
    (tmp_path / "v.txt").write_text("cat 1 0\n")
    with pytest.raises(staticlookup.InputError, match=r"\(File too large\); run `staticlookup convert"), room_for(100):
        staticlookup.load(tmp_path / "v.txt")
    assert not any(contents(user_cache).values())
    assert "cat" in staticlookup.load(tmp_path / "v.txt")


def test_a_download_with_no_room(hub, table):
    hub.put("owner/vectors", table)
    with pytest.raises(staticlookup.TableError, match=r"words\.safetensors.*free some space"), room_for(8000):
        staticlookup.load("owner/vectors")
    assert "bank" in staticlookup.load("owner/vectors")
