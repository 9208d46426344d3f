"""From bytes to text, cells and columns: files as people save them, and damaged ones."""

import csv
import gzip
import io
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

import staticlookup
from staticlookup import InputError
from staticlookup._files.decoding import decoded, read_text
from staticlookup._files.sheets import parse_number, read_sheet, write_csv
from staticlookup._files.word_lists import read_word_column

CLEAN = [["cat", "dog", "7.5"], ["ice cream", "tea", "2"]]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "pairs.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        "cat,dog,7.5\nice cream,tea,2\n",
        "\ufeffcat\tdog\t7.5\r\nice cream\ttea\t2",
        "cat;dog;7.5\rice cream;tea;2\r",
        "sep=;\ncat;dog;7.5\nice cream;tea;2\n",
        "cat | dog | 7.5\nice cream | tea | 2\n",
        'cat   dog  7.5\n "ice cream" tea 2 \n',
        '"cat" , "dog" , 7.5\n"ice cream", "tea", "2" \n',
        "My ratings,,\n,,\ncat,dog,7.5,,\n\n,,\nice cream,tea,2\n",
        "# a comment, with; separators\n,cat,dog,7.5\n,ice cream,tea,2\n",
    ],
)
def test_every_layout_gives_the_same_cells(saved, text):
    assert [row.cells for row in read_sheet(saved(text), min_columns=3).rows] == CLEAN


def test_decimal_commas_do_not_pass_for_separators(saved):
    sheet = read_sheet(saved("cat;dog;7,5\ncar;tea;2,25\n"), min_columns=2)
    assert [sheet.number(row, 2) for row in sheet.rows] == [7.5, 2.25]


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("ice cream\nWashington, D.C.\nhot dog\n", [["ice cream"], ["Washington, D.C."], ["hot dog"]]),
        ("word,pos\nbat,\ncat,\n", [["word", "pos"], ["bat"], ["cat"]]),
        ('"a"" ,b",c\nd,e\n', [['a" ,b', "c"], ["d", "e"]]),
        ('"quoted\tx\nplain\ty\n', [['"quoted', "x"], ["plain", "y"]]),
    ],
)
def test_single_and_optional_columns(saved, text, cells):
    assert [row.cells for row in read_sheet(saved(text)).rows] == cells


def test_a_header_is_found_under_a_title_whatever_its_case(saved):
    sheet = read_sheet(saved("Study 1, final\n\nID,Word 1,word_2\n1,cat,dog\n")).find_header(["word1"])
    assert (sheet.column("word1"), sheet.column("other", "WORD2"), sheet.column("score")) == (1, 2, None)
    assert [(row.line, row.cells) for row in sheet.rows] == [(4, ["1", "cat", "dog"])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,1\n\nc,d,n/a\n", "line 3: expected a score in column 3, found 'n/a'"),
        ("a,b,1\n".encode("utf-16-le"), "line 1: not UTF-8"),
        ("a,b,1\nc,d,2\ne,f\n", "line 3: expected a score in column 3, found nothing"),
        ('a,b,1\nc,d,2\n"e,f,3\ng,h,4\n', "line 3: .*quotation marks"),
        (b"a,b,1\ncaf\x81,d,2\n", "line 2: not UTF-8 text.*save the file as CSV in UTF-8"),
        ("a,b,1\nc,\0d,2\n", "line 2: not UTF-8"),
        ("\n \n", "is empty"),
    ],
)
def test_messages_name_the_line_and_the_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        sheet = read_sheet(saved(content), min_columns=3)
        [sheet.number(row, 2, "a score") for row in sheet.rows]


def test_empty_rows_do_not_count_towards_the_limit(saved):
    assert len(read_sheet(saved("a,b,1\n" + ",,\n" * 500), max_rows=10).rows) == 1
    with pytest.raises(InputError, match="more rows than the limit of 10"):
        read_sheet(saved("a,b,1\n" * 500), max_rows=10)


def test_a_long_run_of_digits_does_not_stall_the_reader():
    assert parse_number("1" * 1_000_000 + "x") is None


@pytest.mark.parametrize("cell", ["nan", "inf", "1e999", "1_0", "1,234.5", ""])
def test_only_plain_finite_numbers_are_numbers(cell):
    assert parse_number(cell) is None


def test_formulas_are_written_as_text_and_numbers_as_numbers():
    file = io.StringIO(newline="")
    write_csv(file, [["=1+1", " @x", "-ing", "cat", -0.5]])
    assert list(csv.reader(io.StringIO(file.getvalue()))) == [["'=1+1", "' @x", "'-ing", "cat", "-0.5"]]


words = st.text("abé ,\"'", min_size=1, max_size=6).map(str.strip).filter(bool)


