import json
import sys

import pytest

from staticlookup_builder import cli
from staticlookup_builder.lexicon.vocabulary import morphology_of
from staticlookup_builder.lexicon.wordnet import load_wordnet
from tests.builder.samples import MINILM, SENTENCES, WORDS

MODEL_FIXTURES = {"sample_flags", "make_setup", "job"}


def pytest_itemcollected(item):
    if MODEL_FIXTURES.intersection(item.fixturenames):
        item.add_marker("model")


@pytest.fixture(scope="session")
def wordnet():
    return load_wordnet()


@pytest.fixture(scope="session")
def morphology(wordnet):
    return morphology_of(wordnet)


@pytest.fixture(scope="session")
def builder():
    """Runs the command in this process, and gives its error message, or None if it succeeded."""

    def run(*arguments):
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
            patch.setattr(sys, "argv", ["builder", *map(str, arguments)])
            cli.main()
        return stop.value.code or None

    return run


@pytest.fixture
def contexts_of(builder, capsys):
    """Gives the sense of each sentence that `builder contexts` shows for a word."""

    def run(word, table, work=None):
        capsys.readouterr()
        assert builder("contexts", word, "--table", table, "--json", *(["--work", work] if work else [])) is None
        return {context["text"]: context["sense"] for context in json.loads(capsys.readouterr().out)}

    return run


@pytest.fixture(scope="session")
def sample_flags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "corpus.txt").write_text("\n".join(SENTENCES))
    (folder / "words.txt").write_text("\n".join(WORDS))
    files = ["--corpus", folder / "corpus.txt", "--vocab", folder / "words.txt"]
    return ["--model", MINILM, *files, "--set", "pieces=300", "--set", "semcor=false"]


@pytest.fixture(scope="session")
def sample_table(builder, sample_flags, tmp_path_factory):
    """The folder of a table with all four levels."""
    out = tmp_path_factory.mktemp("built") / "table"
    assert builder("build", out, *sample_flags, "--set", "keep_contexts=10", "--set", "keep_sentences=true") is None
    return out
