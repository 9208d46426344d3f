"""Files that are one text each: which reader a file takes, and the readers of web pages, notebooks and JSON."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from staticlookup._errors import InputError
from staticlookup._files.decoding import (
    declared_encoding,
    decoded,
    is_parquet,
    is_unicode,
    is_workbook,
    plain_suffix,
    refuse_other_formats,
)
from staticlookup._text.web_pages import declared_charset, page_text
from staticlookup.documents._readers.entries import joined
from staticlookup.documents._readers.mail import read_message
from staticlookup.documents._readers.paged import read_pdf, read_word

Reader = Callable[[Path, bytes, str | None], str]  # from a file, its bytes and the encoding that the user named

_PAGE_START = rb"(?i)\s*<(?:!doctype html|html)"
_JSON_START = re.compile(r'\s*[\[{][\s\[{]*"')
_FIELD_NAME = re.compile(r"[!-~]*")
# Their first bytes would be taken for a spreadsheet's or an archive's.
_UNREAD = {
    ".doc": "in Word's old format; save it as .docx",
    ".msg": "in Outlook's own format; save it as .eml",
    ".epub": "an e-book; convert it to PDF or plain text",
    **dict.fromkeys((".ppt", ".pptx", ".odp"), "a presentation; export it as PDF"),
}


def reader_of(path: Path, start: bytes) -> Reader | None:
    """Gives None for plain text, sheets and JSON."""
    if (suffix := plain_suffix(path)) in _UNREAD and b"\0" in start and not is_unicode(start):
        raise InputError(f"{path} is {_UNREAD[suffix]}")
    return _BY_SUFFIX.get(suffix) or next((read for sign, read in _BY_START.items() if re.match(sign, start)), None)


def text_of_any_file(path: Path, raw: bytes, encoding: str | None) -> str:
    """Reads a folder's file that has no reader of its own. Of JSON, the text is its values."""
    if is_workbook(raw) or is_parquet(raw):
        raise InputError(f"{path} is a table; give --column to read the rows of a folder's tables")
    refuse_other_formats(path, raw)
    if b"\0" in raw and not (is_unicode(raw) or "16" in (encoding or "") or "32" in (encoding or "")):
        raise InputError(f"{path} is not text: it has null bytes")
    text = decoded(path, raw, _encoding_of_markup(raw, encoding) if raw.startswith(b"<?xml") else encoding)
    is_json = plain_suffix(path) in (".json", ".jsonl", ".ndjson")
    if is_json or _JSON_START.match(text):
        try:
            return joined(_strings(_json_values(path, text)))
        except InputError:
            if is_json:
                raise
    return text


def _read_page(path: Path, raw: bytes, encoding: str | None) -> str:
    # `decoded` refuses what starts as a page does, since elsewhere that is a download gone wrong.
    renamed = re.sub(rb"(?i)^(\s*)<(?:!doctype html|html)", rb"\1<body", raw)
    return page_text(path, decoded(path, renamed, _encoding_of_markup(raw, encoding)))


def _encoding_of_markup(raw: bytes, named: str | None) -> str | None:
    return declared_encoding(raw, declared_charset(raw)) or named


def _read_notebook(path: Path, raw: bytes, encoding: str | None) -> str:
    """The prose and code of a Jupyter notebook's cells, without their outputs."""
    values = _json_values(path, decoded(path, raw, encoding))
    try:
        [notebook] = values
        cells = [cell for sheet in notebook.get("worksheets") or [notebook] for cell in sheet["cells"]]
        # Before version 4, cells stood in worksheets, and code was their input.
        return joined("".join(cell.get("source") or cell.get("input") or "").strip() for cell in cells)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{path} is JSON, but not a notebook with cells") from None


def _json_values(path: Path, text: str) -> list[Any]:
    """One value, or one after another. Numbers stay as they are written."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
    values, end, next_value = [], 0, re.compile(r"\S").search
    try:
        while start := next_value(text, end):
            value, end = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(f"{path} line {error.lineno}: not JSON ({error.msg})") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply") from None
    return values


def _strings(values: list[Any]) -> Iterator[str]:
    """Every record repeats the names of its fields, so a key counts only if it reads as text."""
    waiting = [values]
    while waiting:
        value: Any = waiting.pop()
        if isinstance(value, str):
            yield value.strip()
        elif isinstance(value, list):
            waiting += reversed(value)
        elif isinstance(value, dict):
            for key, item in reversed(value.items()):
                waiting += [item] if _FIELD_NAME.fullmatch(key) else [item, key]


# A new format needs only its reader and a line here.
_BY_SUFFIX: dict[str, Reader] = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), _read_page),
    **dict.fromkeys((".eml", ".mht", ".mhtml"), read_message),
    ".ipynb": _read_notebook,
    ".pdf": read_pdf,
    ".docx": read_word,
}
_BY_START: dict[bytes, Reader] = {
    rb"%PDF-": read_pdf,
    _PAGE_START: _read_page,
    rb"(?:Return-Path|Delivered-To|Received|MIME-Version): .*\n(?:[ \t]|[\w-]+:)": read_message,  # as in a Maildir
}
