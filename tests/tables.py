"""Making tables for tests, reading them back and damaging them. Other tests need no private import for any of this."""

import hashlib
import json

import numpy as np
from safetensors.numpy import load_file, save

import staticlookup
from staticlookup._store.data import Part, TableData
from staticlookup._store.read import StoredTable
from staticlookup._store.write import write_table

__all__ = ["Part", "TableData", "write_table"]


def noise(rows, width, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, width)).astype(np.float32)


def rotation(width, seed=0):
    return np.linalg.qr(np.random.default_rng(seed).normal(size=(width, width)))[0].astype(np.float32)


def cloud(rows, width, seed=0):
    """Off centre and stretched along a few oblique axes, as real vectors are."""
    random = np.random.default_rng(seed)
    stretched = random.normal(size=(rows, width)) * np.geomspace(4, 0.5, width)
    return (stretched @ rotation(width, seed) + random.normal(size=width)).astype(np.float32)


def table_of(vectors, keys=None, about=None):
    """A table of words alone, in memory. `vectors` is a matrix, or a dict from word to vector."""
    if isinstance(vectors, dict):
        keys, vectors = list(vectors), list(vectors.values())
    words = Part(keys or [f"w{i}" for i in range(len(vectors))], np.asarray(vectors, np.float32))
    return TableData({"words": words}, about or {})


def write_words(folder, vectors, keys=None, about=None, **options):
    """Stores `table_of` and returns the folder. The options are `dtype` and `compact`."""
    write_table(folder, table_of(vectors, keys, about), **options)
    return folder


def opened(folder, data, **options):
    """Stores `data` and opens it as a user does."""
    write_table(folder, data, **options)
    return staticlookup.load(folder)


def read_table(folder):
    """All of a stored table, as `TableData`."""
    return StoredTable(folder).read()


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_text(encoding="utf-8"))


def verify(folder):
    """Raises TableError where `staticlookup verify` fails."""
    StoredTable(folder).verify()


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


# These keep the manifest's sizes and checksums true, so that the checks behind them are reached.


def alter_manifest(folder, change):
    fields = manifest_of(folder)
    change(fields)
    (folder / "manifest.json").unlink()
    (folder / "manifest.json").write_text(json.dumps(fields))


def replace_file(path, content):
    path.unlink()
    path.write_bytes(content)
    entry = {"bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}
    alter_manifest(path.parent, lambda fields: fields["files"][path.name].update(entry))


def alter_tensors(path, change):
    tensors = load_file(path)
    change(tensors)
    replace_file(path, save(tensors))


def split_header(path):
    content = path.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    return content[8:start], content[start:]


def replace_header(path, header):
    replace_file(path, len(header).to_bytes(8, "little") + header + split_header(path)[1])


def alter_header(path, change):
    header = json.loads(split_header(path)[0])
    change(header)
    replace_header(path, json.dumps(header).encode())