@given(st.lists(st.tuples(words, words, st.floats(-9, 9)), min_size=1, max_size=8), st.sampled_from("\t;,"))
def test_what_is_written_reads_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, rows, separator=separator)
    sheet = read_sheet(path, min_columns=3)
    assert [(*row.cells[:2], sheet.number(row, 2)) for row in sheet.rows] == rows


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("sentence", ["Rain fell ", 'Rain, and "snow"; then\nsun. '])
def test_a_cell_may_hold_a_long_document(saved, separator, sentence):
    rows = [["id", "text"], ["1", (sentence * 250_000).strip()], ["2", "tea"]]
    csv.writer(file := io.StringIO(), delimiter=separator).writerows(rows)
    assert [row.cells for row in read_sheet(saved(file.getvalue())).rows] == rows


def test_a_comma_that_may_mark_thousands_is_refused(saved):
    with pytest.raises(InputError, match="line 1: '1,250' is ambiguous, since line 2 has '980'"):
        read_sheet(saved("cat\t1,250\ndog\t980\n")).check_decimal_marks([1])
    sheet = read_sheet(saved("cat\t1,250\ndog\t98\ntea\t7,5\nsun\t－７\n"))
    sheet.check_decimal_marks([1])
    assert [sheet.number(row, 1) for row in sheet.rows] == [1.25, 98, 7.5, -7]


@pytest.mark.parametrize("content", ["é\nb\n", "\ufeffé\r\nb\r\n", "é\rb\r"])
def test_marks_and_line_ends_make_no_difference(tmp_path, content):
    (tmp_path / "a.txt").write_bytes(content.encode())
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(content.encode()))
    assert read_text(tmp_path / "a.txt") == read_text(tmp_path / "a.txt.gz") == "é\nb\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["café,tea,7", "niño,año,3\ncat,dog,8", "don’t\ncrème brûlée", "熊猫"])
def test_unicode_with_a_byte_order_mark_is_read(encoding, text):
    assert decoded(Path("a"), f"\ufeff{text}".encode(encoding)) == text


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("stray", [b"\x92", b"\xe9", b"\xc3", b"\xed\xa0\x80"])
def test_a_stray_byte_is_refused_by_its_line(mark, end, stray):
    raw = mark + end.join(["café".encode(), b"tea", stray + b"t", b"cat"])
    with pytest.raises(InputError, match=r"^a line 3: not UTF-8 text .* in UTF-8; .*--encoding cp1252"):
        decoded(Path("a"), raw, None)


def test_a_reader_with_no_option_offers_none():
    with pytest.raises(InputError, match=r"line 2: .*save the file as plain text in UTF-8$"):
        decoded(Path("a"), b"tea\ncaf\xe9")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_that_is_cut_short_is_refused_by_its_line(encoding):
    with pytest.raises(InputError, match="line 3: not UTF-16"):
        decoded(Path("a"), "\ufefftea\ncafé\ncat".encode(encoding)[:-1])


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r\ufeff")))
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decoded(Path("a"), text.encode()) == text


def test_another_encoding_is_read_when_it_is_named(tmp_path):
    (path := tmp_path / "a.txt").write_bytes("tea\nкошка".encode("cp1251"))
    assert read_text(path, encoding="cp1251") == "tea\nкошка"
    with pytest.raises(InputError, match=r"a\.txt line 2: not UTF-8"):
        read_text(path)
    for name in ("klingon", "hex"):
        with pytest.raises(InputError, match=f"unknown encoding '{name}'"):
            read_text(path, encoding=name)


@pytest.mark.parametrize(("name", "pack"), [("a.txt", bytes), ("a.txt.gz", gzip.compress)])
def test_the_limit_is_on_the_text(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(b"a" * 1000))
    assert len(read_text(tmp_path / name, max_bytes=1000)) == 1000
    with pytest.raises(InputError, match="limit of 999 bytes"):
        read_text(tmp_path / name, max_bytes=999)


WORDS = ["cat", "dog", "car"]


