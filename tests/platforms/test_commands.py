"""Both programs in a shell that expands nothing, with streams in a code page."""

import io
import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from staticlookup_builder.cli import main as builder
from staticlookup_builder.lexicon.wordnet import nltk_corpus_paths
from tests.library.conftest import main


@pytest.fixture(autouse=True)
def _at_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))


@pytest.fixture
def through_cp1252(cli, monkeypatch):
    def output_of(*arguments, main=main, given=b""):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given), "cp1252"))
            patch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
            assert not cli(*arguments, main=main).error
        return pipe.buffer.getvalue()

    return output_of


def test_what_the_code_page_lacks_is_escaped(through_cp1252, folder):
    moscow = "москва".encode("unicode_escape")
    assert rb"\u0107" in through_cp1252("eval", "--list")
    assert moscow in through_cp1252("convert", folder, "москва.txt")
    assert moscow in through_cp1252("similar", "elephant", "--table", folder)
    assert moscow in through_cp1252("translate", folder, folder, "москва", main=builder)


def test_json_and_csv_are_utf8_whatever_the_code_page(through_cp1252, folder, monkeypatch):
    Path("words.txt").write_text("москва\ncat\n", encoding="utf-8")
    assert "москва" in through_cp1252("matrix", "words.txt", "--table", folder).decode()
    said = {"text": "café, Москва 🐈"}
    context = SimpleNamespace(_asdict=lambda: said)
    monkeypatch.setattr("staticlookup_builder.pipeline.evidence.contexts_of", lambda *_: [context])
    assert json.loads(through_cp1252("contexts", "cat", "--table", folder, "--json", main=builder).decode()) == [said]


def test_piped_queries_are_utf8_whatever_the_code_page(through_cp1252, folder):
    Path("texts.txt").write_text("the cat\nмосква\n", encoding="utf-8")
    given = "москва\r\n".encode("utf-8-sig")
    found = json.loads(through_cp1252("search", "texts.txt", "--table", folder, "--json", given=given))
    assert (found["query"], found["hits"][0]["index"]) == ("москва", 1)


def test_of_all_that_typer_would_expand_on_windows_only_home_is(cli, folder, tmp_path, monkeypatch):
    for name in ("a.txt", "b.txt", "who"):
        Path(name).touch()
    monkeypatch.setattr("typer.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    kept = {each: each for each in ("*.txt", "$HOME", "~", "wh?")}
    for given, meant in (kept | {"~/a.txt": str(tmp_path / "a.txt")}).items():
        assert f"{meant!r} is not in the table" in cli("similar", given, "--table", folder).error


def test_wildcards_match_in_order_and_leave_other_names_alone(cli, folder):
    def scored(pattern):
        return [each["task"] for each in json.loads(cli("eval", pattern, "--table", folder, "--json").out)]

    for name in ("b.tsv", "a.tsv", "._a.tsv", "[a].tsv", "Thumbs.db"):
        Path(name).write_text("cat\tdog\t9\ncat\tmouse\t5\ncat\triver\t1\n")
    assert scored("*") == ["[a].tsv", "a.tsv", "b.tsv"]
    assert scored("[a].tsv") == ["[a].tsv"]


def test_eval_expands_its_files_and_tables(cli, table):
    for name in ("one", "two"):
        Path(f"{name}.tsv").write_text("cat\tdog\t9\ncat\tmouse\t5\ncat\triver\t1\nice\tdog\t2\n")
        table.save(f"table-{name}")
    expanded = cli("eval", "one.tsv", "two.tsv", "--table", "table-one", "--table", "table-two")
    assert not expanded.error and cli("eval", "*.tsv", "--table", "table-*") == expanded
    assert "it is an input" in cli("eval", "*.tsv", "--csv", "two.tsv").error
    assert "*.csv" in cli("eval", "*.csv").error


def test_rsa_expands_its_matrices_and_controls(cli, folder):
    Path("words.txt").write_text("cat\ndog\nmouse\nriver\nice\nbank\n")
    for seed, name in enumerate(["s1", "s2", "c1", "c2"]):
        points = np.random.default_rng(seed).random(6)
        np.save(name, abs(points - points[:, None]))
    rsa = ["rsa", "--stimuli", "words.txt", "--table", folder, "--permutations", "0", "--kind", "distance"]
    expanded = cli(*rsa, "s1.npy", "s2.npy", "--control", "c1.npy", "--control", "c2.npy")
    assert "2 participants" in expanded.out and cli(*rsa, "s?.npy", "--control", "c?.npy") == expanded


def test_wordnet_is_sought_wherever_nltk_puts_it(tmp_path, monkeypatch):
    monkeypatch.setenv("NLTK_DATA", "~/mine")
    monkeypatch.setattr("staticlookup_builder.lexicon.wordnet.sys", SimpleNamespace(platform="win32", prefix="venv"))
    paths = nltk_corpus_paths("wordnet")
    assert paths[0] == tmp_path / "mine/corpora/wordnet"
    assert {Path(f"{drive}:/nltk_data/corpora/wordnet.zip") for drive in "CDE"} <= set(paths)
