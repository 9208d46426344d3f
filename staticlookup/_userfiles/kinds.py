"""Telling from its first bytes what a file is, to read it rightly or to name it and the way out."""

import re
from pathlib import Path

from staticlookup._errors import InputError

_ZIP = rb"PK\x03\x04"
_WORKBOOK = re.compile(
    rb"\xd0\xcf\x11\xe0|" + _ZIP + rb"(?s:.*?)(?:xl/(?:workbook|worksheets/|_rels/|theme/)|opendocument\.spreadsheet)"
)
START_BYTES = 1 << 16
# What people take for a text file, a sheet or a file of vectors. The first that matches counts.
_OTHERS = {
    rb"\$FL[23]@": "an SPSS data file; in SPSS, choose File > Export > CSV Data",
    rb"RD[AXB][23]\n|X\n\0\0\0[\x02\x03]": "R's own format; in R, save it with `write.csv`",
    rb"<stata_dta>": "a Stata data file; in Stata, save it with `export delimited`",
    rb"MATLAB \d\.\d MAT": "a MATLAB file; in MATLAB, save it with `writetable`",
    rb"\x89HDF": "an HDF5 file; save what you need of it as CSV",
    rb"ARROW1|FEA1": "an Arrow (Feather) file; save it as Parquet or CSV",
    rb"SQLite format 3": "an SQLite database; export the table as CSV",
    rb"\x93NUMPY": "a NumPy array, which holds no words; save the words with their numbers as CSV",
    rb"\x80[\x02-\x05]": "a pickle, and opening one could run code; save what it holds as CSV",
    rb"%PDF-": "a PDF document; copy its contents into a text file or a spreadsheet",
    rb"\{\\rtf": "rich text (RTF); save it as plain text",
    _ZIP
    + rb"(?s:.*?)(?:word/(?:document|_rels/)|opendocument\.text)": "a word processor's file; save it as plain text",
    _ZIP + rb"(?s:.*?)\.iwa": "an Apple Numbers or Pages file; export it as CSV or plain text",
    _ZIP + rb"(?s:.{26})[^\0]{1,200}\.npy": "a NumPy archive (.npz); save the words with their numbers as CSV",
    _ZIP + rb"|\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|(?s:.{257})ustar[\0 ][0 ][0\0]": (
        "compressed or an archive; unpack it, or end its name in .gz, .bz2, .xz or .zip if it is one of those"
    ),
    rb"version https://git-lfs": "a Git LFS pointer; fetch the file itself with `git lfs pull`",
    rb"(?i:\s*<!doctype html|\s*<html)": "a web page; download the file again",
}


def is_workbook(start: bytes) -> bool:
    """Excel's .xlsx, .xlsm, .xlsb and .xls, and OpenDocument's .ods."""
    return bool(_WORKBOOK.match(start[:START_BYTES]))


def is_parquet(start: bytes) -> bool:
    return start.startswith(b"PAR1\x15")


def refuse_other_formats(path: Path, start: bytes) -> None:
    """Raises if these are the first bytes of a known format that is not text."""
    if is_workbook(start) or is_parquet(start):
        raise InputError(f"{path} is {'Parquet' if is_parquet(start) else 'a spreadsheet'}; save it as plain text")
    if path.suffix.lower() in (".rds", ".rda", ".rdata") and b"\0" in start:  # these are compressed
        start = b"RDX3\n"
    for signature, kind in _OTHERS.items():
        if re.match(signature, start[:START_BYTES]):
            raise InputError(f"{path} is {kind}")