@pytest.mark.parametrize(
    "text",
    [
        "cat\ndog\ncar",
        "0\ncat\ndog\ncar",
        ",0\n0,cat\n1,dog\n2,car",
        ",Unnamed: 0,0\n0,4,cat\n1,9,dog\n2,2,car",
        '"","x"\n"1","cat"\n"2","dog"\n"3","car"',
        '"Wort"\n"1"\t"cat"\n"2"\t"dog"\n"7"\t"car"',
        '"x"\n"cat"\n"dog"\n"car"',
        "stimulus,Wort\na1.jpg,cat\na2.jpg,dog\na3.jpg,car",
        "term,0,1\ncat,5,6\ndog,7,8\ncar,9,9",
        "VAR00001\ncat\ndog\ncar",
        "item,object\n1,cat\n2,dog\n3,car",
        "id,word\n1,cat\n2,dog\n3,car",
        "Study 1\n\nNummer;Wort\n1;cat\n2;dog\n3;car",
        "1,cat\n2,dog\n3,car",
        "cat,n/a\ndog,3\ncar,4",
        "a1.jpg,cat\na2.jpg,dog\na3.jpg,car",
        "old,cat\nold,dog\nold,car",
    ],
)
def test_the_words_are_found_under_any_header_and_beside_row_numbers(saved, text):
    assert read_word_column(saved(text)) == WORDS


@pytest.mark.parametrize("words", [["0", "1", "2"], ["cat", "word", "dog"], ["x", "y"], ["cat", "7", "8"]])
def test_a_plain_list_is_kept_whole(saved, words):
    assert read_word_column(saved("\n".join(words))) == words


@pytest.mark.parametrize(
    ("text", "rows"),
    [("0,1,2\n1,0,3\n2,3,0", 3), ("0,1\n0,5\n5,0", 2), (",0,1\n0,0,5\n1,5,0", 2), ("1,2\n3,4\n5,6", 3)],
)
def test_a_matrix_keeps_a_first_row_that_looks_like_pandas_header(saved, text, rows):
    assert len(read_sheet(saved(text)).find_header().rows) == rows


def test_a_choice_of_columns_is_said_and_can_be_overruled(saved):
    path, notes = saved("id,Wort,English\n1,Katze,cat\n2,Hund,dog\n3,Auto,car"), []
    assert read_word_column(path, notes.append) == ["Katze", "Hund", "Auto"]
    assert notes[-1] == f"{path}: took the words from column 2 ('Wort')"
    assert read_word_column(path, column="english") == read_word_column(path, column="3") == WORDS
    assert read_word_column(path, is_word=WORDS.__contains__) == WORDS
    with pytest.raises(InputError, match="no column headed 'Ding'; its top row has 'id', 'Wort', 'English'"):
        read_word_column(path, column="Ding")
    with pytest.raises(InputError, match="no column 0; its columns are numbered from 1 to 3"):
        read_word_column(path, column=0)


def test_numbers_count_columns_from_one_even_under_pandas_header(saved):
    assert read_sheet(saved("0,1\ncat,dog\ncar,bus")).find_header().choose_column("1") == 0


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("write", ["to_csv", "to_excel", "to_parquet"])
def test_every_format_gives_the_same_cells(tmp_path, write, index):
    frame = pd.DataFrame({"word": ["café", "dog"], "n": [1, 20], "score": [0.25, None]})
    path = tmp_path / {"to_csv": "a.csv", "to_excel": "a.xlsx", "to_parquet": "a.parquet"}[write]
    getattr(frame.set_axis(["3", "8"]), write)(path, index=index)
    sheet = read_sheet(path.rename(tmp_path / "any name")).find_header()
    expected = [["", "word", "n", "score"], ["3", "café", "1", "0.25"], ["8", "dog", "20"]]
    assert [row.cells for row in (sheet.header, *sheet.rows)] == [cells[not index :] for cells in expected]


def test_the_first_filled_worksheet_is_read_unless_another_is_named(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        for name, words in {"blank": [], "Pilot": ["cat"], "Main": ["dog"]}.items():
            pd.Series(words).to_excel(book, sheet_name=name, header=False, index=False, startrow=2, startcol=1)
    sheet = read_sheet(path)
    assert sheet.rows == [(3, ["cat"])] and "'Pilot', not 'blank', 'Main'" in sheet.notes[0]
    assert read_word_column(path, worksheet="main") == read_word_column(path, worksheet="3") == ["dog"]
    with pytest.raises(InputError, match="no worksheet 'x'; it has 'blank', 'Pilot', 'Main'"):
        read_sheet(path, worksheet="x")


@pytest.mark.parametrize(("write", "name"), [("to_excel", "a.xlsx"), ("to_parquet", "a.parquet")])
def test_damage_limits_and_a_missing_extra_get_a_message(tmp_path, monkeypatch, write, name):
    getattr(pd.DataFrame({"word": ["cat"] * 300}), write)(path := tmp_path / name)
    (tmp_path / "cut").write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match=r"cannot read .*cut as"):
        read_sheet(tmp_path / "cut")
    with pytest.raises(InputError, match="more rows than the limit of 10"):
        read_sheet(path, max_rows=10)
    for limit in ("MAX_CELLS", "MAX_UNPACKED_BYTES"):
        with monkeypatch.context() as patch, pytest.raises(InputError, match=r"limit (is|of) 50"):
            patch.setattr(f"staticlookup._files.cells.{limit}", 50)
            read_sheet(path)
    for library in ("python_calamine", "pyarrow"):
        monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(InputError, match=r"pip install 'staticlookup\[sheets\]'"):
        read_sheet(path)


