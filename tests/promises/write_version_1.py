"""How `version_1/` was written, by the source of commit a0fe605 with Princeton's WordNet. It is never written again.

PYTHONPATH=RELEASE:RELEASE/builder:. python -P -m tests.promises.write_version_1 FOLDER
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

import staticlookup
from staticlookup._format.data import Part, TableData
from staticlookup._format.read import StoredTable
from staticlookup._format.write import write_table
from staticlookup._search import build as indexing
from staticlookup._search.exact import Rows
from staticlookup_builder.pipeline import build
from staticlookup_builder.recipe import load_recipe
from tests.promises.contents import record

WORDS = ["mouse", "river", "ice cream", "café", "Paris", "paddle", "puppy", "canoe", "aardvark", "quickly", "sunny"]
CORPUS = """The mouse hid from the puppy under the canoe.
A mouse ate ice cream outside a café in Paris.
We paddle quickly down the river on a sunny day."""


def write_built(folder, scratch):
    (scratch / "corpus.txt").write_text(CORPUS, encoding="utf-8")
    (scratch / "words.txt").write_text("\n".join(WORDS), encoding="utf-8")
    settings = {
        "model": "sentence-transformers/all-MiniLM-L6-v2", "precision": "fp32", "semcor": False, "pieces": 8,
        "corpus": str(scratch / "corpus.txt"), "vocab": str(scratch / "words.txt"), "dimensions": 4,
        "keep_contexts": 2, "keep_sentences": True, "steps": ["standardise"],
    }  # fmt: skip
    build(folder / "plain", load_recipe(None, settings), "cpu", scratch / "work")
    data = replace(StoredTable(folder / "plain").read(), extras={})
    # A sense with its synset's very row borrows that row in a compact table.
    senses, synsets = data.parts["senses"], data.parts["synsets"]
    vectors = senses.matrix.copy()
    vectors[::2] = synsets.matrix[[synsets.keys.index(name) for name in senses.texts["synset"][::2]]]
    shared = replace(data, parts={**data.parts, "senses": replace(senses, vectors=vectors)})
    write_table(folder / "compact_int8", shared, dtype="int8", compact=True)
    # With no synsets, the senses hold the glosses.
    gloss_of = dict(zip(synsets.keys, synsets.texts["gloss"], strict=True))
    glossed = replace(senses, texts={**senses.texts, "gloss": [gloss_of[name] for name in senses.texts["synset"]]})
    parts = {"words": data.parts["words"], "senses": glossed, "forms": data.parts["forms"]}
    write_table(folder / "compact_float16", TableData(parts), dtype="float16", compact=True)


def write_indexed(folder):
    """Far fewer rows than get an index, so the thresholds and the calibration are set aside."""
    random = np.random.default_rng(0)
    vectors = (random.normal(size=(28, 1, 12)) + 0.1 * random.normal(size=(28, 15, 12))).reshape(-1, 12)
    words = Part([str(row) for row in range(len(vectors))], vectors.astype(np.float32))
    with patch.multiple(indexing, _MIN_ROWS=0, _MIN_VALUES=0, _calibrate=lambda *_: (8, 0)):
        index = replace(indexing.build_index(Rows.of(words.matrix, "words")), depth=52)
    with patch("staticlookup._format.write.build_indexes", lambda levels: [("words", index)]):
        write_table(folder / "indexed", TableData({"words": words}), dtype="int8")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    print("writing with", Path(staticlookup.__file__).parent)
    with tempfile.TemporaryDirectory() as scratch:
        write_built(folder, Path(scratch))
    write_indexed(folder)
    for table in filter(Path.is_dir, list(folder.iterdir())):
        record(table, with_answers=table.name != "indexed")
