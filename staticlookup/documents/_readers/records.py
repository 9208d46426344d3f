"""Texts in a field of JSON records."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from staticlookup._errors import InputError
from staticlookup._files.decoding import decoded_lines, read_blocks
from staticlookup._files.sheets import heading_key
from staticlookup._text.english import counted
from staticlookup.documents._readers.entries import MAX_FILE_BYTES, TEXT_HEADINGS, Choices, Entry, Note, joined

Record = dict[str, Any]
Placed = tuple[str, Any]  # a file and line, and the record or bare text that is there
Found = tuple[str, Any, list[Any]]  # the same, and the values that make its text

_RECORDS_SAMPLED = 1000
_EMPTY = (None, "")
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # Python writes a missing value as NaN


def read_records(path: Path, lines: Iterator[str], choices: Choices, note: Note) -> Iterator[Entry]:
    """The fields of JSON records may differ from one record to the next."""
    records, fields = _parsed(path, lines), list(dict.fromkeys(choices.columns))
    found = _named_fields(path, records, fields, note) if fields else _text_field(path, records, note)
    unseen = dict.fromkeys(choices.metadata_columns)
    for place, record, values in found:
        own_id, metadata = None, dict[str, Any]()
        if isinstance(record, dict):
            own_id = (choices.id_column and _id(place, record, choices.id_column)) or None
            for field in choices.metadata_columns:
                if (name := _field(record, field)) is not None:
                    unseen.pop(field, None)
                    metadata |= {} if record[name] is None else {field: record[name]}
        yield Entry(joined(_as_text(place, value) for value in values), own_id or place, own_id, metadata or None)
    if unseen:
        raise InputError(f"{path} has no field {next(iter(unseen))!r}")


def read_titled_texts(path: Path, encoding: str | None) -> dict[str, str]:
    """Gives each record's `text`, after any `title`, by its `_id` or `id`."""
    texts: dict[str, str] = {}
    lines = decoded_lines(path, read_blocks(path, MAX_FILE_BYTES, is_counted_first=True), encoding)
    for place, record in _parsed(path, lines):
        if not isinstance(record, dict) or not _named(tuple(record), ("text",)):
            raise InputError(f"{place}: expected a record with _id and text, found {json.dumps(record):.80}")
        if (key := _id(place, record, "_id").strip()) in texts:
            raise InputError(f"{place}: the id {key!r:.60} is an earlier record's too")
        texts[key] = joined(_as_text(place, record[name]) for name in _named(tuple(record), ("title", "text")))
    return texts


def _named_fields(path: Path, records: Iterator[Placed], fields: Sequence[str], note: Note) -> Iterator[Found]:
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
        note(
            f"left out {counted(lacking, 'record')} with no field {' or '.join(map(repr, fields))}: {first_lacking}; "
            "a further --column reads another field too"
        )


def _text_field(path: Path, records: Iterator[Placed], note: Note) -> Iterator[Found]:
    """Finds the text of each record. A field that a record had beside its text is never taken for a later one."""
    taken: dict[str, None] = {}
    beside: set[str] = set()

    def text_of(place: str, record: Record) -> Any:
        headed = _named(tuple(record), TEXT_HEADINGS)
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
        note(f"{path}: took texts from the {fields} {_names(taken)}; --column chooses others")


def _unclear(place: str, fields: str) -> InputError:
    return InputError(f"{place}: say with --column which field holds the text, once for each; it has {fields}")


def _parsed(path: Path, lines: Iterator[str]) -> Iterator[Placed]:
    """JSON lines by their line, or the items of one JSON list by their number."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if not line.isspace())
    for number, line in numbered:
        if line.lstrip().startswith("[") or line.strip() == "{":  # one value, which may fill many lines
            whole = _loaded(path, number, "".join([line, *lines]))
            for place, record in enumerate(whole if isinstance(whole, list) else [whole], 1):
                yield f"{path}:{place}", record
            return
        for place, each in chain([(number, line)], numbered):
            yield f"{path}:{place}", _loaded(path, place, each.rstrip())


def _loaded(path: Path, line: int, text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        place = f"{path} line {line + error.lineno - 1}"
        raise InputError(f"{place}: expected one JSON object to a line, or one list of them ({error.msg})") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path} line {line}: nested too deeply, or a number is too long") from None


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
