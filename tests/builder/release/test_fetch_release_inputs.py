"""The corpus's download, against a server of the test's own."""

import hashlib
import lzma
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from staticlookup import InputError
from staticlookup_builder.release.fetch import Shard, fetch_shard

FILES = {f"wiki_{number}": f"<doc>\r\nárticle {number}\n</doc>\n".encode() for number in range(50, 100)}
TEXT = b"".join(FILES.values())
SHARD = Shard("AB", 50, hashlib.sha256(TEXT).hexdigest())


@pytest.fixture
def served(tmp_path):
    (folder := tmp_path / "served" / "AB").mkdir(parents=True)
    for name, text in FILES.items():
        (folder / name).write_bytes(text)
    return folder


@pytest.fixture
def fetch(served, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served.parent)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield partial(fetch_shard, SHARD, tmp_path / "corpus", f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


def test_a_shard_is_its_files_joined_and_a_copy_is_checked_not_fetched(fetch, served, tmp_path):
    fetch()
    [path] = (tmp_path / "corpus").iterdir()
    assert (path.name, lzma.decompress(path.read_bytes())) == ("enwiki-2015-AB_50-99.txt.xz", TEXT)
    (served / "wiki_50").unlink()
    fetch()
    for damaged in (path.read_bytes()[:-20], lzma.compress(TEXT[1:]), TEXT):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="does not match its checksum; delete it"):
            fetch()
        assert path.read_bytes() == damaged


def test_a_changed_or_missing_source_leaves_no_shard(fetch, served, tmp_path):
    (served / "wiki_70").write_text("vandalised")
    with pytest.raises(InputError, match="did not match the checksum"):
        fetch()
    (served / "wiki_70").unlink()
    with pytest.raises(InputError, match=r"cannot fetch .*404 .*/AB/wiki_70"):
        fetch()
    assert not list((tmp_path / "corpus").iterdir())
