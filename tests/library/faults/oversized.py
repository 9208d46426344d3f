"""Inputs past each limit, read under a cap on memory: python -m tests.library.faults.oversized FOLDER

It prints, as JSON, each input's message and the processor time that the refusal took.
"""

import gzip
import json
import resource
import shutil
import sys
import time
from pathlib import Path

import psutil

import staticlookup
from staticlookup._files.pairs import Pairs
from staticlookup._files.word_lists import read_word_list
from staticlookup._sources.vector_files.reading import read_vectors
from staticlookup.analysis._inputs import File, read_stimuli
from staticlookup_builder.corpus.files import read_paragraphs
from staticlookup_builder.recipe import load_recipe
from tests.library.faults.fuzzing import TABLES
from tests.tables import alter_header, alter_manifest, replace_file

SPARE_BYTES = 640 << 20
_MIB = 1 << 20


def holding(start, repeated=b"", times=0):
    return lambda path: path.write_bytes(start + repeated * times)


def of_a_terabyte(start):
    """A sparse file, which takes no room."""

    def write(path):
        with path.open("wb") as file:
            file.write(start)
            file.truncate(1 << 40)

    return write


def unpacking_to_8_gib(start, repeated):
    return lambda path: path.write_bytes(_packed(start, repeated))


def table(change):
    return lambda path: change(shutil.copytree(TABLES / "compact_int8", path))


def manifest_with(**fields):
    return table(lambda path: alter_manifest(path, lambda manifest: manifest.update(fields)))


def _packed(start, repeated):
    return gzip.compress(start) + gzip.compress(repeated * _MIB) * 8192


def read_table(path):
    return list(staticlookup.load(path))


def read_corpus(path):
    return list(read_paragraphs(path, "text"))


def _huge_shape(header):
    header["vectors"].update(shape=[10**8, 65_536], data_offsets=[0, 65_536 * 10**8])


# By the input's name: how it is written, its reader, and the message.
CASES = {
    "rows.txt": (holding(b"999999999999 300\ncat 1\n"), read_vectors, "the limits are 100,000,000 rows"),
    "promise.bin": (holding(b"99999999 65536\n", b"\0", 2 * _MIB), read_vectors, "more than its .* bytes can hold"),
    "dimensions.txt": (holding(b"cat", b" 1", 500_000), read_vectors, "the limit is 65,536"),
    "dimensions.csv": (holding(b"cat", b",1", 500_000), read_vectors, "the limit is 65,536"),
    "key.txt": (holding(b"x" * _MIB + b" 1 0\n"), read_vectors, "the limit of 4,096 bytes"),
    "key.bin": (of_a_terabyte(b"2 2\n"), read_vectors, "the limit of 4,096 bytes"),
    "line.txt.gz": (unpacking_to_8_gib(b"cat 1 0\n", b"x"), read_vectors, "line 2: .* limit of 2,097,152 bytes"),
    "pairs.csv": (holding(b"", b"a,b,1\n", 8_000_000), Pairs.read, "more rows than the limit of 1,000,000"),
    "line.csv": (holding(b"a,b,1\n", b"a,", 24_000_000), Pairs.read, "line 2: .* limit of 2,097,152 cells"),
    "bytes.csv": (of_a_terabyte(b"a,b,1\n"), Pairs.read, "the limit of 100,000,000 bytes"),
    "stimuli.csv": (
        holding(b"", b"a\n", 24_000_000),
        lambda path: read_stimuli(File(path), None),
        "more rows than the limit of 10,000",
    ),
    "many_keys": (manifest_with(parts={"words": 10**12}), read_table, "the limit is 100,000,000"),
    "wide": (manifest_with(dimensions=10**9), read_table, "the limit is 1 to 65,536"),
    "manifest": (table(lambda path: of_a_terabyte(b"{")(path / "manifest.json")), read_table, "larger than the limit"),
    "header": (table(lambda path: alter_header(path / "words.safetensors", _huge_shape)), read_table, "does not fit"),
    "packed_keys": (
        table(lambda path: replace_file(path / "words.keys.txt.gz", gzip.compress(bytes(300 * _MIB), 1))),
        read_table,
        "unpacks to more than the limit",
    ),
    "corpus.txt.gz": (unpacking_to_8_gib(b"A cat.\n", b"x"), read_corpus, "line 2: over 1,048,576 characters"),
    "corpus.jsonl.gz": (unpacking_to_8_gib(b'{"text": "', b"x"), read_corpus, "over 67,108,864 characters"),
    "entry.txt": (holding(b"cat\n", b"x", 8 * _MIB), read_word_list, "line 2: .*over 200 characters"),
    "vocabulary.txt": (of_a_terabyte(b"cat\n"), read_word_list, "the limit of 100,000,000 bytes"),
    "recipe.toml": (of_a_terabyte(b"seed = 1\n"), lambda path: load_recipe(str(path)), "larger than the limit"),
}


def refusals(folder):
    for name, (write, _, _) in CASES.items():
        write(folder / name)
    cap = psutil.Process().memory_info().vms + SPARE_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    resource.setrlimit(resource.RLIMIT_CPU, (120, 120))  # so that a hang ends
    for name, (_, read, _) in CASES.items():
        start, message = time.process_time(), "it was read"
        try:
            read(folder / name)
        except staticlookup.StaticLookupError as error:
            message = str(error)
        except MemoryError:
            message = "out of memory"
        yield name, {"message": message, "seconds": time.process_time() - start}


if __name__ == "__main__":
    print(json.dumps(dict(refusals(Path(sys.argv[1])))))
