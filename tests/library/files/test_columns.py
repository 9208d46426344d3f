import sys

import pandas as pd
import pytest

from staticlookup import InputError
from staticlookup._files import workbooks
from staticlookup._files.columns import choose_column, find_header
from staticlookup._files.sheets import read_sheet
from staticlookup._files.word_lists import read_word_column

WORDS = ["cat", "dog", "car"]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "a.csv").write_text(text, encoding="utf-8")
        return tmp_path / "a.csv"

    return save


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
    assert len(find_header(read_sheet(saved(text))).rows) == rows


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
    assert choose_column(find_header(read_sheet(saved("0,1\ncat,dog\ncar,bus"))), "1") == 0


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("write", ["to_csv", "to_excel", "to_parquet"])
def test_every_format_gives_the_same_cells(tmp_path, write, index):
    frame = pd.DataFrame({"word": ["café", "dog"], "n": [1, 20], "score": [0.25, None]})
    path = tmp_path / {"to_csv": "a.csv", "to_excel": "a.xlsx", "to_parquet": "a.parquet"}[write]
    getattr(frame.set_axis(["3", "8"]), write)(path, index=index)
    sheet = find_header(read_sheet(path.rename(tmp_path / "any name")))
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
            patch.setattr(workbooks, limit, 50)
            read_sheet(path)
    for library in ("python_calamine", "pyarrow"):
        monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(InputError, match=r"pip install 'staticlookup\[sheets\]'"):
        read_sheet(path)
