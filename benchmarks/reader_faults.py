"""The long trials of CONTRIBUTING.md: python -m benchmarks.reader_faults [--small-disk FOLDER]

FOLDER is an empty folder on a file system of 2 to 64 MB, which the trial fills. Without it, that trial is left out.
"""

import argparse
import errno
import json
import multiprocessing
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

import staticlookup
from staticlookup._sources.convert import convert
from staticlookup._store.data import Part, TableData
from staticlookup._store.write import write_table
from tests.library.faults import fuzzing

REPLACEMENTS = 300
FILLINGS = 20


def numbered_table(number: int, rows: int = 50) -> TableData:
    """Every key and value gives away which table it belongs to, and all such tables have files of one size."""
    part = Part([f"{number:04}.{row}" for row in range(rows)], np.full((rows, 64), number, np.float32))
    return TableData({"words": part, "synsets": part})


def number_of(table: staticlookup.Table) -> int:
    levels = (table.words, table.synsets)
    [number] = {int(key[:4]) for level in levels for key in level} | {
        int(value) for level in levels for value in np.unique(level.vectors)
    }
    return number


def replace_often(folder: Path) -> None:
    for number in range(1, REPLACEMENTS + 1):
        write_table(folder, numbered_table(number))


def replaced_while_open(scratch: Path) -> Counter[str]:
    folder, outcomes = scratch / "replaced", Counter[str]()
    write_table(folder, numbered_table(0))
    first = staticlookup.load(folder)
    writer = multiprocessing.Process(target=replace_often, args=(folder,))
    writer.start()
    while writer.is_alive():
        try:
            number_of(staticlookup.load(folder))
            outcomes["whole"] += 1
        except staticlookup.TableError:
            outcomes["not found"] += 1
    assert (number_of(first), number_of(staticlookup.load(folder))) == (0, REPLACEMENTS)
    return outcomes


def full_disk(scratch: Path, disk: Path) -> Counter[str]:
    if any(disk.iterdir()) or shutil.disk_usage(disk).total > 64 << 20:
        sys.exit(f"{disk} should be empty, and on a file system of at most 64 MB")
    outcomes = Counter[str]()
    for number in (1, 2):
        write_table(scratch / str(number), numbered_table(number, rows=500))
    for to in ("table", "word2vec", "word2vec-binary"):
        target, filler = disk / to, disk / "filler"
        convert(scratch / "1", target, to=to)
        size = sum(path.stat().st_size for path in disk.rglob("*") if path.is_file())
        for room in np.linspace(0, size, FILLINGS, endpoint=False):
            filler.write_bytes(bytes(shutil.disk_usage(disk).free - int(room)))
            before = {path: path.is_file() and path.read_bytes() for path in disk.rglob("*")}
            try:
                convert(scratch / "2", target, to=to)
                outcomes["written"] += 1
            except OSError as error:
                assert error.errno == errno.ENOSPC and "free some space" in str(error), error
                assert before == {path: path.is_file() and path.read_bytes() for path in disk.rglob("*")}
                outcomes["refused, with nothing changed"] += 1
            filler.unlink()
        (shutil.rmtree if target.is_dir() else Path.unlink)(target)
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small-disk", type=Path, metavar="FOLDER")
    small_disk = parser.parse_args().small_disk
    warnings.simplefilter("error")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        print(f"loads during {REPLACEMENTS} replacements:", dict(replaced_while_open(scratch)), flush=True)
        if small_disk:
            print("full disk:", dict(full_disk(scratch, small_disk)), flush=True)
        command = [sys.executable, "-m", "tests.library.faults.oversized", folder]
        for name, refusal in json.loads(subprocess.check_output(command)).items():
            print(f"{name}: {refusal['seconds']:.2f} s: {refusal['message'].replace(folder, ''):.110}")
        for trial in fuzzing.TRIALS:
            rounds = 20_000 if trial.__name__.endswith("files") else 2_000
            print(f"{trial.__name__}:", dict(trial(scratch, rounds)), flush=True)


if __name__ == "__main__":
    main()
