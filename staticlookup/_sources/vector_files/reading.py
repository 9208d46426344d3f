"""Telling the kind of a vector file from its first bytes, and reading it or saying what it is instead."""

import codecs
import io
from pathlib import Path
from typing import Any

from staticlookup._errors import InputError, TableError
from staticlookup._files import decoding
from staticlookup._files.decoding import is_compressed, is_parquet, is_workbook, plain_suffix, refuse_other_formats
from staticlookup._sources.vector_files.affixes import advice_on_affixes, strip_affixes
from staticlookup._sources.vector_files.rows import Imported, Options
from staticlookup._sources.vector_files.sheet import read_arrays, read_parquet, read_vector_sheet
from staticlookup._sources.vector_files.word2vec import MAX_LINE_BYTES, read_keyed
from staticlookup._store.data import Part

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
        return read_arrays(path, options)
    with decoding.reading(path) as stream:
        start = stream.read(MAX_LINE_BYTES)
        if is_parquet(start) and not is_compressed(path):
            return read_parquet(path, options)
        if is_workbook(start) or plain_suffix(path) == ".csv" or options.word_column or options.sheet:
            return read_vector_sheet(path, options)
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
