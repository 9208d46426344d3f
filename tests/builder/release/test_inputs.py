"""A release's pinned inputs, from copies and from a server of the test's own."""

import hashlib
import lzma
import shutil
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import requests

from staticlookup_builder.release.fetch import new_senses
from staticlookup_builder.release.vocabulary import read_new_senses

PARTS = {f"wiki_{number}": f"<doc>\r\nárticle {number}\n</doc>\n".encode() for number in range(50, 53)}
TEXT = b"".join(PARTS.values())
NOTE, LIST = b"A note.\n", b"one\ntwo\n"


def sha256(contents):
    return hashlib.sha256(contents).hexdigest()


@pytest.fixture
def served(tmp_path):
    files = {f"AB/{name}": text for name, text in PARTS.items()} | {"note.md": NOTE, "data/lists/deep/a.txt": LIST}
    for name, text in files.items():
        (path := tmp_path / "served" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text)
    with tarfile.open(tmp_path / "served" / "data.tar.bz2", "w:bz2") as archive:
        archive.add(tmp_path / "served" / "data", "data")
    return tmp_path / "served"


@pytest.fixture
def release(builder, served, tmp_path, monkeypatch):
    """Runs a release whose one stage needs all the inputs."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "pairs.csv").write_text("a,b,score\ncat,dog,7\ncar,truck,8\ncat,car,1\nsun,moon,6\n")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        (tmp_path / "release.toml").write_text(f"""
            [stages.scores]
            make = "stages.score"
            table = "{{library/_bundled}}"
            tasks = ["{{./pairs.csv}}"]
            needs = ["{{inputs/corpus/*.xz}}", "{{inputs/note.md}}", "{{inputs/data}}"]

            [inputs]
            "note.md" = {{ address = "{address}/note.md", sha256 = "{sha256(NOTE)}" }}
            [inputs."data.tar.bz2"]
            address = "{address}/data.tar.bz2"
            sha256 = "{sha256((served / "data.tar.bz2").read_bytes())}"
            [inputs."corpus/shard.txt.xz"]
            address = "{address}/AB"
            sha256 = "{sha256(TEXT)}"
            make = "fetch.wikipedia_shard"
            first = 50
            files = 3
            compress = true

            [archives.data]
            file = "data.tar.bz2"
            root = "data"
            members.lists = "{sha256(f"{sha256(LIST)}  deep/a.txt".encode() + bytes([10]))}"
        """)
        yield partial(builder, "release", tmp_path / "out", "--recipe", tmp_path / "release.toml")
        server.shutdown()


@pytest.fixture
def copies(served, tmp_path):
    """Under other names and in other forms, with nothing left to download."""
    (folder := tmp_path / "copies" / "below").mkdir(parents=True)
    (folder / "renamed.txt").write_bytes(NOTE)
    (folder / "shard.txt.xz").write_bytes(lzma.compress(TEXT, preset=0))
    shutil.make_archive(folder / "lists", "zip", served / "data", "lists")
    shutil.rmtree(served)
    return folder


def check_inputs(out):
    assert lzma.decompress((out / "inputs/corpus/shard.txt.xz").read_bytes()) == TEXT
    assert (out / "inputs/note.md").read_bytes() == NOTE
    assert (out / "inputs/data/lists/deep/a.txt").read_bytes() == LIST
    assert (out / "scores/scores.json").is_file()


def test_inputs_are_fetched_joined_and_unpacked(release, tmp_path):
    assert release() is None
    check_inputs(tmp_path / "out")
    (tmp_path / "out/inputs/note.md").write_text("edited")
    assert "note.md does not match its checksum; delete it" in release("--redo", "scores")
    assert (tmp_path / "out/inputs/note.md").read_text() == "edited"


def test_copies_are_found_by_name_or_checksum(release, copies, tmp_path, capsys):
    assert release("--copies", copies.parent, "--dry-run") is None
    assert "inputs: 3 to copy, 0 to fetch" in capsys.readouterr().out
    assert release("--copies", copies.parent) is None
    check_inputs(tmp_path / "out")


def test_every_missing_input_and_bad_copy_is_named_before_any_stage(release, copies, tmp_path):
    (copies / "shard.txt.xz").write_bytes(lzma.compress(TEXT)[:-20])
    (copies / "lists.zip").write_bytes(b"cut short")
    (copies / "renamed.txt").unlink()
    error = release("--copies", copies)
    assert f"{copies / 'shard.txt.xz'} does not match" in error
    assert f"{copies / 'lists.zip'} does not match" in error
    assert "inputs/note.md: cannot fetch" in error and "404" in error
    assert not (tmp_path / "out/scores").exists()
    assert not [path for path in (tmp_path / "out/inputs").rglob("*") if path.is_file()]


def test_a_changed_source_is_not_kept(release, served, tmp_path):
    (served / "AB/wiki_51").write_text("vandalised")
    assert "did not match the checksum" in release()
    assert not list((tmp_path / "out/inputs/corpus").iterdir())


def test_only_the_synsets_that_open_english_wordnet_added_are_taken(tmp_path):
    source = b"""
00000001-n: {ili: i1, members: [cat], definition: [a feline]}
90000002-n:
  members: [selfie, 'on']
  definition:
  - a photograph
    of oneself
"""
    (path := tmp_path / "new.tsv").write_bytes(new_senses(lambda address: source, "folder"))
    assert path.read_bytes() == b"selfie|on\ta photograph of oneself\n"
    assert read_new_senses(path)["selfie"] == ["a photograph of oneself"]


def test_a_server_that_cannot_be_reached_is_tried_once(release, monkeypatch):
    asked = []

    def refuse(session, address, **options):
        asked.append(address)
        raise requests.ConnectionError

    monkeypatch.setattr(requests.Session, "get", refuse)
    assert (release().count("cannot be reached"), len(asked)) == (3, 1)
