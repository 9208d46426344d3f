import json
import socket

import numpy as np
import pytest
from huggingface_hub import constants

from tests.library.sources.stand_in_hub import StandInHub
from tests.tables import Part, TableData, write_table

WORDS = ["bank", "river", "ice cream", "café", *(f"word{number}" for number in range(196))]
SYNSETS = {"bank.n.01": "sloping land", "bank.n.02": "a firm that lends"}
SENSES = {"bank%1:17:01::": "bank.n.01", "bank%1:14:00::": "bank.n.02"}


def sample(seed=0, about=None):
    """A table with every part. Its senses repeat the synsets' rows, so a compact copy borrows them."""
    random = np.random.default_rng(seed)
    words, synsets, pieces = (random.normal(size=(rows, 16)).astype(np.float32) for rows in (len(WORDS), 2, 2))
    parts = {
        "words": Part(WORDS, words, {"count": np.arange(len(WORDS))}),
        "senses": Part(list(SENSES), synsets, texts={"synset": list(SENSES.values())}),
        "concepts": Part(list(SYNSETS), -synsets),
        "synsets": Part(list(SYNSETS), synsets, texts={"gloss": list(SYNSETS.values()), "lemmas": ["bank\tslope", ""]}),
        "pieces": Part(["[UNK]", "##s"], pieces),
        "forms": Part(["banks"], None, texts={"lemmas": ["n:bank"]}),
    }
    return TableData(parts, about or {}, {"transform": {"matrix": np.eye(16, dtype=np.float32)}})


@pytest.fixture
def table(tmp_path):
    write_table(tmp_path / "table", sample())
    return tmp_path / "table"


@pytest.fixture(autouse=True)
def user_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache" / name)
    return tmp_path / "cache"


class Refused(Exception):
    pass


@pytest.fixture
def convert(cli):
    """Runs `staticlookup convert`, and returns its notes or raises its message as `Refused`."""

    def run(*arguments):
        done = cli("convert", *arguments, "--json")
        if done.error:
            raise Refused(done.error)
        return json.loads(done.out)["notes"]

    return run


def loopback_address(host, *arguments, getaddrinfo=socket.getaddrinfo, **options):
    """Some calls of some releases of the client ignore its endpoint."""
    if host not in ("127.0.0.1", "localhost"):
        pytest.fail(f"a request was about to go to {host}")
    return getaddrinfo("127.0.0.1", *arguments, **options)


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """Every test here has the client pointed at the stand-in, so that none can reach the real Hub by mistake."""
    server = StandInHub()
    home = tmp_path / "hub-home"
    for name, value in {"HF_ENDPOINT": server.url, "HF_HOME": home, "HF_HUB_CACHE": home / "hub"}.items():
        monkeypatch.setenv(name, str(value))
    for name in ("HF_HUB_DISABLE_XET", "HF_HUB_DISABLE_TELEMETRY"):
        monkeypatch.setenv(name, "1")
        monkeypatch.setattr(constants, name, True)
    for name in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HUB_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    monkeypatch.setattr(socket, "getaddrinfo", loopback_address)
    # The client has read the environment already.
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", server.url + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(home / "hub"))
    monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(home / "token"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    yield server
    server.stop()
