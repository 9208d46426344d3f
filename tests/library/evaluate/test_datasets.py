"""Downloads, against a server of the test's own."""

import hashlib
import io
import re
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from staticlookup import InputError, StaticLookupError
from staticlookup.evaluate import _datasets, evaluate
from staticlookup.evaluate._datasets import DataFolder, Source
from staticlookup.evaluate._tasks.catalogue import GROUPS, TASKS, choose
from staticlookup_builder.study.cloze import MCRAE

PAIRS = b"cat\tdog\t9\ndog\tcar\t5\ncat\tbus\t1\n"
NAMES = {"rg65": "similarity/EN-RG-65.txt", "men": "similarity/EN-MEN-TR-3k.txt"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.server.status:  # otherwise the connection is dropped
            self.send_response(self.server.status)
            self.end_headers()
            self.wfile.write(self.server.bodies.get(self.path, self.server.body))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Serves two small stand-ins for public sets, to an empty cache."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.body, server.bodies = [], 200, PAIRS, {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        sources = [Source(name, hashlib.sha256(PAIRS).hexdigest(), task) for task, name in NAMES.items()]
        monkeypatch.setattr(_datasets, "_sources", lambda: sources)
        monkeypatch.setattr(_datasets, "_HOST", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(_datasets, "user_cache_path", lambda _: tmp_path)
        monkeypatch.delenv("STATICLOOKUP_DATA", raising=False)
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def test_a_set_is_downloaded_once_and_again_if_damaged(server, small_table):
    for _ in range(2):
        assert evaluate(small_table, "rg65").results[0].score == 1
    assert server.requests == ["/rg65"]
    (DataFolder().path / NAMES["rg65"]).write_bytes(PAIRS[:10])
    assert evaluate(small_table, "rg65").results[0].total == 3
    assert len(server.requests) == 2


@pytest.mark.parametrize(("status", "body", "message"), [(200, b"other", "checksum"), (404, b"", "404")])
def test_a_bad_download_is_not_kept(server, small_table, status, body, message):
    server.status, server.body = status, body
    with pytest.raises(StaticLookupError, match=f"cannot run rg65: .*{message}"):
        evaluate(small_table, "rg65")
    assert not [path for path in DataFolder().path.rglob("*") if path.is_file()]


def zipped(name, content):
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as writer:
        writer.writestr(name, content)
    return archive.getvalue()


def test_a_member_of_an_archive_is_taken_out_and_checked(server, small_table, monkeypatch):
    source = Source(NAMES["rg65"], hashlib.sha256(PAIRS).hexdigest(), "all.zip#sets/pairs.txt")
    monkeypatch.setattr(_datasets, "_sources", lambda: [source])
    for server.body in (b"no archive", zipped("other.txt", PAIRS), zipped("sets/pairs.txt", PAIRS[:10])):
        with pytest.raises(StaticLookupError, match="did not match the checksum"):
            evaluate(small_table, "rg65")
        assert not [path for path in DataFolder().path.rglob("*") if path.is_file()]
    server.body = zipped("sets/pairs.txt", PAIRS)
    assert evaluate(small_table, "rg65").results[0].score == 1
    assert set(server.requests) == {"/all.zip"}


def test_offline_tries_once_and_runs_what_is_at_hand(server, small_table, monkeypatch):
    evaluate(small_table, "rg65")
    server.requests, server.status = [], None
    monkeypatch.setattr(
        "staticlookup.evaluate._tasks.catalogue.GROUPS", {"some": [TASKS[n] for n in ("men", "rg65", "men-disjoint")]}
    )
    evaluation = evaluate(small_table, "some")
    assert [result.task for result in evaluation.results] == ["rg65"]
    assert [skip.task for skip in evaluation.skipped] == ["men", "men-disjoint"]
    assert re.search(r"cannot be reached; get it from http://\S+/men$", evaluation.skipped[0].reason)
    assert server.requests == ["/men"]


@pytest.mark.parametrize(("option", "variable"), [(True, "0"), (False, "1")])
def test_offline_mode_makes_no_request(server, small_table, monkeypatch, option, variable):
    monkeypatch.setenv("HF_HUB_OFFLINE", variable)
    with pytest.raises(StaticLookupError, match="downloads are off"):
        evaluate(small_table, "rg65", offline=option)
    assert not server.requests


def test_a_local_folder_is_checked_and_never_written(server, small_table, tmp_path, monkeypatch):
    monkeypatch.setenv("STATICLOOKUP_DATA", str(tmp_path / "data"))
    with pytest.raises(InputError, match="not a folder"):
        evaluate(small_table, "rg65")
    path = tmp_path / "data" / NAMES["rg65"]
    path.parent.mkdir(parents=True)
    path.write_bytes(PAIRS * 2)
    with pytest.raises(StaticLookupError, match="does not match its checksum"):
        evaluate(small_table, "rg65")
    assert (server.requests, path.read_bytes()) == ([], PAIRS * 2)


def test_every_file_is_pinned_and_belongs_to_a_task():
    datasets = [MCRAE, *(dataset for task in TASKS.values() for dataset in task.datasets)]
    used = {source for dataset in datasets for source in dataset.sources}
    used |= {*_datasets.ENGLISH_SPANISH.sources, *_datasets.ENGLISH_FRENCH.sources}  # benchmarks/languages.py
    assert used == set(_datasets._sources())
    assert all(re.fullmatch(r"[\w.-]+/[\w.-]+/[0-9a-f]{7,40}/\S+", source.address) for source in used)


def test_a_language_of_multi_simlex_is_taken_from_its_two_files(server, monkeypatch):
    server.bodies = {
        "/words": "ID,ENG 1,ENG 2,PoS,SPA 1,SPA 2\r\n1,arm,muscle,nouns,brazo,músculo\r\n".encode("utf-8-sig"),
        "/ratings": b"ID,ENG,SPA\r\n1,0.69,1.4\r\n",
    }
    joined, spanish = "id\tword1\tword2\tpos\tscore\n1\tbrazo\tmúsculo\tnouns\t1.4\n", _datasets.MULTI_SIMLEX["es"]
    source = Source(spanish.pattern, hashlib.sha256(joined.encode()).hexdigest(), "words#SPA", "ratings")
    monkeypatch.setattr(_datasets, "_sources", lambda: [source])
    with pytest.raises(StaticLookupError, match=r"get it from \S+/words#SPA and \S+/ratings"):
        DataFolder(offline=True).files(spanish)
    [path] = DataFolder().files(spanish)
    assert path.read_text(encoding="utf-8") == joined


SMART = (
    ".I 1\r\n.T\r\nCats\r\n.W\r\n sleep\r\n.B\r\n1958\r\n.I 2\r\n.W\r\ncafé\r\n",
    ".I 1\n.W\nx\n.I 2\n.W\ndrink\n.A\nme\n",
)
ORIGINALS = {
    "cacm": [*SMART, "02 0002  0 0\n"],
    "medline": [*SMART, "2 0 2 1\n"],
    "dbpedia": [
        '{"_id": "a", "title": "Cats", "text": "sleep"}\n{"_id": "b", "title": "", "text": "caf\\u00e9"}\n',
        '{"_id": "p", "text": "x"}\n{"_id": "q", "text": "drink"}\n',
        "query-id\tcorpus-id\tscore\np\ta\t0\nq\tb\t1\n",
    ],
    "cosqa-dev": ['{"café": 1, "Cats sleep": 0}', '[{"doc": "drink", "retrieval_idx": 1}]'],
    "xquad-en": [
        '{"data": [{"paragraphs": [{"context": "Cats sleep", "qas": []}, '
        '{"context": "café", "qas": [{"question": "drink"}]}]}]}'
    ],
}


@pytest.mark.parametrize("name", ORIGINALS)
def test_a_collection_is_put_in_beir_s_layout(server, monkeypatch, name):
    server.bodies = {f"/{i}": text.encode() for i, text in enumerate(ORIGINALS[name])}
    further = " ".join(map(str, range(1, len(server.bodies))))
    files = {
        "corpus.jsonl.xz": '{"_id": "0", "text": "Cats sleep"}\n{"_id": "1", "text": "café"}\n',
        "queries.jsonl": '{"_id": "0", "text": "drink"}\n',
        "qrels.tsv": "query-id\tcorpus-id\tscore\n0\t1\t1\n",
    }
    digests = {file: hashlib.sha256(text.encode()).hexdigest() for file, text in files.items()}
    sources = [Source(f"retrieval/{name}/{file}", digest, "0#", further) for file, digest in digests.items()]
    monkeypatch.setattr(_datasets, "_sources", lambda: sources)
    assert TASKS[name].load()[:3] == (["Cats sleep", "café"], ["drink"], [{1: 1}])


def test_raw_c_is_cut_down_to_its_listed_words_and_columns(server, monkeypatch):
    header = "word,string,Class,sentence1,sentence2,same,ambiguity_type,mean_relatedness,dominance_sentence2"
    act, bat = (f"{word},{word},N,An {word}.,One {word}.,True,Polysemy,3.5," for word in ("act", "bat"))
    server.body = f"count,{header}\r\n9,{act}\r\n8,{bat}\r\n".encode()
    source = Source(_datasets.RAW_C.pattern, hashlib.sha256(f"{header}\n{act}\n".encode()).hexdigest(), "all#act,band")
    monkeypatch.setattr(_datasets, "_sources", lambda: [source])
    assert DataFolder().files(_datasets.RAW_C)[0].read_text(encoding="utf-8").split("\n")[1:] == [act, ""]


def test_every_task_and_group_can_be_asked_for_by_its_name():
    for name, tasks in ({name: [task] for name, task in TASKS.items()} | GROUPS).items():
        assert list(choose([name])) in (tasks, [TASKS.get(name)]), name
