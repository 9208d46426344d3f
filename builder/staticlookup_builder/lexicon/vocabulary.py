"""The user's list of words and phrases."""

import re
import unicodedata
from pathlib import Path

from staticlookup import InputError

MAX_ENTRY_CHARS = 200
_SEPARATOR = re.compile(r"[,;]\S")


def read_vocabulary(path: Path) -> list[str]:
    """One word or phrase to a line, kept as typed but for spacing. Blank lines and repeats are passed over."""
    if not path.is_file():
        raise InputError(f"vocabulary {path}: no such file")
    entries: dict[str, int] = {}
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(10 * MAX_ENTRY_CHARS), ""), 1):
            if entry := _entry(line, f"{path} line {number}"):
                entries.setdefault(entry, number)
    if not entries:
        raise InputError(f"vocabulary {path} is empty")
    # One phrase may hold a comma, but a separator on every line is a sheet of several columns.
    if len(entries) > 1 and all(_SEPARATOR.search(entry) for entry in entries):
        first, number = next(iter(entries.items()))
        raise InputError(f"{path} line {number}: expected one word or phrase, found several columns: {first!r}")
    return list(entries)


def _entry(line: str, place: str) -> str:
    if "\ufffd" in line or "\0" in line:
        raise InputError(f"{place} is not UTF-8 text; save the file as UTF-8")
    # A spreadsheet pads a column with separators, and quotes some of its cells.
    entry = line.strip()
    entry = entry.rstrip(",;\t") or (entry if len(entry) == 1 else "")
    if len(entry) > 2 and entry[0] == entry[-1] == '"':
        entry = entry[1:-1].replace('""', '"')
    if len(entry) > MAX_ENTRY_CHARS:
        raise InputError(f"{place}: expected one word or phrase, found over {MAX_ENTRY_CHARS} characters")
    if "\t" in entry:
        raise InputError(f"{place}: expected one word or phrase, found several columns: {entry!r}")
    return unicodedata.normalize("NFC", " ".join(entry.split()))
