"""The rows that search_speed.py measures, saved once in each library's own format."""

import json
import math
import time
from pathlib import Path

import faiss
import numpy as np
from gensim.models import KeyedVectors
from model2vec import StaticModel
from tokenizers import Tokenizer, models

from staticlookup._maths.linalg import Floats, unit
from staticlookup._sources.opening import open_stored
from staticlookup._store.data import Part, TableData
from staticlookup._store.write import write_table

BLOCK = 50_000

# What a user of each library writes in order to open the files, and then to find the neighbours of one word.
OPEN = {
    "staticlookup": "import staticlookup; table = staticlookup.load('staticlookup'); vector = table['w7']",
    "gensim": """
from gensim.models import KeyedVectors
table = KeyedVectors.load('gensim.kv', mmap='r'); vector = table['w7']""",
    "model2vec": """
from model2vec import StaticModel
table = StaticModel.from_pretrained('model2vec'); vector = table.embedding[table.tokenizer.token_to_id('w7')]""",
    "FAISS IVF": """
import faiss
table = faiss.read_index('ivf.faiss', faiss.IO_FLAG_MMAP_IFC); vector = table.reconstruct(7)""",
}
FIRST_NEIGHBOUR = {
    "staticlookup": "table.most_similar('w7')",
    "gensim": "table.most_similar('w7')",
    "model2vec": "(table.embedding @ vector).argpartition(-11)[-11:]",
    "FAISS IVF": "faiss.ParameterSpace().set_index_parameters(table, {settings!r}); table.search(vector[None], 11)",
}


def read_source(source: str) -> Floats:
    """A .npy matrix, or every vector of anything that `staticlookup.load` opens, less repeats."""
    if source.endswith(".npy"):
        return np.load(source).astype(np.float32, copy=False)
    table = open_stored(source)
    rows = np.concatenate([table.part(name).take(slice(None)) for name in table.manifest.parts if name != "forms"])
    return rows[np.sort(np.unique(rows[:, :8], axis=0, return_index=True)[1])]


def extended(real: Floats, count: int) -> Floats:
    """`count` unit rows: the real ones, then a + b - c for random real rows.

    Unlike noisy copies, these have no obvious nearest neighbours and fall between the real rows' clusters.
    """
    real, random = unit(real[:count]), np.random.default_rng(0)
    rows = np.empty((count, real.shape[1]), np.float32)
    rows[: len(real)] = real
    for start in range(len(real), count, BLOCK):
        a, b, c = real[random.integers(len(real), size=(3, min(BLOCK, count - start)))]
        rows[start : start + BLOCK] = unit(a + b - c)
    return rows


def prepare(folder: Path, source: str, count: int, hnsw: bool) -> dict[str, float]:
    """Write whatever is missing. Returns how many rows are real, and the processor seconds that each format took."""
    record_path = folder / "prepared.json"
    record = json.loads(record_path.read_text()) if record_path.exists() else {"source": source}
    if record["source"] != source:
        raise SystemExit(f"{folder} was made from {record['source']}; choose another --work folder")
    savers = {"staticlookup": _staticlookup, "gensim.kv": _gensim, "model2vec": _model2vec, "ivf.faiss": _ivf}
    if hnsw:
        savers["hnsw.faiss"] = _hnsw
    if missing := [name for name in savers if name not in record or not (folder / name).exists()]:
        folder.mkdir(parents=True, exist_ok=True)
        real = read_source(source)
        rows, keys, record["real"] = extended(real, count), [f"w{i}" for i in range(count)], min(len(real), count)
        for name in missing:
            start = time.process_time()
            savers[name](folder / name, keys, rows)
            record[name] = time.process_time() - start
            record_path.write_text(json.dumps(record))
    return record


def _staticlookup(path: Path, keys: list[str], rows: Floats) -> None:
    write_table(path, TableData({"words": Part(keys, rows)}))


def _gensim(path: Path, keys: list[str], rows: Floats) -> None:
    vectors = KeyedVectors(rows.shape[1])
    vectors.add_vectors(keys, rows)
    vectors.fill_norms()  # saved with the rest, so that its first query need not compute them
    vectors.save(str(path), separately=["vectors", "norms"])


def _model2vec(path: Path, keys: list[str], rows: Floats) -> None:
    tokenizer = Tokenizer(models.WordLevel({key: i for i, key in enumerate(keys)}, unk_token=keys[0]))
    StaticModel(rows, tokenizer).save_pretrained(path)


def _ivf(path: Path, keys: list[str], rows: Floats) -> None:
    """FAISS's nearest counterpart to a table's index: as many lists, and codes of the same size."""
    lists = math.isqrt(len(rows))
    index = faiss.index_factory(
        rows.shape[1], f"IVF{lists},PQ{rows.shape[1] // 2}x4fs,RFlat", faiss.METRIC_INNER_PRODUCT
    )
    index.train(rows[np.random.default_rng(0).choice(len(rows), min(len(rows), 40 * lists), replace=False)])
    index.add(rows)
    faiss.write_index(index, str(path))


def _hnsw(path: Path, keys: list[str], rows: Floats) -> None:
    index = faiss.index_factory(rows.shape[1], "HNSW32", faiss.METRIC_INNER_PRODUCT)
    index.add(rows)
    faiss.write_index(index, str(path))
