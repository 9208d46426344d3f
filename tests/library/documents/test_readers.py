import gzip
import json
import sys
from importlib.metadata import entry_points
from types import SimpleNamespace

import pandas as pd
import pytest

from staticlookup.documents import Index

TEXTS = ["A cat, asleep", 'Notes\n# Money; "cash"', "# Café"]
FRAME = pd.DataFrame({"id": ["a", "b", "c"], "Text": TEXTS, "stars": [1, 2, 3]})
LINES = "".join(json.dumps(record) + "\n" for record in FRAME.to_dict("records"))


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


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", FRAME.to_csv()),
        ("a.CSV", "\ufeffMy reviews\r\n\r\n" + FRAME.to_csv(index=False, sep=";", lineterminator="\r\n")),
        ("a.tsv", FRAME[["Text", "id"]].to_csv(index=False, sep="\t").encode("utf-16")),
        ("a.csv.gz", gzip.compress(FRAME.to_csv().encode(), mtime=0)),
        ("a.parquet", FRAME.to_parquet()),
        ("a.jsonl", "\n" + LINES.replace("\n", "\r\n\r\n")),
        ("a.txt", LINES),
        ("a.json", FRAME.to_json(orient="records", indent=2)),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_the_same_texts_in_any_form(read, name, content):
    assert read(name, content).texts == TEXTS
    named = read(name, content, "text", "--id-column=ID")
    assert (named.texts, named.sources) == (TEXTS, ["a", "b", "c"])


def test_a_source_is_the_file_and_line_and_empty_texts_are_noted(read, tmp_path):
    for name, content in (("a.csv", "text,n\ncat,1\n,2\ndog,3"), ("a.jsonl", '\n{"text":"cat"}\n{"text":null}\n"dog"')):
        found = read(name, content)
        assert (found.texts, found.sources) == (["cat", "dog"], [f"{tmp_path / name}:{line}" for line in (2, 4)])
        assert found.notes[-1] == f"left out 1 empty text: {tmp_path / name}:3"
    assert read("a.txt", "cat, dog\n\n# river\n").texts == ["cat, dog", "# river"]
    assert read("a.csv", "pets,a cat\nfood,ice cream", column="2").texts == ["a cat", "ice cream"]


def test_the_header_tells_the_separator_whatever_the_prose_holds(read):
    assert read("a.csv", 'id,text\n1,a; b\n2,"c;\td, e"\n3,f; g').texts == ["a; b", "c;\td, e", "f; g"]
    assert read("a.csv", '# Mine\ntext\na, b\n"c, d"\ne, f').texts == ["a, b", "c, d", "e, f"]


