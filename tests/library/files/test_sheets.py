import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from staticlookup import InputError
from staticlookup._files.columns import find_header
from staticlookup._files.sheets import parse_number, read_sheet, write_csv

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
    sheet = find_header(read_sheet(saved("Study 1, final\n\nID,Word 1,word_2\n1,cat,dog\n")), ["word1"])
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
