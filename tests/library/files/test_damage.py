"""Spreadsheets, Parquet and arrays that the libraries behind them stumble on."""

import io
import struct
import subprocess
import sys

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.io import savemat

import staticlookup
from staticlookup import InputError
from staticlookup._files.sheets import read_sheet
from staticlookup._sources.vector_files.reading import read_vectors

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
from staticlookup._sources.vector_files.reading import read_vectors
from staticlookup._files.sheets import read_sheet
path = pathlib.Path({str(path)!r})
print(read_vectors(path).keys, read_sheet(path).rows[0].cells[3])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert done.stdout.strip() == "['cat', 'dog'] 2023-11-14 22:13:20.123456789", done.stderr


@pytest.mark.parametrize("read", [read_sheet, read_vectors])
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

    assert [list(read_vectors(path).keys) for path in save("café".encode())] == [["cat", "café"]] * 2
    for path in save(b"caf\xe9"):
        with pytest.raises(InputError, match="is not UTF-8"):
            read_vectors(path)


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
        read_vectors(tmp_path / name)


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
