"""What `staticlookup index` keeps, and which columns the commands read."""

import json
from pathlib import Path

import pandas as pd
import pytest

from staticlookup.documents import Index


@pytest.fixture
def index(cli, folder, tmp_path, monkeypatch):
    """Gives the error, if there is one."""
    monkeypatch.chdir(tmp_path)
    Path("notes").mkdir()
    for name, content in {
        "a.csv": "id,text\n1,cat\n2,dog\n",
        "b.csv": "id,text\n1,river\n2,money\n",
        "notes/x.txt": "cat",
        "notes/y.txt": "bank",
    }.items():
        Path(name).write_text(content)
    return lambda *arguments: cli("index", *arguments, "--table", folder).error


def held(folder="ix"):
    index = Index.open(folder)
    return [index.text(i) for i in range(len(index))]


@pytest.mark.parametrize("options", [(), ("--id-column", "id")])
def test_a_source_replaces_only_its_own_texts(index, options):
    assert not index("a.csv", "ix", *options)
    assert "holds 2 texts that b.csv lacks" in index("b.csv", "ix", *options)
    assert held() == ["cat", "dog"]
    Path("a.csv").write_text("id,text\n3,elephant\n")
    assert not index(Path("a.csv").resolve(), "ix", *options)
    assert not index("b.csv", "ix", "--add", *options)
    assert "--overwrite" in index("a.csv", "ix", *options)
    assert "one of the two" in index("a.csv", "ix", "--add", "--overwrite")
    assert held() == ["elephant", "river", "money"]
    assert not index("a.csv", "ix", "--overwrite", *options)
    assert held() == ["elephant"]


def test_a_file_of_the_same_name_a_part_or_another_worksheet_is_another_source(index, monkeypatch):
    assert not index("notes", "ix")
    assert "holds 1 text" in index("notes/x.txt", "ix")
    with pd.ExcelWriter("book.xlsx") as book:
        for text in ("cat", "dog"):
            pd.DataFrame({"text": [text]}).to_excel(book, sheet_name=text, index=False)
    assert not index("book.xlsx", "sheets", "--sheet", "cat")
    assert "--add" in index("book.xlsx", "sheets", "--sheet", "dog")
    assert not index("a.csv", "rows")
    Path("b.csv").rename("notes/a.csv")
    monkeypatch.chdir("notes")
    assert "--add" in index("a.csv", "../rows")


def test_a_source_may_move_along_with_its_index(index):
    assert not index("a.csv", "notes/ix")
    Path("moved").mkdir()
    Path("notes").rename("moved/notes")
    Path("a.csv").rename("moved/a.csv").write_text("text\nriver\n")
    assert not index("moved/a.csv", "moved/notes/ix")
    assert held("moved/notes/ix") == ["river"]


@pytest.mark.parametrize(("source", "label"), [("a.csv", "a.csv:9"), ("notes", "notes/gone.txt")])
def test_an_index_with_no_record_of_its_files_is_judged_by_its_sources(index, table, source, label):
    for other in (None, "17", "b.csv:2", "\0", "x" * 5000):
        Index(["stale", "mine"], table, sources=[label, other]).save("ix")
        assert "holds 1 text" in index(source, "ix")
    Index(["stale"], table, sources=[label]).save("ix")
    assert not index(source, "ix")


def test_texts_that_a_program_added_or_another_index_holds_are_kept(index):
    assert not (index("a.csv", "ix") or index("b.csv", "other"))
    assert "--overwrite" in index("other", "ix")
    opened = Index.open("ix")
    opened.add(["elephant"])
    opened.save("ix")
    assert "holds 1 text" in index("a.csv", "ix")
    assert held() == ["cat", "dog", "elephant"]


@pytest.mark.parametrize("name", ["faq.csv", "faq.jsonl"])
def test_several_columns_count_together(cli, tmp_path, name):
    frame = pd.DataFrame({"question": "What is the capital?", "answer": ["Paris", "Lima", "Paris"]})
    (tmp_path / name).write_text(frame.to_csv() if "csv" in name else frame.to_json(orient="records", lines=True))
    out = cli("search", tmp_path / name, "Lima", "--column", "answer", "--column", "question", "--json").out
    assert json.loads(out)[0]["text"] == "Lima\n\nWhat is the capital?"
    out = cli("duplicates", tmp_path / name, "--column", "answer", "--column", "question").out
    assert "Lima" not in out
    assert out.count("Paris") == 2
    assert "'reply'" in cli("duplicates", tmp_path / name, "--column", "reply", "--column", "question").error


@pytest.mark.parametrize("options", [("--add",), ("--overwrite",)])
def test_a_private_index_stays_private(index, options):
    assert not index("a.csv", "ix")
    Path("ix/index.zip").chmod(0o600)
    assert not index("b.csv", "ix", *options)
    assert Path("ix/index.zip").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("text", ["the cat " * 17_000 + "slept", "a river, a bank\n" * 9_000 + "money"], ids=len)
def test_a_long_cell_is_read(index, text):
    pd.DataFrame({"id": ["a", "b"], "text": [text, "dog"]}).to_csv("long.csv", index=False)
    assert not index("long.csv", "ix")
    assert held() == [text, "dog"]


def test_a_failure_leaves_no_folder(index, cli):
    assert "no such file" in cli("index", "a.csv", "ix", "--table", "nowhere").error
    assert not Path("ix").exists()
