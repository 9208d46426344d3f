"""The index of documents that an earlier release saved opens whole, answers, and takes more texts."""

import shutil
from pathlib import Path

import pytest

from staticlookup import InputError, TableError
from staticlookup.documents import Index
from tests.promises.write_documents_1 import SOURCES, TEXTS

FOLDER = Path(__file__).with_name("documents_1")
pytestmark = pytest.mark.filterwarnings("ignore:.*encoded again")


def test_it_finds_its_table_and_answers():
    index = Index.open(FOLDER)
    assert index.table.digest == "3e2fd810bd468647"
    assert [(index.text(i), index.source(i)) for i in range(len(index))] == list(zip(TEXTS, SOURCES, strict=True))
    assert index.search("puppy")[0].index in (0, 4)
    best = index.search("mouse")[0]
    assert (best.source, best.passage[-9:]) == ("river.md", "A mouse. ")
    assert index.duplicates(0.99) == [[0, 4]]


def test_saving_it_in_its_place_upgrades_it_and_keeps_it_private(tmp_path):
    shutil.copy(FOLDER / "index.zip", tmp_path)
    (tmp_path / "index.zip").chmod(0o640)
    index = Index.open(tmp_path, table := Index.open(FOLDER).table)
    index.save(tmp_path)
    assert [(path.name, path.stat().st_mode & 0o777) for path in tmp_path.iterdir()] == [("index.sqlite", 0o640)]
    assert Index.open(tmp_path, table).search("puppy") == index.search("puppy")


def test_a_damaged_one_is_refused(tmp_path):
    (tmp_path / "index.zip").write_bytes((FOLDER / "index.zip").read_bytes().replace(b"a puppy", b"a poppy"))
    with pytest.raises(InputError, match="damaged"):
        Index.open(tmp_path)


def test_it_takes_more_texts_and_refuses_another_table(tmp_path):
    index = Index.open(FOLDER)
    index.add(["ice cream"])
    index.save(tmp_path)
    assert Index.open(tmp_path).search("ice cream")[0].index == len(TEXTS)
    with pytest.raises(TableError, match="another table"):
        Index.open(FOLDER, FOLDER.with_name("version_1") / "plain")