COLUMNS = {"word": ["cat", "dog"], "x": [1.0, 0.0], "y": [0.0, 1.0]}
TIMES = {
    "nanoseconds": pa.array([1_700_000_000_123_456_789, None], pa.timestamp("ns")),
    "zoned": pa.array([1_700_000_000_123_456_789, 0], pa.timestamp("ns", "UTC")),
    "far": pa.array([2**30, -(2**30)], pa.date32()),
    "time": pa.array([1, 2], pa.time64("ns")),
    "duration": pa.array([2**62, 1], pa.duration("s")),
}


def test_parquet_with_any_times_is_read_without_pandas(tmp_path):
    pq.write_table(pa.table(COLUMNS | TIMES), path := tmp_path / "a.parquet")
    program = f"""
import pathlib, sys
class NoPandas:
    def find_spec(self, name, *others):
        if name == "pandas":
            raise ImportError(name)
sys.meta_path.insert(0, NoPandas())
import staticlookup
from staticlookup._files.sheets import read_sheet
path = pathlib.Path({str(path)!r})
print(list(staticlookup.load(path)), read_sheet(path).rows[0].cells[3])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert done.stdout.strip() == "['cat', 'dog'] 2023-11-14 22:13:20.123456789", done.stderr


@pytest.mark.parametrize("read", [read_sheet, staticlookup.load])
@pytest.mark.parametrize("metadata", [b"{", b"[1]", b'{"index_columns": 3}', b"\xff"])
def test_broken_pandas_metadata_is_refused_by_name(tmp_path, read, metadata):
    pq.write_table(pa.table(COLUMNS, metadata={b"pandas": metadata}), tmp_path / "a.parquet")
    with pytest.raises(InputError, match=r"a\.parquet as Parquet"):
        read(tmp_path / "a.parquet")


def test_keys_that_are_stored_as_bytes_are_utf_8(tmp_path):
    def save(second):
        pq.write_table(pa.table(COLUMNS | {"word": [b"cat", second]}), tmp_path / "a.parquet")
        np.savez(tmp_path / "a.npz", keys=[b"cat", second], vectors=np.eye(2, 3))
        return tmp_path / "a.parquet", tmp_path / "a.npz"

    assert [list(staticlookup.load(path)) for path in save("café".encode())] == [["cat", "café"]] * 2
    for path in save(b"caf\xe9"):
        with pytest.raises(InputError, match="is not UTF-8"):
            staticlookup.load(path)


@pytest.mark.parametrize(("value", "form"), [(-1e12, "yyyy-mm-dd"), (1e12, "[h]:mm:ss")])
def test_a_date_out_of_range_is_refused_by_its_row(tmp_path, value, form):
    book = openpyxl.Workbook()
    for row in (["cat", 1], ["dog", 2], ["tea", value]):
        book.active.append(row)
    book.active["B3"].number_format = form
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"a\.xlsx as a spreadsheet: row 3 has a date"):
        read_sheet(tmp_path / "a.xlsx")


@pytest.mark.parametrize("name", ["a.xlsx", "a.npz"])
def test_a_damaged_zip_version_is_refused_by_name(tmp_path, name):
    file = io.BytesIO()
    openpyxl.Workbook().save(file) if name == "a.xlsx" else np.savez(file, vectors=np.eye(2))
    raw = bytearray(file.getvalue())
    raw[raw.index(b"PK\x01\x02") + 6] = 0xFF
    (tmp_path / name).write_bytes(raw)
    with pytest.raises(InputError, match=f"cannot read .*{name}.*zip file version"):
        staticlookup.load(tmp_path / name)


@pytest.mark.parametrize("damage", ["type of the values", "class of the array", "length"])
def test_a_damaged_mat_file_is_refused_and_crashes_nothing(tmp_path, damage):
    savemat(file := io.BytesIO(), {"vectors": np.eye(2, 3), "keys": ["cat", "dog"]})
    raw = bytearray(file.getvalue())
    if damage == "length":
        del raw[200:]
    else:
        raw[raw.index(struct.pack("=II", 9, 48)) if damage == "type of the values" else 144] = 0xFF
    (tmp_path / "a.mat").write_bytes(raw)
    with pytest.raises(InputError, match=r"a\.mat: it is damaged"):
        staticlookup.load(tmp_path / "a.mat")