@pytest.mark.parametrize(
    ("name", "content", "column", "message"),
    [
        ("a.csv", "who,what\nme,a cat", None, "say with --column.*'who', 'what'"),
        ("a.csv", "who,what\nme,a cat", "text", "no column headed 'text'"),
        ("a.csv", "id,text\n1,a cat\n2,a dog, asleep\n3,x", None, "line 3: more cells than the header"),
        ("a.csv", "Review\nid,text\n1,a cat\n2,a dog", None, "line 2: more cells than the header"),
        ("a.csv", "id,text,n\n1,a cat,5\n2,a dog, asleep,4", None, "line 3: more cells than the header"),
        ("a.csv", "id,text\n", None, "holds no text"),
        ("a.txt", "\n \n", None, "holds no text"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', None, "line 2: expected one JSON object"),
        ("a.jsonl", '{"text": "a"}\n{"text": ["b"]}', None, "jsonl:2: expected a text"),
        ("a.jsonl", '{"a": "x", "b": "y"}', None, "say with --column.*'a', 'b'"),
        ("a.jsonl", '{"a": "x"}', "body", "has no field 'body'"),
        ("a.json", "[" * 100_000, None, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_cannot_be_read(read, name, content, column, message):
    with pytest.raises(SystemExit, match=message):
        read(name, content, column=column)


def test_a_folder_gives_a_text_to_a_file_or_the_rows_of_its_sheets(indexed, tmp_path):
    files = {
        "b/deep.md": "# Cats\r\nsleep",
        "a.html": "<!DOCTYPE html><style>p {}</style><h1>Do<b>g</b>s</h1><p>eat &amp;\nplay<script>x</script>",
        "c.jsonl": '{"text": "river"}',
        "d.pdf": "%PDF-1.4",
        "e.png": "\0\1",
        ".git/config": "hidden",
        "Thumbs.db": "a system file",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content.encode())
    (tmp_path / "loop").symlink_to(tmp_path)
    found = indexed(tmp_path)
    assert found.texts == ["Dogs\n\neat & play", '{"text": "river"}', "# Cats\nsleep"]
    assert found.sources[2] == str(tmp_path / "b/deep.md")
    assert "left out 2 files" in found.notes[0] and "is a PDF" in found.notes[0]
    assert indexed(tmp_path, "--column=text").texts == ["river"]


@pytest.mark.parametrize("name", ["notes.xlsx", "notes.parquet"])
def test_a_cell_that_starts_like_a_comment_is_a_text(indexed, tmp_path, name):
    frame = pd.DataFrame({"text": ["# A heading", "A line"]})
    (frame.to_excel if name.endswith("xlsx") else frame.to_parquet)(tmp_path / name, index=False)
    assert indexed(tmp_path / name).texts == ["# A heading", "A line"]


@pytest.mark.parametrize(
    ("records", "column", "texts"),
    [
        ([{"text": "a"}, {"Text": "b"}, {"body": "c"}], None, ["a", "b", "c"]),
        ([{"text": "a", "body": None}, {"text": None, "body": "b"}, {"text": float("nan")}], None, ["a", "b"]),
        ([{"tweet": "a", "n": 1}, {"Tweet": "b"}, {"n": 2}], None, ["a", "b"]),
        ([{"id": "x", "text": "a", "comment": "y"}, {"id": "y"}, {"text": "", "comment": "z"}], None, ["a"]),
        ([{"id": "x"}, {"id": "y", "text": "a"}], None, ["a"]),
        ([{"id": 1}, {"id": 2, "tweet": "a"}], None, ["a"]),
        ([{"id": 1}, {"text": "a"}, {"text": None, "TEXT": "b"}], "text", ["a", "b"]),
        ([{"name": "a", "size": 0}, {"size": 2.5}, {"Name": "b"}], "name size", ["a\n\n0", "2.5", "b"]),
    ],
)
def test_fields_may_vary_from_record_to_record(read, records, column, texts):
    for name, content in (("a.jsonl", "\n".join(map(json.dumps, records))), ("a.json", json.dumps(records))):
        assert read(name, content, column).texts == texts


def test_a_record_whose_text_may_be_in_another_field_is_named(read):
    content = '{"text": "a"}\n{"tweet": "b"}'
    with pytest.raises(SystemExit, match=r"jsonl:2: .*--column.*'tweet', and earlier texts are in 'text'"):
        read("a.jsonl", content)
    with pytest.raises(SystemExit, match=r"jsonl:2: .*--column.*'body', and earlier"):
        read("a.jsonl", '{"text": "a", "body": "b"}\n{"body": "c"}')
    [note] = read("a.jsonl", content, "text").notes
    assert "1 record with no field 'text'" in note and "jsonl:2 has 'tweet'" in note
    assert read("a.jsonl", content, "text tweet").texts == ["a", "b"]


def test_a_linked_folder_is_read_once(indexed, tmp_path):
    for name in ("notes/own", "elsewhere"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "a.txt").write_text(name)
    links = {"notes/a": "elsewhere", "notes/b": "elsewhere", "notes/c": "notes/own", "notes/up": "."}
    for link, target in (links | {"elsewhere/back": "notes", "elsewhere/self": "elsewhere"}).items():
        (tmp_path / link).symlink_to(tmp_path / target)
    found = indexed(tmp_path / "notes")
    assert found.sources == [str(tmp_path / "notes" / name / "a.txt") for name in ("a", "own")]


def test_a_remark_in_a_column_with_no_heading_is_no_text(read, indexed, tmp_path):
    frame = pd.DataFrame({"id": ["a", "b"], "text": ["cat", "dog"], "": ["", "check this"]})
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    assert indexed(tmp_path / "a.xlsx").texts == ["cat", "dog"]
    assert read("a.csv", frame.to_csv(index=False)).texts == ["cat", "dog"]
