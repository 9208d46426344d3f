"""Users' texts: the files of a folder, a column of a sheet, a field of JSON records, or the lines of a file."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from staticlookup._errors import InputError
from staticlookup._files.decoding import decoded, is_parquet, is_workbook, lines_of, plain_suffix, read_bytes
from staticlookup._files.disk import is_system_file
from staticlookup._files.sheets import TOP_ROWS, Sheet, heading_key, headings_among, read_sheet
from staticlookup._text.english import counted
from staticlookup._text.web_pages import page_paragraphs

Entries = Iterator[tuple[str, str]]  # the source of each text, and the text
Record = dict[str, Any]
Placed = tuple[str, Any]  # a file and line, and the record or bare text that is there
Found = tuple[str, Any, list[Any]]  # the same, and the values that make its text

_MAX_BYTES = 1_000_000_000
_TEXT_HEADINGS = (
    *("text", "texts", "content", "contents", "body", "document", "sentence", "passage", "review", "message"),
    *("comment", "abstract", "description", "question"),
)
_MAX_BYTES_OF_A_TEXT = 100_000_000
_NAMES_SHOWN = 3
_RECORDS_SAMPLED = 1000
_EMPTY = (None, "")
_SEPARATORS = ",;|\t"
_STAND_INS = dict(zip(f"#{_SEPARATORS}", "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4", strict=True))  # which Unicode keeps unused


@dataclass(frozen=True)
class Choices:
    """A column is a sheet's heading or column number, or a record's field. Several `columns` make one text."""

    columns: tuple[str, ...] = ()
    id_column: str | None = None
    encoding: str | None = None
    worksheet: str | None = None

    @property
    def headings(self) -> Sequence[str]:
        """What tells a sheet's header."""
        return headings_among(*self.columns) or _TEXT_HEADINGS


class Documents(NamedTuple):
    """Each text's source is its id, or else its file, with its line if the file holds many."""

    texts: list[str]
    sources: list[str]
    notes: list[str]


def read_documents(path: Path, choices: Choices) -> Documents:
    documents, empty = Documents([], [], []), []
    for source, text in (_from_folder if path.is_dir() else _from_file)(path, choices, documents.notes):
        if text and not text.isspace():
            documents.sources.append(source)
            documents.texts.append(text)
        else:
            empty.append(source)
    if empty:
        documents.notes.append(f"left out {counted(len(empty), 'empty text')}: {_some(empty)}")
    if not documents.texts:
        raise InputError("; ".join([f"{path} holds no text", *documents.notes]))
    return documents


def read_document(path: Path, encoding: str | None) -> str:
    """A whole file as one text. Of a web page, that is what a reader sees."""
    return _ONE_TEXT.get(plain_suffix(path), decoded)(path, read_bytes(path, _MAX_BYTES_OF_A_TEXT), encoding)


def _from_folder(folder: Path, choices: Choices, notes: list[str]) -> Entries:
    """A text to each file; or with a column, the rows of each sheet and file of records."""
    if not choices.columns and (choices.id_column or choices.worksheet):
        raise InputError(f"each file in {folder} is one text; to read the rows of its sheets, give --column")
    skipped = []
    for path in _files_in(folder):
        if not choices.columns:
            try:
                text = read_document(path, choices.encoding)
            except InputError as error:
                skipped.append(str(error).partition(";")[0])
                continue
            yield str(path), text
        elif plain_suffix(path) in _MANY_TEXTS:
            yield from _from_file(path, choices, notes)
        else:
            skipped.append(f"{path} has no columns")
    if skipped:
        notes.append(f"left out {counted(len(skipped), 'file')}: {_some(skipped)}")


def _files_in(folder: Path) -> Iterator[Path]:
    """At any depth and in order, but for hidden files and folders. Links are followed, to each folder once."""
    top, seen = folder.resolve(), set()

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    def shown(names: list[str]) -> list[str]:
        return sorted(name for name in names if not name.startswith(".") and not is_system_file(name))

    def is_new(path: Path) -> bool:
        place = path.resolve()
        # A link into the folder leads to files that are read under their own names, and one to above it is a loop.
        is_loop = path.is_symlink() and (place.is_relative_to(top) or top.is_relative_to(place))
        if is_loop or place in seen:
            return False
        seen.add(place)
        return True

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in shown(folders) if is_new(Path(parent, name))]
        yield from (path for name in shown(names) if (path := Path(parent, name)).is_file())


def _from_file(path: Path, choices: Choices, notes: list[str]) -> Entries:
    suffix = plain_suffix(path)
    if suffix in _ONE_TEXT:
        yield str(path), read_document(path, choices.encoding)
        return
    raw = read_bytes(path, _MAX_BYTES)
    if is_workbook(raw) or is_parquet(raw) or choices.worksheet:
        sheet = read_sheet(path, raw=raw, worksheet=choices.worksheet, comment_cells=False)
        yield from _from_sheet(sheet.find_header(choices.headings), choices, notes)
        return
    text = decoded(path, raw, choices.encoding)
    del raw
    if suffix in _MANY_TEXTS:
        read = _MANY_TEXTS[suffix]
    elif re.match(r'\s*\{\s*"', text):
        read = _from_records
    else:
        read = _from_delimited if choices.columns or choices.id_column else _from_lines
    yield from read(path, text, choices, notes)


