import gzip
import io
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import loadmat

from staticlookup import InputError
from staticlookup.analysis import _result
from staticlookup.analysis._result import save_matrix, save_rows

VALUES = np.array([[1, 0.1], [np.nan, -1 / 3]], np.float32)
LABELS = ["café", "ice cream"]


@pytest.mark.parametrize(
    ("name", "read"),
    [("a.csv", pd.read_csv), ("a.XLSX", partial(pd.read_excel, engine="openpyxl")), ("a.dat", pd.read_csv)],
)
def test_pandas_reads_a_sheet_back(tmp_path, name, read):
    save_matrix(tmp_path / name, VALUES, LABELS, ["x", "y"], how=["exact", "missing"])
    frame = read(tmp_path / name, index_col="word")
    assert (list(frame.index), list(frame.columns)) == (LABELS, ["x", "y"])
    np.testing.assert_array_equal(frame[["x", "y"]].to_numpy(np.float32), VALUES)


@pytest.mark.parametrize(("end", "unpack"), [("", bytes), (".gz", gzip.decompress)])
def test_numpy_and_matlab_files_hold_the_values(tmp_path, end, unpack):
    def saved(name):
        save_matrix(tmp_path / name, VALUES, LABELS)
        return io.BytesIO(unpack((tmp_path / name).read_bytes()))

    np.testing.assert_array_equal(np.load(saved(f"a.npy{end}")), VALUES)
    variables = loadmat(saved(f"a.mat{end}"), simplify_cells=True)
    np.testing.assert_array_equal(variables["matrix"], VALUES)
    assert list(variables["labels"]) == LABELS


def test_text_stays_text_in_a_workbook(tmp_path):
    save_rows(tmp_path / "a.xlsx", ["=1+1", "#N/A", "007", "a\x01"], [])
    [cells] = openpyxl.load_workbook(tmp_path / "a.xlsx").active.rows
    assert [(cell.value, cell.data_type) for cell in cells] == [
        (text, "s") for text in ("=1+1", "#N/A", "007", "a\ufffd")
    ]


def test_what_a_format_cannot_hold_is_refused_and_nothing_is_lost(tmp_path, monkeypatch):
    (tmp_path / "a.xlsx").write_text("earlier")
    with pytest.raises(InputError, match="16,384 cells"):
        save_rows(tmp_path / "a.xlsx", ["a"], [[0] * 16_385])
    with pytest.raises(InputError, match=r"\.csv or \.xlsx"):
        save_rows(tmp_path / "a.npy", ["a"], [])
    monkeypatch.setattr(_result, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"staticlookup\[sheets\]"):
        save_rows(tmp_path / "a.xlsx", ["a"], [])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
