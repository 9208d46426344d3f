import bz2
import gzip
import json
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from staticlookup import InputError
from staticlookup_builder.corpus import files
from staticlookup_builder.corpus.stream import MAX_CONTEXT_CHARS, Corpus, Splitter, window_around
from staticlookup_builder.corpus.tokens import Tokens
from staticlookup_builder.recipe import Recipe
from tests.platforms.simulated import ignore_case

SENTENCES = ["Tom & Ann ran 1,200 m.", "Dr. Müller saw a well-known café."]
PARAGRAPH = " ".join(SENTENCES)


def contexts(*sources, **settings):
    corpus = Corpus(Recipe(corpus=list(map(str, sources)), **settings), None)
    return [context for batch in corpus.batches("reading") for context in batch]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.txt", PARAGRAPH),
        ("windows.txt", f"\ufeff\r\n{SENTENCES[0]}\r\n\r\n{SENTENCES[1]}\r\n"),
        ("decomposed.txt", PARAGRAPH.replace("é", "e\u0301")),
        ("wiki_00", f'<doc id="1" url="u" title="T">\n\n{PARAGRAPH.replace("&", "&amp;")}\n</doc>\n'),
        (
            "wiki.tokens",
            f" \n = Title = \n \n {PARAGRAPH.replace('-', ' @-@ ').replace(',', ' @,@ ')} \n = = More = = \n",
        ),
        ("records.jsonl", "\n\n".join(json.dumps({"id": 1, "text": sentence}) for sentence in [*SENTENCES, None])),
        ("sheet.csv", f'id,Text,stars\r\n1,"{SENTENCES[0]}\n{SENTENCES[1]}",5\r\n2,,3\r\n\r\n'),
        ("excel.csv", f"\ufeffid;text\n1;{SENTENCES[0]}\n2;{SENTENCES[1]}\n"),
        ("column.csv", "\n".join(["text", *SENTENCES])),
        ("sheet.tsv", f'text\tnote\n{SENTENCES[0]}\t"an open quotation\n{SENTENCES[1]}\t\n'),
        (
            "page.html",
            "<!DOCTYPE html><html><head><title>Home</title><style>p { color: red }</style></head><body><!-- old -->"
            "<script>if (a<b) go()</script><h1>Tom &amp; <b>A</b>nn\n ran<br>1,200 m.</h1><p class='a\nb'>"
            "Dr. M&uuml;ller saw a <a href='/x'>well-known</a> café.",
        ),
        ("sheet.csv.txt", PARAGRAPH),
        ("wiki_01", json.dumps({"title": "T", "text": "\n".join(SENTENCES)})),
    ],
)
def test_every_format_gives_the_same_sentences(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert contexts(tmp_path / name) == SENTENCES


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".XZ", lzma), (".zst", files.zstd)])
def test_compressed_files_are_read_and_a_cut_one_is_named(tmp_path, suffix, module):
    path = tmp_path / f"text{suffix}"
    path.write_bytes(module.compress(PARAGRAPH.encode()))
    assert contexts(path) == SENTENCES
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match=f"text{suffix}.*cut short"):
        contexts(path)


def test_files_folders_and_globs_give_each_file_once(tmp_path):
    (tmp_path / "deep [1]").mkdir()
    for name in ("a.txt", "deep [1]/b.txt", ".DS_Store"):
        (tmp_path / name).write_text(name)
    assert contexts(tmp_path, tmp_path / "*.txt", tmp_path / "deep [1]") == ["a.txt", "deep [1]/b.txt"]


