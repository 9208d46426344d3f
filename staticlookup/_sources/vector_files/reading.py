"""Reading a vector file of any kind, as other tools, R, pandas, Excel and MATLAB save them, or saying what it is."""

import codecs
import io
from pathlib import Path
from typing import Any

import numpy as np

from staticlookup._errors import InputError, TableError
from staticlookup._files import decoding
from staticlookup._files.arrays import Variables, read_variables
from staticlookup._files.cells import opened_parquet, parquet_columns, parquet_texts
from staticlookup._files.decoding import is_compressed, is_parquet, is_workbook, plain_suffix, refuse_other_formats
from staticlookup._files.sheets import Row, Sheet, headings_among, is_index_heading, parse_number, read_sheet
from staticlookup._maths.linalg import Array
from staticlookup._sources.vector_files.affixes import advice_on_affixes, strip_affixes
from staticlookup._sources.vector_files.rows import Imported, Options, RowCollector
from staticlookup._sources.vector_files.word2vec import MAX_LINE_BYTES, is_title, read_keyed
from staticlookup._store.data import Part
from staticlookup._store.manifest import MAX_DIMENSIONS

_SAVE = "`numpy.savez('vectors.npz', keys=words, vectors={})`"
_FILES = {
    rb"\x80[\x02-\x05]": (
        "a pickle, such as gensim's own format, and opening one could run code; in gensim, save the vectors with "
        "`save_word2vec_format('vectors.bin', binary=True)`"
    ),
    # Before 2017 a model had no signature, and began with its settings: six sizes, then the loss and the kind.
    rb"\xba\x16\x4f\x2f|(?s:..\0\0)(?s:...\0){5}[\1-\4]\0\0\0[\1-\3]\0\0\0": (
        "a whole fastText model; use the .vec file that goes with it"
    ),
    rb"\x93NUMPY": f"a NumPy array, which has no keys; save both with {_SAVE.format('array')}",
    rb"PK\x03\x04(?s:.{26})[^\0]{1,200}/data\.pkl": (
        f"a PyTorch file, and opening one could run code; use {_SAVE.format('array')}"
    ),
    rb'\{\s*"format": "staticlookup"|(?s:.{8})\{"': "JSON or safetensors; to open a table, name its folder",
}
# By the files that each holds. The first that fits counts.
_FOLDERS = {
    ("vocab/vectors",): f"a spaCy pipeline; for your words, use {_SAVE.format('[nlp.vocab[w].vector for w in words]')}",
    ("*/vocab/vectors",): "a spaCy package; name the pipeline inside it",
    ("model.safetensors", "tokenizer.json"): (
        "a model, such as model2vec's or a transformer, whose rows are pieces of words; for your words, use "
        f"{_SAVE.format('model.encode(words)')} and convert that, or distil a transformer with `builder build --model`"
    ),
}

_BATCH_ROWS = 4096
_ROWS_SAMPLED = 200

_KEY_NAMES = ("keys", "words", "labels", "vocab", "tokens")
_MATRIX_NAMES = ("vectors", "embeddings", "matrix")


def refuse_lookalike_folder(folder: Path) -> None:
    for patterns, kind in _FOLDERS.items():
        if all(any(folder.glob(pattern)) for pattern in patterns):
            raise TableError(f"{folder} is not a table but {kind}")


def read_vectors(path: Path) -> Part:
    """Reads the keys and float32 vectors of a word2vec, GloVe, `.vec`, CSV, Excel, Parquet, .npz or .mat file."""
    return import_file(path).part


def import_file(path: Path, **given: Any) -> Imported:
    """`given` are the fields of `Options`."""
    options = Options(**given)
    part, notes = _import(path, options)
    if options.strip_marks or options.language:
        part, more = strip_affixes(path, part, options.language)
        return Imported(part, notes + more)
    return Imported(part, [*notes, *filter(None, [advice_on_affixes(part.keys)])])


def _import(path: Path, options: Options) -> Imported:
    if plain_suffix(path) in (".npz", ".mat"):
        return _read_arrays(path, options)
    with decoding.reading(path) as stream:
        start = stream.read(MAX_LINE_BYTES)
        if is_parquet(start) and not is_compressed(path):
            return _read_parquet(path, options)
        if is_workbook(start) or plain_suffix(path) == ".csv" or options.word_column or options.sheet:
            return _read_sheet(path, options)
        try:
            if _is_wide(start, options.encoding):
                whole = decoding.read_text(path, encoding=options.encoding).encode()
                return read_keyed(path, io.BytesIO(whole), whole[:MAX_LINE_BYTES], options._replace(encoding=None))
            return read_keyed(path, stream, start, options)
        except InputError:
            refuse_other_formats(path, start, _FILES)
            raise


