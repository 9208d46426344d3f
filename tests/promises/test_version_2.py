"""The 4-bit tables that earlier releases wrote open whole, and give what they gave."""

import json
from pathlib import Path

import pytest

from staticlookup._store.read import StoredTable
from staticlookup_builder.refine.chain import refine_table
from tests.promises.contents import answers, digests
from tests.promises.test_version_1 import assert_holds

FOLDER = Path(__file__).with_name("version_2")
pytestmark = pytest.mark.parametrize("name", ["compact_int4", "odd_int4"])


def test_they_hold_and_answer_what_they_did(name):
    StoredTable(FOLDER / name).verify()
    recorded = json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))
    assert_holds({"digests": digests(FOLDER / name), **answers(FOLDER / name)}, recorded)


def test_they_can_be_refined(name, tmp_path):
    refine_table(FOLDER / name, tmp_path / "refined", ["pca:2"])
    old, new = StoredTable(FOLDER / name), StoredTable(tmp_path / "refined")
    new.verify()
    assert (new.manifest.dimensions, new.manifest.parts) == (2, old.manifest.parts)
