import os
import sys
from importlib.metadata import entry_points
from types import SimpleNamespace

import numpy as np
import pytest

from staticlookup.documents import Index

WORDS = [
    first + second + "o"
    for first in ("bal", "dor", "fen", "kim", "lup", "mor", "nez", "pif")
    for second in "bdfgklmnprstvz"
]


@pytest.fixture(scope="session")
def random_table(words_table):
    """No two of its words are alike."""
    return words_table(dict(zip(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 64)), strict=True)))


@pytest.fixture(scope="session")
def random_texts():
    def make(count, length=5, seed=0):
        return [" ".join(words) for words in np.random.default_rng(seed).choice(WORDS, (count, length))]

    return make


@pytest.fixture
def indexed(folder, tmp_path_factory, monkeypatch, capsys):
    """Runs `staticlookup index`, and gives what it saved and noted. A refusal is raised."""
    [command] = entry_points(group="console_scripts", name="staticlookup")

    def run(source, *options):
        saved = tmp_path_factory.mktemp("index")
        monkeypatch.setattr(
            sys, "argv", list(map(str, ["command", "index", source, saved, "--table", folder, *options]))
        )
        with pytest.raises(SystemExit) as ended:
            command.load()()
        if ended.value.code:
            raise ended.value
        index, notes = Index.open(saved), capsys.readouterr().err.splitlines()
        places = range(len(index))
        return SimpleNamespace(texts=[*map(index.text, places)], sources=[*map(index.source, places)], notes=notes)

    return run


@pytest.fixture
def read(indexed, tmp_path):
    def run(name, content, column=None, *options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return indexed(tmp_path / name, *(f"--column={each}" for each in (column or "").split()), *options)

    return run


@pytest.fixture
def read_folder(indexed, tmp_path):
    """Gives each text by its file's name, and the notes as one string."""

    def run(files, *options):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        found = indexed(tmp_path, *options)
        names = [source.removeprefix(f"{tmp_path}{os.sep}").replace(os.sep, "/") for source in found.sources]
        return dict(zip(names, found.texts, strict=True)), "\n".join(found.notes)

    return run