def test_names_that_a_case_blind_disk_takes_for_one_are_one(tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    for name in ("a.txt", "out/b.txt"):
        (tmp_path / name).write_text(name)
    ignore_case(monkeypatch, tmp_path)
    found = files.find_files([str(tmp_path), str(tmp_path / "A.txt")], skip=tmp_path / "OUT")
    assert [file.name.lower() for file in found] == ["a.txt"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b" \n\n", "is empty"),
        (b'<mediawiki xmlns="x">\n<page>', "run WikiExtractor first"),
        (b"It has {{formatnum:1200}} lakes.", "raw wikitext"),
        (b"fine\ncaf\xe9", "line 2 is not UTF-8"),
        ("text".encode("utf-16"), "line 1 is not UTF-8"),
        (b'{"body": "x"}', "line 1: expected text in the field 'text', found the fields body"),
        (b'{"text": "x"}\n{"text": ', "line 2: expected one JSON object"),
        (b"PK\x03\x04", "is a zip archive"),
        (b"x" * (2 << 20), "without a space"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_bad_corpora_are_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "corpus").write_bytes(content)
    with pytest.raises(InputError, match=message):
        contexts(tmp_path / "corpus")


@pytest.mark.parametrize("block_chars", [1, 2, 7, 30, 1000])
@pytest.mark.parametrize(("ending", "message"), [(b"caf\xe9", " is not UTF-8"), (b"[", ": expected one JSON")])
def test_lines_are_whole_and_rightly_numbered_wherever_blocks_end(tmp_path, monkeypatch, block_chars, ending, message):
    monkeypatch.setattr(files, "_BLOCK_CHARS", block_chars)
    texts = [f"caf{'é' * length}" for length in range(9)]
    good = "".join(f'\r\n{{"text": "{text}"}}\r\n' for text in texts).encode()
    (path := tmp_path / "corpus").write_bytes(good)
    assert contexts(path) == texts
    path.write_bytes(good + ending + b"\n" + good)
    with pytest.raises(InputError, match=f"line 19{message}"):
        contexts(path)


def test_a_sentence_with_a_template_is_dropped_and_reported(tmp_path, capsys):
    (tmp_path / "c.txt").write_text("It has {{formatnum:1200}} lakes. It is cold.")
    assert contexts(tmp_path / "c.txt") == ["It is cold."]
    assert "wiki markup" in capsys.readouterr().err


@pytest.mark.parametrize(
    "text",
    ["我们今天下午一起去图书馆看书。", "今日は午後から図書館で本を読みました。", "วันนี้ตอนบ่ายเราจะไปอ่านหนังสือที่ห้องสมุด"],
)
def test_a_corpus_of_unspaced_text_is_refused_and_a_little_of_it_is_not(tmp_path, capsys, text):
    (tmp_path / "c.txt").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match="segment it first"):
        contexts(tmp_path)
    (tmp_path / "d.txt").write_text(f"{text}\n" + f"{PARAGRAPH}\n" * 5, encoding="utf-8")
    assert set(contexts(tmp_path)) == {text, *SENTENCES}
    assert "c.txt has text with no spaces" in (notes := capsys.readouterr().err) and "d.txt" not in notes


def test_a_sheets_column_is_named_or_numbered(tmp_path):
    (path := tmp_path / "reviews.CSV.gz").write_bytes(gzip.compress(b"7,A fine film\n8,Too long"))
    with pytest.raises(InputError, match=r"reviews.CSV.gz has no column 'text'.*'A fine film'.*text_field"):
        contexts(path)
    assert contexts(path, text_field="2") == ["A fine film", "Too long"]
    assert contexts(path, text_field="a fine film") == ["Too long"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "id,text\n1,Good\n2,Good, but long\n", "a.csv line 3: expected 2 cells, found 3"),
        ("a.csv", 'id,text\n1,"Good\n2,Bad\n', "a.csv line .*quotation marks"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nHello\n", "a.srt is a .srt file.*plain text"),
        ("a.rtf", r"{\rtf1\ansi Hello}", "a.rtf is a .rtf file"),
    ],
)
def test_what_cannot_be_told_from_the_text_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        contexts(tmp_path)


def test_a_scan_of_a_page_is_not_taken_for_that_of_the_same_bytes_as_text(tmp_path):
    for name in ("a.txt", "a.html"):
        (tmp_path / name).write_text("<p>Hello</p>")
    plain, page = (Corpus(Recipe(corpus=tmp_path / name), None).identity for name in ("a.txt", "a.html"))
    assert plain != page


def test_a_long_rule_of_equals_signs_does_not_stall_the_reader(tmp_path):
    (tmp_path / "c.txt").write_text("= " * 100_000 + "end")
    assert contexts(tmp_path / "c.txt")[-1].endswith("end")


def test_no_break_spaces_part_words_as_spaces_do():
    tokens = Tokens(["ice\u00a0cream", "ice cream"])
    assert len(set(tokens.hashes(tokens.starts[::2], tokens.ends[1::2]))) == 1


@given(st.lists(st.text(" a\u00a0\u0120", max_size=150), min_size=1, max_size=6))
def test_spaces_are_counted_as_python_counts_them(texts):
    assert Tokens(texts).spaces_in_contexts().tolist() == [text.count(" ") for text in texts]


def test_one_huge_line_is_streamed_without_losing_a_word(tmp_path):
    words = [f"w{i}" for i in range(400_000)]
    (tmp_path / "c.txt").write_text(" ".join(words))
    found = contexts(tmp_path / "c.txt")
    assert max(map(len, found)) <= MAX_CONTEXT_CHARS
    assert " ".join(found).split() == words


def test_paragraphs_stay_whole_when_asked(tmp_path):
    (tmp_path / "c.txt").write_text(PARAGRAPH, encoding="utf-8")
    assert contexts(tmp_path / "c.txt", context="paragraph") == [PARAGRAPH]


def test_sentences_end_where_a_reader_would_end_them():
    sentences = [
        'J. R. Smith said "Stop."',
        "Why?",
        "It costs 3.5 dollars, e.g. Here etc. and so on.",
        "Он ушёл.",
        "Да!",
    ]
    assert Splitter(sentences=True).split([" ".join(sentences)]) == sentences


def test_a_window_counts_words_on_each_side():
    text = "one two (bank), three four"
    assert text[slice(*window_around(text, 9, 13, 1))] == "two (bank), three"
    assert text[slice(*window_around(text, 9, 13, 9))] == text
