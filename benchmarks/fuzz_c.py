"""Fuzzes the C extensions under the address and undefined-behaviour sanitisers, against Python. Needs GCC on Linux.

python -m benchmarks.fuzz_c [--seconds 60] [--seed 0]

The documents' scanner is tried by its own seeded tests.
"""

import argparse
import os
import random
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import numpy as np
import pytest

PACKAGE = Path(__file__).parents[1] / "staticlookup"
MODULES = ["_encode/_compiled", "_search/_int4", "_search/_texts"]
FLAGS = ["-shared", "-fPIC", "-O1", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def sanitised(folder: Path) -> int:
    """Compiles the extensions, and runs this script again with them."""
    include = f"-I{sysconfig.get_paths()['include']}"
    for number, module in enumerate(MODULES):
        subprocess.run(
            ["gcc", *FLAGS, include, PACKAGE / f"{module}.c", "-o", folder / f"{number}.so", "-lm"], check=True
        )
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    environment = os.environ | {"LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0", "PYTHONMALLOC": "malloc"}
    return subprocess.run(
        [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--built", folder], env=environment
    ).returncode


def trials(chance: random.Random) -> list[Callable[[], None]]:
    """The package is imported here, once the sanitised modules stand in for its own."""
    import staticlookup
    from staticlookup._encode import sentence_rows
    from staticlookup._encode.typos import TableWords
    from staticlookup._maths.linalg import INT4_LEVELS, unit
    from staticlookup._store.tensors import unpack_rows
    from staticlookup._table import lexicon_of, stored_of
    from staticlookup._text.normalise import clean
    from tests.library.encode.test_tokens import FRAGMENTS, slipped

    compiled, int4, _ = (sys.modules[f"staticlookup.{module.replace('/', '.')}"] for module in MODULES)
    numbers, table = np.random.default_rng(chance.getrandbits(32)), staticlookup.load()
    rows, keys, lexicon = stored_of(table).sentence_rows(), table.index_to_key, lexicon_of(table)
    words = TableWords.of(lexicon.part, 1)
    plain, fast = (
        kind(rows.keys, rows.codes, rows.scales, lambda text: clean(lexicon.mend(text).text, False), words, run)
        for kind, run in [(sentence_rows.PythonVocabulary, None), (compiled.Vocabulary, sentence_rows._clean_character)]
    )

    def fragment() -> str:
        word = keys[int(len(keys) ** chance.random())]
        odd = chr(chance.randrange(chance.choice([0x80, 0x400, 0x3100, 0x20000])))
        some = chance.choice(
            [word, word, slipped(word, chance), word.title(), word.upper(), odd, *chance.sample(FRAGMENTS, 4)]
        )
        return some * chance.choice([1] * 30 + [3, 17, 101]) + chance.choice(["", " ", " "])

    def texts() -> None:
        batch = ["".join(fragment() for _ in range(int(40 ** chance.random()))) for _ in range(chance.randrange(5))]
        vectors = np.empty((2, len(batch), table.vector_size), np.float32)
        compiled.allow_avx2(chance.random() < 0.5)
        plain.encode(batch, vectors[0]), fast.encode(batch, vectors[1])
        assert all(plain.rows(text) == fast.rows(text) for text in batch), batch
        assert np.allclose(*vectors, atol=5e-5), batch  # AVX2 rounds the weights to 16 bits

    def noise() -> bytes:
        return bytes(chance.choices(b"aaB z\n\n'.,-01#+s\0\xc3\xff", k=int(300 ** chance.random()) - 1))

    def damaged_tables() -> None:
        """Any bytes as keys, texts and rows. An error is fine."""
        width, count, lines = chance.randrange(1, 70), 1024 + chance.randrange(200), noise() + b"\n"
        codes, scales = numbers.integers(-128, 128, (count, width), np.int8), numbers.random(count, np.float32)
        own = b"\n" * (count - lines.count(b"\n")) + lines
        dtype = np.dtype(chance.choice(["u1", "i1", "f2", "f4"]))
        vectors = np.frombuffer(numbers.bytes(dtype.itemsize * chance.randrange(900)), dtype)
        places = numbers.integers(-9, 9, chance.choice([0, 5, 300]), np.int32)
        given = words._replace(keys=noise(), vectors=vectors, borrowed=vectors[:width], rows=places)
        with suppress(ValueError):
            vocabulary = compiled.Vocabulary(chance.choice([own, b""]), codes, scales, str.encode, given)
            for text in (noise() for _ in range(10)):
                vocabulary.add(noise()), vocabulary.has(text), vocabulary.rows(text), compiled.split_tokens(text)
                vocabulary.encode([text, noise()], np.empty((2, width), np.float32), chance.random() < 0.2)

    def searches() -> None:
        width, count = int(4097 ** chance.random()), int(600 ** chance.random())
        codes = numbers.integers(0, 256, (count, (width + 1) // 2), np.uint8)
        scales, k = numbers.choice(np.float32([0, 1, 1, 1, 3]), count), chance.randint(1, count)
        stored, queries = int4.Rows(codes, scales, INT4_LEVELS, width), unit(numbers.normal(size=(2, width)))
        true, cosines = queries @ unit(unpack_rows(codes, scales, width)).T, np.empty(count, np.float32)
        stored.cosines(queries[0], cosines)
        assert np.allclose(cosines, true[0], atol=1e-5), (width, count)
        found = np.empty((2, k), np.int64), np.empty((2, k), np.float32)
        scan = getattr(stored, "nearest", None)
        if scan:
            scan(queries, k, 0, count, b"", *found)
            assert np.allclose(np.take_along_axis(true, found[0], 1), found[1], atol=1e-5), (width, count, k)
            assert (found[1] > -np.sort(-true)[:, :k] - 1e-5).mean() > 0.9, (width, count, k)
        some = numbers.integers(-1, count + 1, chance.randrange(9))
        scales[chance.randrange(count)] = queries[0, 0] = chance.choice([np.nan, np.inf, -1e30, 0])
        with suppress(ValueError, OverflowError, FloatingPointError):
            stored.ranked(chance.randint(-1, count), some.tolist())
        with suppress(ValueError, OverflowError, FloatingPointError):
            stored.directions(some.tolist(), np.empty((chance.choice([len(some), 2]), width), np.float32))
        with suppress(ValueError, FloatingPointError):
            scan and scan(queries, k, *sorted(numbers.integers(-1, count + 2, 2).tolist()), some, *found)

    return [texts, texts, texts, damaged_tables, searches]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=60, help="of processor time")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--built", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not arguments.built:
        with tempfile.TemporaryDirectory() as folder:
            sys.exit(sanitised(Path(folder)))
    for number, module in enumerate(map(Path, MODULES)):
        name = f"staticlookup.{module.parent}.{module.name}"
        sys.modules[name] = module_from_spec(spec_from_file_location(name, arguments.built / f"{number}.so"))
    chance, done = random.Random(arguments.seed), Counter()
    kinds, end = trials(chance), time.process_time() + arguments.seconds
    while time.process_time() < end:
        (trial := chance.choice(kinds))()
        done[trial.__name__] += 1
    print("No fault in", ", ".join(f"{count:,} trials of {name.replace('_', ' ')}" for name, count in done.items()))
    sys.exit(
        pytest.main(
            ["-q", "--capture=sys", "--assert=plain", str(PACKAGE.parent / "tests/library/search/test_texts.py")]
        )
    )


if __name__ == "__main__":
    main()
