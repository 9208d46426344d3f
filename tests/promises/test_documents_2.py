"""A saved index of version 2 opens whole, answers, and still knows the files that it was made from."""

import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from staticlookup._cli import app
from staticlookup.documents import Index
from tests.promises.write_documents_2 import IDS, METADATA, NOTES, SOURCES, TEXTS

HERE = Path(__file__).parent
# `encode` or the terms may have improved since.
pytestmark = pytest.mark.filterwarnings("ignore:.*encoded again")


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(HERE / "version_1" / "named", tmp_path / "version_1" / "named")
    return shutil.copytree(HERE / "documents_2", tmp_path / "documents_2")


def test_it_finds_its_table_and_answers(folder):
    index = Index.open(folder)
    assert index.table.digest == "3e2fd810bd468647"
    held = [(index.text(i), index.source(i), index.id(i), index.metadata(i)) for i in range(len(index))]
    assert held == [*zip(TEXTS, SOURCES, IDS, METADATA, strict=True), (NOTES["canoe.txt"], "notes/canoe.txt", None, {})]
    assert [index.position(each) for each in (7, "7")] == [2, 4]
    assert [hit.id for hit in index.search("mice", where={"year": {"gt": 2020}})] == ["river"]
    best = index.search("xk77")[0]
    assert (best.index, best.page, best.words) == (5, 1, ["XK-77"])
    assert index.search("a puppy", mode="vector")[0].score == pytest.approx(1)


def test_the_command_brings_it_up_to_date(folder):
    (notes := folder.with_name("notes")).mkdir()
    (notes / "river.txt").write_text("A river")
    assert "1 new, 0 changed, 1 removed" in CliRunner().invoke(app, ["index", str(notes), str(folder), "--add"]).stdout
    assert Index.open(folder).text(-1) == "A river"