def _decode_page(path: Path, raw: bytes, encoding: str | None) -> str:
    # `decoded` refuses what starts as a page does, since elsewhere that is a download gone wrong.
    markup = decoded(path, re.sub(rb"(?i)^\s*<(!doctype html|html)", b"<body", raw), encoding)
    return "\n\n".join(chain.from_iterable(page_paragraphs(path, [markup], is_prose=False)))


def _from_lines(path: Path, text: str, choices: Choices, notes: list[str]) -> Entries:
    return ((f"{path}:{n}", line.strip()) for n, line in enumerate(lines_of(text), 1) if not line.isspace())


def _from_delimited(path: Path, text: str, choices: Choices, notes: list[str]) -> Entries:
    """Prose has lines that look like a sheet's comments, and punctuation that looks like its separator. So those lines,
    and the separators that the header lacks, have stand-ins while the sheet is parsed."""
    wanted = set(map(heading_key, choices.headings))
    top = {line: re.split(f"[{_SEPARATORS}]", line) for line in islice(lines_of(text), TOP_ROWS)}
    headers = [line for line, cells in top.items() if wanted & set(map(heading_key, cells))]
    header = max(headers, key=lambda line: len(top[line]), default=None)  # a title may read like a heading
    start = text.find(header) + len(header) if header else 0
    body = re.sub("(?m)^#(?= )", _STAND_INS["#"], text[start:])
    for separator in _SEPARATORS:
        if header and separator not in header:
            body = body.replace(separator, _STAND_INS[separator])
    sheet = read_sheet(path, raw=(text[:start] + body).encode(), encoding="utf-8")
    originals = str.maketrans({stand_in: sign for sign, stand_in in _STAND_INS.items()})
    for row in sheet.rows:
        row.cells[:] = [cell if cell.isascii() else cell.translate(originals) for cell in row.cells]
    sheet = sheet.find_header(choices.headings)
    _check_widths(sheet, text)
    return _from_sheet(sheet, choices, notes)


def _check_widths(sheet: Sheet, text: str) -> None:
    """A separator in an unquoted text would cut it short, and shift the cells after it."""
    if not sheet.header:
        return
    line = next(islice(lines_of(text), sheet.header.line - 1, None)).rstrip("\n ")
    unnamed = len(line) - len(line.rstrip(_SEPARATORS))
    for row in sheet.rows:
        if len(row.cells) > len(sheet.header.cells) + unnamed:
            raise sheet.error(row, "more cells than the header has; put a text that holds the separator in quotes")


def _from_sheet(sheet: Sheet, choices: Choices, notes: list[str]) -> Entries:
    if not sheet.rows:
        return
    columns = list(dict.fromkeys(sheet.choose_column(each) for each in choices.columns)) or [_text_column(sheet)]
    ids = None if choices.id_column is None else sheet.choose_column(choices.id_column)
    notes += [f"{sheet.path}: {each}" for each in sheet.reading_notes({"texts": columns}, "--column")]
    for row in sheet.rows:
        yield (ids is not None and row.cell(ids)) or f"{sheet.path}:{row.line}", _joined(map(row.cell, columns))


def _joined(cells: Iterable[str]) -> str:
    """As paragraphs, so that no phrase or passage runs from one into the next."""
    return "\n\n".join(filter(None, cells))


def _text_column(sheet: Sheet) -> int:
    if (column := sheet.column(*_TEXT_HEADINGS)) is not None:
        return column
    texts = sheet.column_kinds()[1]
    if len(texts) == 1 or sheet.width == 1:
        return next(iter(texts), 0)
    top = ", ".join(map(repr, (sheet.header or sheet.rows[0]).cells))
    raise InputError(f"{sheet.path}: say with --column which column holds the texts; its top row has {top:.200}")


def _from_records(path: Path, text: str, choices: Choices, notes: list[str]) -> Entries:
    """The fields of JSON records may differ from one record to the next."""
    records, fields = _parsed(path, text), list(dict.fromkeys(choices.columns))
    found = _named_fields(path, records, fields, notes) if fields else _text_field(path, records, notes)
    for place, record, values in found:
        own_id = choices.id_column and isinstance(record, dict) and _id(place, record, choices.id_column)
        yield own_id or place, _joined(_as_text(place, value) for value in values)


def _named_fields(path: Path, records: Iterator[Placed], fields: Sequence[str], notes: list[str]) -> Iterator[Found]:
    """Finds the user's fields, in any case. A record may lack one, but some record must have it."""
    unseen, first, first_lacking, lacking = list(fields), "", "", 0
    for place, record in records:
        if not isinstance(record, dict):
            yield place, record, [record]
            continue
        first = first or f"{place} has {_names(record)}"
        values = {field: record[name] for field in fields if (name := _field(record, field)) is not None}
        if values:
            unseen = [field for field in unseen if field not in values]
            yield place, record, [json.dumps(v) if isinstance(v, int | float) else v for v in values.values()]
        else:
            first_lacking, lacking = first_lacking or f"{place} has {_names(record)}", lacking + 1
    if first and unseen:
        raise InputError(f"{path} has no field {unseen[0]!r}; {first}")
    if lacking:
        notes.append(
            f"left out {counted(lacking, 'record')} with no field {' or '.join(map(repr, fields))}: {first_lacking}; "
            "a further --column reads another field too"
        )


