"""Seeded damage to files. Each trial gives how many were read and refused, and raises on any other outcome."""

import gzip
import json
import random
import shutil
from collections import Counter
from pathlib import Path

import numpy as np

import staticlookup
from staticlookup import StaticLookupError
from staticlookup._edit import derive
from staticlookup._files.pairs import Pairs
from staticlookup._sources.vector_files.reading import read_vectors
from staticlookup._store.card import render_card
from tests.tables import alter_manifest, replace_file, replace_header, split_header, verify

TABLES = Path(__file__).parents[2] / "promises" / "version_1"
VALUES = [None, True, 0, 1, -1, 3, 4, 2**31, 2**64, 0.5, 4.0, "", "F16", "I8", "U32", "int8", [], [0], [1, 1], [[]], {}]
PIECES = [
    b"", b" ", b"\t", b"\n", b"\r", b"\0", b"\xff", b"\xc2\xa0", b"-", b"e", b".", b"9", b"nan", b",", b";", b"|", b'"',
    b"# ", b"sep=", b"1e999", b"word",
]  # fmt: skip
ROWS = [("cat", "dog", 7.5), ("bus", "car", 2), ("café", "tea", -0.25), ("sun", "moon", 4), ("ant", "bee", 0.5)]
# A header, then the form of a row.
PAIR_FILES = {
    "headed.csv": ("word1,word2,score\r\n", "{},{},{}\r\n"),
    "quoted.csv": ("", '"{}";"{}";{}\n'),
    "tabs.tsv": ("", "{}\t{}\t{}\n"),
    "spaces.txt": ("", "{} {} {}\n"),
}
VECTOR_FILES = {
    "word2vec.txt": ("5 2\n", "{0} {2} 1\n"),
    "glove.txt": ("", "{0} {2} 1\n"),
    "tabs.tsv": ("", "{0}\t{2}\t1\n"),
    "sheet.csv": ("word,x,y\n", "{0},{2},1\n"),
    "word2vec.bin": ("5 2\n", None),
}


def with_pieces_changed(content, dice):
    content = bytearray(content)
    for _ in range(dice.randint(1, 3)):
        start = dice.randrange(len(content) + 1)
        content[start : start + dice.choice([0, 0, 1, 1, 5])] = dice.choice([*PIECES, dice.randbytes(2)])
    return bytes(content)


def with_bytes_changed(content, dice):
    place = dice.randrange(len(content))
    new = dice.choice([b"", bytes([dice.randrange(256)]), bytes([dice.choice(b'0123456789-.e,:"[]{}')])])
    return content[:place] + new + content[place + dice.choice([0, 1, 1, 1, 5]) :]


def with_value_changed(content, dice):
    def places(node):
        for name in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
            yield node, name
            yield from places(node[name])

    fields = json.loads(content)
    node, name = dice.choice(list(places(fields)))
    if dice.random() < 0.2:
        del node[name]
    else:
        node[name] = dice.choice(VALUES)
    return json.dumps(fields).encode()


def pair_files(scratch, rounds):
    def read(path):
        pairs = Pairs.read(path)
        return list(zip(pairs.first, pairs.second, pairs.ratings.tolist(), strict=True))

    return _one_line_damaged(scratch, rounds, PAIR_FILES, read, ROWS)


def vector_files(scratch, rounds):
    def read(path):
        part = read_vectors(path)
        assert np.isfinite(part.matrix).all()
        return list(zip(part.keys, part.matrix.tolist(), strict=True))

    return _one_line_damaged(scratch, rounds, VECTOR_FILES, read, [(key, [value, 1]) for key, _, value in ROWS])


def manifests(scratch, rounds):
    def damage(folder, dice):
        path = folder / "manifest.json"
        path.write_bytes(dice.choice([with_bytes_changed, with_value_changed])(path.read_bytes(), dice))

    return _tables_damaged(scratch, rounds, damage, same_words=True)