def _is_wide(start: bytes, encoding: str | None) -> bool:
    """Tells whether even spaces and digits take several bytes, as in UTF-16, so that rows cannot be split undecoded."""
    if encoding is None:
        return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return b"a 1\n".decode(encoding) != "a 1\n"
    except (LookupError, ValueError):
        return True  # `read_text` reads it, or says that it is no encoding


def _read_sheet(path: Path, options: Options) -> Imported:
    sheet = read_sheet(path, min_columns=2, encoding=options.encoding, worksheet=options.sheet).without_unfilled_rows()
    sheet = sheet.find_header(headings_among(options.word_column), is_data=_holds_a_vector).without_totals()
    sheet = sheet if options.word_column else sheet.without_study_columns()
    if not sheet.rows:
        raise InputError(f"{path} holds no vectors")
    width = max(len(sheet.rows[0].cells), 2)
    if width - 1 > MAX_DIMENSIONS:
        raise sheet.error(sheet.rows[0], f"{width - 1:,} dimensions; the limit is {MAX_DIMENSIONS:,}")
    key, columns = _columns(sheet, width, options.word_column)
    sheet.check_decimal_marks(columns)
    rows = RowCollector(path, "line", options.lenient)
    for row in sheet.rows:
        # Under a header, the columns after the vector may hold remarks.
        is_spare = [sheet.header and parse_number(cell) is None for cell in row.cells[width:]]
        if len(row.cells) <= columns[-1] or not all(is_spare):
            raise sheet.error(row, f"expected a key and {width - 1:,} numbers, found {len(row.cells) - 1:,}")
        vector = [sheet.number(row, column) for column in columns]
        rows.add([row.cell(key).encode()], np.array([vector]), [row.line])
    return rows.finish(notes=sheet.reading_notes({"the keys": [key], "the vectors": columns}, "--word-column"))


def _read_parquet(path: Path, options: Options) -> Imported:
    """Reads a batch at a time. The vectors are one column of lists, or else a column to each dimension."""
    with opened_parquet(path, path) as file:
        if not file.metadata.num_rows:
            raise InputError(f"{path} holds no vectors")
        names = parquet_columns(file)
        sample = _sample(path, file, names)
        key, columns = _parquet_columns(
            sample, [file.schema_arrow.field(name).type for name in names], options.word_column
        )
        rows, width = RowCollector(path, "row", options.lenient), None
        for batch in file.iter_batches(_BATCH_ROWS, columns=[names[column] for column in (key, *columns)]):
            vectors = _vectors([batch.column(names[column]) for column in columns], width, rows)
            rows.add(_keys(batch.column(names[key])), vectors)
            width = vectors.shape[1]
    return rows.finish(notes=sample.reading_notes({"the keys": [key], "the vectors": columns}, "--word-column"))


def _holds_a_vector(row: Row) -> bool:
    return bool(row.cells[0]) and not is_title([cell.encode() for cell in row.cells], delimited=True)


def _columns(sheet: Sheet, width: int, choice: str | None) -> tuple[int, list[int]]:
    """Row numbers and headed columns of text are passed over. With no text at all, the keys are the first column."""
    texts = sheet.column_kinds(width)[1]
    if choice is not None:
        key = sheet.choose_column(choice)
    elif sheet.header and texts:
        key = sheet.word_column()
    else:
        key = int(0 not in texts and 1 in texts)
    others = [column for column in range(width) if column != key and not (sheet.header and column in texts)]
    if not (columns := [column for column in others if column > key or not sheet.is_index(column)]):
        raise sheet.error(sheet.rows[0], "expected a key and then a number to a column, found no numbers")
    return key, columns


def _sample(path: Path, file: Any, names: list[str]) -> Sheet:
    """Returns the first rows as a sheet, to choose the keys by the rule for any other. Lists count as numbers."""
    batch = next(file.iter_batches(_ROWS_SAMPLED))
    columns = [batch.column(name) for name in names]
    cells = [["0"] * len(batch) if _is_list(each.type) else parquet_texts(each) for each in columns]
    header = Row(0, ["" if name.startswith("__index_level_") else name for name in names])
    return Sheet(path, [Row(line, list(row)) for line, row in enumerate(zip(*cells, strict=True), 1)], header)


