import gzip
import json
import os
import random
import zipfile

import pandas as pd
import pytest

TEXTS = ["A cat, asleep", 'Notes\n# Money; "cash"', "# Café"]
FRAME = pd.DataFrame({"id": ["a", "b", "c"], "Text": TEXTS, "stars": [1, 2, 3]})
LINES = "".join(json.dumps(record) + "\n" for record in FRAME.to_dict("records"))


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


def test_one_record_may_fill_many_lines(read):
    assert read("a.json", json.dumps({"id": 1, "text": "café"}, indent=2)).texts == ["café"]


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
    assert found.texts == ["Dogs\n\neat & play", "river", "# Cats\nsleep"]
    assert found.sources[2] == str(tmp_path / "b/deep.md")
    assert len(found.notes) == 2 and "e.png" in found.notes[0] and "d.pdf as a PDF" in found.notes[1]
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
    assert found.notes == [f"left out: {tmp_path / 'notes/up'} is a link to a folder that holds {tmp_path / 'notes'}"]


def test_every_link_is_read_once_or_named(read_folder, tmp_path):
    links = {"a copy.txt": "z.txt", "current": ".versions/3", "gone": "nowhere", "knot": "knot"}
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    texts, notes = read_folder({"z.txt": "cat", ".versions/3/b.txt": "dog", "~$open.docx": b"\0"})
    assert texts == {"z.txt": "cat", "current/b.txt": "dog"}
    assert notes.splitlines() == [f"left out: {tmp_path / n} is a link that leads nowhere" for n in ("gone", "knot")]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_in_a_folder_is_not_waited_for(read_folder, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert read_folder({"a.txt": "cat"}) == ({"a.txt": "cat"}, f"left out: {tmp_path / 'pipe'} is a pipe or a device")


def test_each_file_that_cannot_be_read_is_named_with_its_cause(read_folder):
    bad = {
        "latin.txt": (b"one\ncaf\xe9 noir", "line 2: not UTF-8"),
        "blob.dat": (b"\1\0\2", "is not text"),
        "cut.json": ('{\n"text": "a', "line 2: not JSON"),
        "list.ipynb": ("[1]", "is JSON, but not a notebook"),
        "old.doc": (b"\xd0\xcf\x11\xe0\0", "is in Word's old format"),
        "talk.pptx": (b"PK\3\4\0", "is a presentation"),
        "book.parquet": (FRAME.to_parquet(), "is a table; give --column"),
        "login.pdf": ("<!DOCTYPE html><p>Log in", "is a web page"),
    }
    texts, notes = read_folder({"good.txt": "cat"} | {name: content for name, (content, _) in bad.items()})
    assert texts == {"good.txt": "cat"}
    assert [name for name, (_, cause) in bad.items() if f"{name} {cause}" not in notes] == []


def test_a_file_of_rows_in_a_folder_is_read_whole_or_not_at_all(read_folder):
    files = {"a.jsonl": '{"text": "cat"}\n{"text": ', "b.csv": "text\ndog", "c.csv": "body\nriver"}
    texts, notes = read_folder(files, "--column=text")
    assert texts == {"b.csv:2": "dog"}
    assert "a.jsonl line 2: expected one JSON" in notes and "c.csv has no column headed 'text'" in notes


@pytest.mark.parametrize(("encoding", "text"), [("cp1252", "café"), ("gbk", "医生"), ("cp1251", "больница")])
def test_a_folder_s_encoding_is_for_the_files_that_need_it(read_folder, encoding, text):
    files = {f"{each}.txt": text.encode(each) for each in (encoding, "utf-8", "utf-16")}
    assert read_folder(files, "--encoding", encoding) == (dict.fromkeys(files, text), "")


def test_an_unknown_encoding_is_refused_once(read_folder):
    with pytest.raises(SystemExit, match="unknown encoding 'klingon'"):
        read_folder({"a.txt": "cat"}, "--encoding=klingon")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_lines_are_the_same_wherever_a_block_ends(read, monkeypatch, encoding):
    dice = random.Random(0)
    lines = ["".join(dice.choices("ab é医\u0a0d😀", k=dice.randrange(40))).strip() for _ in range(60)]
    content = "".join(line + dice.choice(["\n", "\r\n"]) for line in lines).encode(encoding)
    monkeypatch.setattr("staticlookup._files.decoding._BLOCK_BYTES", 7)
    found = read("a.txt", content, None, *["--encoding=gb18030"] * (encoding == "gb18030"))
    assert found.texts == [line for line in lines if line]
    assert [int(each.rpartition(":")[2]) for each in found.sources] == [n for n, line in enumerate(lines, 1) if line]
    with pytest.raises(SystemExit, match="line 31: not UTF-8"):
        read("a.txt", b"cat\r\n" * 30 + b"\x92")


def test_a_file_past_the_limit_is_refused_by_name(read, read_folder, tmp_path, monkeypatch):
    for limit in ("MAX_FILE_BYTES", "MAX_DOCUMENT_BYTES"):
        monkeypatch.setattr(f"staticlookup.documents._readers.{limit}", 1000)
    with zipfile.ZipFile(tmp_path / "c.txt.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("c.txt", "cat\n" * 251)
    texts, notes = read_folder({"a.txt": "cat " * 251, "b.txt.gz": gzip.compress(b"cat " * 251), "d.txt": "dog " * 250})
    assert list(texts) == ["d.txt"] and notes.count("is larger than the limit of 1,000 bytes") == 3
    with pytest.raises(SystemExit, match=r"e\.jsonl\.gz is larger than the limit of 1,000 bytes, once unpacked"):
        read("e.jsonl.gz", gzip.compress(b"not JSON, and never parsed\n" * 100))


def test_a_remark_in_a_column_with_no_heading_is_no_text(read, indexed, tmp_path):
    frame = pd.DataFrame({"id": ["a", "b"], "text": ["cat", "dog"], "": ["", "check this"]})
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    assert indexed(tmp_path / "a.xlsx").texts == ["cat", "dog"]
    assert read("a.csv", frame.to_csv(index=False)).texts == ["cat", "dog"]