def headers(scratch, rounds):
    def damage(folder, dice):
        path = dice.choice(sorted(folder.glob("*.safetensors")))
        replace_header(path, dice.choice([with_bytes_changed, with_value_changed])(split_header(path)[0], dice))

    return _tables_damaged(scratch, rounds, damage, same_words=True)


def contents(scratch, rounds):
    """Only a checksum can tell a changed value from a true one, so `verify` must; nothing else may crash."""

    def damage(folder, dice):
        path = dice.choice(sorted(set(folder.glob("*.*.*")) | set(folder.glob("*.safetensors"))))
        packed = path.suffix == ".gz" and dice.random() < 0.8
        content = bytearray(gzip.decompress(path.read_bytes()) if packed else path.read_bytes())
        start = len(content) - len(split_header(path)[1]) if path.suffix == ".safetensors" else 0
        content[dice.randrange(start, len(content))] ^= dice.randrange(1, 256)
        damaged = gzip.compress(content) if packed else bytes(content)
        path.write_bytes(damaged)
        alter_manifest(folder, lambda fields: fields["files"][path.name].update(bytes=len(damaged)))
        assert _outcome(verify, folder) is None, path
        replace_file(path, damaged)  # with a true checksum, every use reaches the damage

    return _tables_damaged(scratch, rounds, damage, same_words=False)


TRIALS = [pair_files, vector_files, manifests, headers, contents]


def _one_line_damaged(scratch, rounds, forms, read, expected):
    """Every row but the damaged one, and the next if the two were joined, is read as written."""
    dice, outcomes = random.Random(0), Counter()
    for _ in range(rounds):
        name, (header, form) = dice.choice(list(forms.items()))
        lines = [header.encode(), *(form.format(*row).encode() if form else _binary_row(*row) for row in ROWS)]
        place = dice.randrange(len(lines))
        lines[place] = with_pieces_changed(lines[place], dice)
        joined = not lines[place].endswith(b"\n") or not form
        whole = [row for i, row in enumerate(expected, 1) if i not in (place, place + joined)]
        (scratch / name).unlink(missing_ok=True)
        (scratch / name).write_bytes(b"".join(lines))
        if result := _outcome(read, scratch / name):
            assert all(row in result for row in whole), (name, b"".join(lines), result)
        outcomes["read" if result else "refused"] += 1
    return outcomes


def _binary_row(key, _, value):
    return key.encode() + b" " + np.array([value, 1], "<f4").tobytes() + b"\n"


def _tables_damaged(scratch, rounds, damage, *, same_words):
    dice, outcomes = random.Random(0), Counter()
    for _ in range(rounds):
        source = TABLES / dice.choice(["plain", "compact_int8"])
        shutil.rmtree(scratch / "table", ignore_errors=True)
        folder = shutil.copytree(source, scratch / "table")
        damage(folder, dice)
        if table := _outcome(staticlookup.load, folder):
            found = [_outcome(use, table) for use in _USES]
            if same_words and found[0]:
                assert found[0] == _USES[0](staticlookup.load(source))
        outcomes["read" if table and None not in found else "refused"] += 1
    return outcomes


def _derived(table):
    derive(table._stored, [table.get_index("mouse"), table.get_index("river"), table.get_index("canoe")], 2)
    return render_card(table._stored.manifest)


_USES = [
    lambda table: {key: table[key].tolist() for key in table},
    lambda table: [table.lookup(text) for text in ("Mice", "ice_cream", "zebra")],
    lambda table: [table.most_similar("mouse", pos="n", level=level, exclude_variants=True) for level in table.levels],
    lambda table: table.disambiguate("mice", "the puppy chased mice by the river"),
    lambda table: table.synset("02330245-n", wordnet="3.0"),
    lambda table: table.encode(["A mouse in a canoe.", "Sunny zebras"]).tolist(),
    _derived,
]


def _outcome(function, *arguments):
    """None for an error of ours, and otherwise something true."""
    try:
        result = function(*arguments)
    except StaticLookupError:
        return None
    return result or True
