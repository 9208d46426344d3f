"""The English table's dictionaries, fetched from a server of the test's own."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from staticlookup import InputError
from staticlookup_builder.release import fetch, vocabulary

YAML = b"""
00000001-n: {ili: i1, members: [cat], definition: [a feline]}
90000002-n:
  members: [selfie, 'on']
  definition:
  - a photograph
    of oneself
"""
TEXT = b"selfie|on\ta photograph of oneself\n"


class Files(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(YAML)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def address(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Files) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_only_the_added_synsets_are_taken(address, tmp_path):
    path = fetch.fetch_new_senses(tmp_path, fetch.Download("new.tsv", address, hashlib.sha256(TEXT).hexdigest()))
    assert path.read_bytes() == TEXT
    assert vocabulary.read_new_senses(path)["selfie"] == ["a photograph of oneself"]


@pytest.mark.parametrize(
    "get", [fetch.Download.fetch, lambda download, folder: fetch.fetch_new_senses(folder, download)]
)
def test_other_contents_are_refused_and_not_kept(address, tmp_path, get):
    with pytest.raises(InputError, match="not match"):
        get(fetch.Download("new.tsv", address, "0" * 64), tmp_path)
    assert not list(tmp_path.iterdir())
