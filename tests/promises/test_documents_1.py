"""The index of documents that an earlier release saved opens whole, answers, and takes more texts."""

from pathlib import Path

import pytest

from staticlookup import TableError
from staticlookup.documents import Index, _storage
from tests.promises.write_documents_1 import SOURCES, TEXTS

FOLDER = Path(__file__).with_name("documents_1")
# `encode` may have improved since.
pytestmark = pytest.mark.filterwarnings("ignore:.*encoded again")


def test_it_finds_its_table_and_answers():
    index = Index.open(FOLDER)
    assert index.table.digest == "3e2fd810bd468647"
    assert [(index.text(i), index.source(i)) for i in range(len(index))] == list(zip(TEXTS, SOURCES, strict=True))
    assert index.search("puppy")[0].index in (0, 4)
    best = index.search("mouse")[0]
    assert (best.source, best.passage[-9:]) == ("river.md", "A mouse. ")
    assert index.duplicates(0.99) == [[0, 4]]


def test_its_rows_are_read_as_they_were():
    with _storage.opened_index(FOLDER) as archive:
        [wholes], [passages] = (_storage.read_rows(archive, name, 8, TEXTS).blocks for name in ("wholes", "passages"))
    assert wholes.spans.tolist() == [[0, 0, 7], [2, 0, 23], [3, 0, 1142], [4, 0, 8]]
    assert passages.spans.tolist() == [[3, 0, 494], [3, 494, 782], [3, 782, 1142]]
    assert wholes.vectors[:, 0] == pytest.approx([-0.57295, -0.56818, 0.78236, -0.57295], abs=1e-5)
    assert passages.vectors[:, -1] == pytest.approx([0.01269, 0.01269, 0.02298], abs=1e-5)


def test_it_takes_more_texts_and_refuses_another_table(tmp_path):
    index = Index.open(FOLDER)
    index.add(["ice cream"])
    index.save(tmp_path)
    assert Index.open(tmp_path).search("ice cream")[0].index == len(TEXTS)
    with pytest.raises(TableError, match="another table"):
        Index.open(FOLDER, FOLDER.with_name("version_1") / "plain")