def _text_field(path: Path, records: Iterator[Placed], notes: list[str]) -> Iterator[Found]:
    """Finds the text of each record. A field that a record had beside its text is never taken for a later one."""
    taken: dict[str, None] = {}
    beside: set[str] = set()

    def text_of(place: str, record: Record) -> Any:
        headed = _named(tuple(record), _TEXT_HEADINGS)
        names = _named(tuple(record), tuple(taken)) + [name for name in headed if name not in beside]
        if names:
            names = [name for name in names if record[name] not in _EMPTY]
        elif taken:  # the record is empty only if no other field could hold its text
            others = (record[name] for name in (*headed, *(record.keys() - beside)))
            if any(value and isinstance(value, str | list | dict) for value in others):
                raise _unclear(place, f"{_names(record)}, and earlier texts are in {_names(taken)}")
        elif len(names := [name for name in record if isinstance(record[name], str)]) != 1 and record:
            raise _unclear(place, _names(record))
        if not names:
            return None
        taken[names[0]] = None
        beside.update(name for name in record if name != names[0] and record[name] not in _EMPTY)
        return record[names[0]]

    sample = list(islice(records, _RECORDS_SAMPLED))
    if usual := _usual([each for each in sample if isinstance(each[1], dict)]):
        text_of(*usual)  # it settles the field, since the first record may lack its text
    for place, record in chain(sample, records):
        yield place, record, [text_of(place, record) if isinstance(record, dict) else record]
    if beside or len(taken) > 1:
        fields = "field" if len(taken) == 1 else "fields"
        notes.append(f"{path}: took texts from the {fields} {_names(taken)}; --column chooses others")


def _unclear(place: str, fields: str) -> InputError:
    return InputError(f"{place}: say with --column which field holds the text, once for each; it has {fields}")


def _parsed(path: Path, text: str) -> Iterator[Placed]:
    """JSON lines by their line, or the items of one JSON list by their number."""
    is_list = bool(re.match(r"\s*\[", text))
    for number, line in enumerate([text] if is_list else lines_of(text), 1):
        if line.isspace():
            continue
        try:
            parsed = json.loads(line, parse_constant=lambda _: None)  # Python writes a missing value as NaN
        except json.JSONDecodeError as error:
            place = error.lineno if is_list else number
            raise InputError(
                f"{path} line {place}: expected one JSON object to a line, or one list of them ({error.msg})"
            ) from None
        except (RecursionError, ValueError):
            raise InputError(f"{path} line {number}: nested too deeply, or a number is too long") from None
        for place, record in enumerate(parsed if is_list else [parsed], number):
            yield f"{path}:{place}", record


def _usual(records: list[Placed]) -> Placed | None:
    """The first with the commonest set of filled fields; of equally common sets, the largest."""
    filled = {place: frozenset(name for name in record if record[name] not in _EMPTY) for place, record in records}
    counts = Counter(filled.values())
    return max(records, key=lambda each: (counts[filled[each[0]]], len(filled[each[0]])), default=None)


@lru_cache(maxsize=1024)
def _named(names: tuple[str, ...], wanted: tuple[str, ...]) -> list[str]:
    """Those of `names` that are wanted, whatever their case and punctuation, in the order of `wanted`."""
    keys = list(map(heading_key, names))
    return [name for each in map(heading_key, wanted) for name, key in zip(names, keys, strict=True) if key == each]


def _field(record: Record, wanted: str) -> str | None:
    if record.get(wanted) is not None:
        return wanted
    alike = _named(tuple(record), (wanted,))
    return max(alike, key=lambda name: record[name] is not None, default=None)


def _id(place: str, record: Record, field: str) -> str:
    if (name := _field(record, field)) is None:
        raise InputError(f"{place} has no field {field!r}; it has {_names(record)}")
    return "" if record[name] is None else str(record[name])


def _as_text(place: str, value: Any) -> str:
    if not isinstance(value, str | None):
        raise InputError(f"{place}: expected a text, found {json.dumps(value):.80}")
    return value or ""


def _names(record: Record) -> str:
    return f"{', '.join(map(repr, record)) or 'none':.200}"


def _some(items: list[str]) -> str:
    return "; ".join(items[:_NAMES_SHOWN]) + ("; ..." if len(items) > _NAMES_SHOWN else "")


# A new format needs only its reader and a line here. Workbooks and Parquet are known by their first bytes.
_ONE_TEXT: dict[str, Callable[[Path, bytes, str | None], str]] = dict.fromkeys(
    (".html", ".htm", ".xhtml"), _decode_page
)
_MANY_TEXTS: dict[str, Callable[[Path, str, Choices, list[str]], Entries]] = {
    **dict.fromkeys((".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet"), _from_delimited),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _from_records),
}
