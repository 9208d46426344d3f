"""The vectors of a spaCy package, as a table with its commonest words first."""

import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np

from staticlookup._editing import write_table
from staticlookup._format import Part, TableData

if sys.version_info >= (3, 14):
    import tarfile
else:
    from backports.zstd import tarfile

_LONGEST_KEY = 100


def convert(package: Path, out: Path) -> None:
    from spacy.vocab import Vocab
    from wordfreq import get_frequency_dict

    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(package) as archive:
        [payload] = [name for name in archive.namelist() if name.startswith("pkg-")]
        with archive.open(payload) as packed, tarfile.open(fileobj=packed, mode="r|zst") as files:
            files.extractall(folder, (file for file in files if "/vocab/" in file.name), filter="data")
        vocab = Vocab().from_disk(next(Path(folder).rglob("vocab")))
    rows = {vocab.strings[key]: row for key, row in vocab.vectors.key2row.items()}
    rows = {key: row for key, row in rows.items() if 0 < len(key) < _LONGEST_KEY and key.isprintable()}
    if len(set(rows.values())) < len(rows):
        # All cases of a word share a row, and the rows are in no order.
        lower, frequency = {key.lower(): row for key, row in rows.items()}, get_frequency_dict("en")
        rows = dict(sorted((lower | rows).items() & lower.items(), key=lambda item: (-frequency.get(item[0], 0), item)))
    vectors = np.asarray(vocab.vectors.data)[list(rows.values())]
    data = TableData({"words": Part(list(rows), vectors)}, {"knowledge": []})
    write_table(out, data, dtype="float16", compact=True)
