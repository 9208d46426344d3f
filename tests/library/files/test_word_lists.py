import pandas as pd
import pytest

from staticlookup import InputError
from staticlookup._files.word_lists import read_word_list


@pytest.mark.parametrize(
    "text",
    [
        "café\nice cream\nHTML5",
        "\ufeffcafé\r\n\r\n ice  cream \r\nHTML5\r\ncafé\r\n",
        '"cafe\u0301",,\n,,\n"ice\u00a0cream",,\nHTML5,,\n',
        "1. café\n2. ice cream\n3) HTML5",
        "- café\n- ice cream\n• HTML5\n* café",
        "café\t\rice cream;\rHTML5",
        "sep=;\r\ncafé;\r\nice cream;\r\nHTML5;\r\n",
        pytest.param(f"# Exported, {'long ' * 500}\ncafé\nice cream\n# more\nHTML5", id="comments"),
    ],
)
def test_lists_as_people_save_them(tmp_path, text):
    (tmp_path / "words.txt").write_bytes(text.encode())
    assert read_word_list(tmp_path / "words.txt", note=pytest.fail) == ["café", "ice cream", "HTML5"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n \n", "is empty"),
        (b"cat\ncaf\x81", "not UTF-8"),
        (b"word count\ncat 12\ndog 7", "line 2.*a number, such as a count"),
        (b"cat, dog, mouse", "line 1.*several columns"),
        (b"cat | n\ndog | n", "line 1.*several columns"),
        (b"cat\t12", "line 1.*several columns"),
        (b"word,count\ncat,12\ndog,7", "line 1.*several columns"),
        (b"My terms\n\ncat;12\ndog;7", "line 3.*several columns"),
        (b'"cat","n"\n"dog","n"', "line 1.*several columns"),
        (b"cat\n" + b"x" * 100_000, "line 2.*over 200 characters"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_bad_lists_name_the_line(tmp_path, content, message):
    (tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_word_list(tmp_path / "words.txt")


def test_a_comma_may_belong_to_a_phrase(tmp_path):
    (tmp_path / "words.txt").write_text("Washington, D.C.\n1,000\ncat")
    assert read_word_list(tmp_path / "words.txt") == ["Washington, D.C.", "1,000", "cat"]


def test_quotation_marks_let_every_phrase_hold_a_comma(tmp_path):
    (tmp_path / "words.txt").write_text('"2,4-D"\n"1,3-butadiene"')
    assert read_word_list(tmp_path / "words.txt") == ["2,4-D", "1,3-butadiene"]


def test_a_first_word_that_may_be_a_header_is_kept_with_a_note(tmp_path):
    (tmp_path / "words.txt").write_text("Word\ncat")
    notes = []
    assert read_word_list(tmp_path / "words.txt", notes.append) == ["Word", "cat"]
    assert "line 1: 'Word' is taken as a word; remove it if it is a header" in notes[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [("route 66", ["route 66"]), ('"route 66"\n"area 51"', ["route 66", "area 51"]), ("a 1\nb", ["a 1", "b"])],
)
def test_a_number_may_belong_to_a_phrase(tmp_path, text, words):
    (tmp_path / "words.txt").write_text(text)
    assert read_word_list(tmp_path / "words.txt") == words


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize(("write", "name"), [("to_csv", "a.csv"), ("to_excel", "a.xlsx"), ("to_parquet", "a.parquet")])
def test_a_list_that_pandas_saved_is_read(tmp_path, write, name, index):
    getattr(pd.DataFrame(["café", "Washington, D.C.", "cat"]), write)(tmp_path / name, index=index)
    assert read_word_list(tmp_path / name) == ["café", "Washington, D.C.", "cat"]
