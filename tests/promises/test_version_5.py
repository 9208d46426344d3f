"""A table adapted from the bundled table of 0.2.0 answers beside today's, and beside a stand-in for a later."""

import gzip
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import staticlookup
from staticlookup._sources import names, opening
from staticlookup.documents import Index
from tests.jargon import GLOSSARY, TOPICS
from tests.tables import Part, TableData, noise, rotation, write_table

FOLDER = Path(__file__).with_name("version_5") / "adapted"
RECORDED = json.loads(FOLDER.with_suffix(".json").read_text(encoding="utf-8"))
CHANGES = json.loads(gzip.decompress((FOLDER / "words.changes.json.gz").read_bytes()))
WORDS, GONE, WIDTH = RECORDED["words"], {"shell", "command"}, 320


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    """Its rows are wider, turned and blurred, and in another order. It has lost two words, and gained one."""
    english = staticlookup.load()

    def changed(rows):
        rows = np.pad(rows / np.linalg.norm(rows, axis=1, keepdims=True), ((0, 0), (0, WIDTH - rows.shape[1])))
        return rows @ rotation(WIDTH) + 0.3 * noise(*rows.shape) / np.float32(WIDTH**0.5)

    keys = sorted(key for key in {*CHANGES["words.anchors"], *WORDS, "invoice"} - GONE if key in english.key_to_index)
    words = Part(["frobnicate", *keys], np.vstack([noise(1, WIDTH) / 18, changed(english[keys])]))
    senses = english.senses_of("bucket")
    senses = Part(
        [s.key for s in senses],
        changed(np.array([s.vector for s in senses])),
        texts={"synset": [s.synset for s in senses]},
    )
    parts = {"words": words, "senses": senses, "synsets": replace(senses, keys=senses.texts["synset"], texts={})}
    tokens = sorted({*CHANGES["tokens.anchors"], "dog", "green"} - GONE)
    rows = np.vstack([noise(1024, WIDTH) / 18, changed(english.encode(tokens) + 1e-6)])
    data = TableData(parts, {}).with_sentence_rows([b""] * 1024 + [token.encode() for token in tokens], rows)
    write_table(folder := tmp_path_factory.mktemp("later") / "table", data)
    return folder


@pytest.fixture
def upgrade(later, monkeypatch):
    return lambda: [monkeypatch.setattr(module, "BUNDLED", later) for module in (names, opening)]


@pytest.mark.parametrize("is_later", [False, True])
def test_it_answers_as_it_did(upgrade, is_later):
    is_later and upgrade()
    table, english = staticlookup.load(FOLDER), staticlookup.load()
    assert table.vector_size == english.vector_size and np.array_equal(table["dog"], english["dog"])
    assert set(CHANGES["words"]) <= set(table.key_to_index)
    is_same = table.about["adaptation"]["base"] == english.digest
    np.testing.assert_allclose(table.similarity_matrix(WORDS), RECORDED["cosines"], atol=0.002 if is_same else 0.15)
    encoded = table.encode(WORDS)
    np.testing.assert_allclose(encoded @ encoded.T, RECORDED["encoded"], atol=0.01 if is_same else 0.25)
    assert sum(key in TOPICS[0].split() for key, _ in table.most_similar("pickle", topn=5, exclude_variants=True)) >= 4
    assert table.similarity("Quokka", "invoice") > 0.4, "its rows lie in the space of the table that is there now"
    assert table.disambiguate("bucket", "a bucket")[0].gloss == GLOSSARY["bucket"]


@pytest.mark.filterwarnings("ignore:.*encoded again")
def test_an_index_that_was_made_with_it_follows_an_upgrade(upgrade, tmp_path):
    before = staticlookup.load(FOLDER)
    Index(["a dog", "serialize an object"], before).save(tmp_path / "index")
    upgrade()
    index = Index.open(tmp_path / "index")
    assert index.table.digest != before.digest and index.search("pickle", mode="vector")[0].index == 1