def _parquet_columns(sample: Sheet, types: list[Any], choice: str | None) -> tuple[int, list[int]]:
    headings = sample.header.cells if sample.header else []
    if choice is not None:
        key = sample.choose_column(choice)
    else:
        key = 0 if headings[:2] == ["key", "vector"] else sample.word_column()  # our own files have `lemma` too
    lists = [i for i, kind in enumerate(types) if _is_list(kind) and _is_number(kind.value_type)]
    if len(lists) > 1 and (named := sample.column("vector", "embedding", "vectors", "embeddings")) in lists:
        lists = [column for column in lists if column == named]
    numbers = [i for i, kind in enumerate(types) if _is_number(kind) and not is_index_heading(headings[i])]
    columns = lists or [column for column in numbers if column != key]
    if len(lists) > 1 or not columns or _is_list(types[key]):
        raise InputError(
            f"{sample.path}: expected a column of keys, and either one column of lists of numbers or a column to each "
            f"dimension, found {', '.join(map(repr, headings)):.200}"
        )
    return key, columns


def _keys(column: Any) -> list[bytes]:
    """Bytes are left for the collector to decode, as a text file's are."""
    from pyarrow import types

    if types.is_binary(column.type) or types.is_large_binary(column.type):
        return [key or b"" for key in column.to_pylist()]
    return [key.encode() for key in parquet_texts(column)]


def _vectors(columns: list[Any], width: int | None, rows: RowCollector) -> Array:
    if _is_list(columns[0].type):
        lengths = columns[0].value_lengths().fill_null(0).to_numpy()
        width = int(lengths[0]) if width is None else width
        if (wrong := lengths != width).any():
            raise rows.fault(
                rows.seen + 1 + int(wrong.argmax()), f"expected {width:,} numbers, found {lengths[wrong][0]:,}"
            )
        values = columns[0].flatten().to_numpy(zero_copy_only=False).reshape(len(lengths), width)
    else:
        values = np.stack([column.to_numpy(zero_copy_only=False) for column in columns], axis=1)
    if not 0 < values.shape[1] <= MAX_DIMENSIONS:
        raise rows.fault(rows.seen + 1, f"{values.shape[1]:,} dimensions; the limit is 1 to {MAX_DIMENSIONS:,}")
    return np.asarray(values)


def _is_list(kind: Any) -> bool:
    from pyarrow import types

    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind))


def _is_number(kind: Any) -> bool:
    from pyarrow import types

    return bool(types.is_floating(kind) or types.is_integer(kind))


def _read_arrays(path: Path, options: Options) -> Imported:
    """In a file of nothing but equally long vectors, as `numpy.savez(**vectors)` leaves it, their names are keys."""
    found = read_variables(path)
    shapes = {array.shape for array in found.numbers.values()}
    if not found.texts and len(found.numbers) > 1 and len(shapes) == 1 and len(shapes.pop()) == 1:
        keys, matrix, notes = list(found.numbers), np.stack(list(found.numbers.values())), []
    else:
        of_keys, of_matrix = _names(path, found, options.word_column)
        keys, matrix = found.texts[of_keys], found.numbers[of_matrix]
        is_turned = len(matrix) != len(keys)
        matrix = matrix.T if is_turned else matrix
        side = "columns" if is_turned else "rows"
        notes = [f"took the keys from {of_keys!r}; the vectors from the {side} of {of_matrix!r}"]
    if matrix.shape[1] > MAX_DIMENSIONS:
        raise InputError(f"{path} has {matrix.shape[1]:,} dimensions; the limit is {MAX_DIMENSIONS:,}")
    rows = RowCollector(path, "row", options.lenient)
    rows.add([key.encode(errors="replace") for key in keys], matrix)
    return rows.finish(notes)


def _names(path: Path, found: Variables, choice: str | None) -> tuple[str, str]:
    matrices = _preferring(_MATRIX_NAMES, [name for name, array in found.numbers.items() if array.ndim == 2])
    lists = [name for name in found.texts if name == choice] if choice else _preferring(_KEY_NAMES, list(found.texts))
    fitting = [
        (keys, name) for keys in lists for name in matrices if len(found.texts[keys]) in found.numbers[name].shape
    ]
    if len(fitting) != 1:
        held = [f"{name!r} ({len(texts):,} texts)" for name, texts in found.texts.items()]
        held += [f"{name!r} {array.shape}" for name, array in found.numbers.items()]
        raise InputError(
            f"{path}: expected one array of keys and one matrix with a row to each, found "
            f"{', '.join(held) or 'neither':.300}; name them 'keys' and 'vectors'"
        )
    return fitting[0]


def _preferring(usual: tuple[str, ...], names: list[str]) -> list[str]:
    return next(([name] for name in usual if name in names), names)
