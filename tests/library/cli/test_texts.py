import csv
import io
import json

import pytest

from staticlookup.documents import Index


@pytest.fixture
def reviews(tmp_path):
    path = tmp_path / "reviews.csv"
    path.write_text("id,text\na,the cat\nb,money on the bank\nc,The cat!\nd,\x1b[2J river\n")
    return path


@pytest.fixture
def saved(cli, reviews, folder, tmp_path):
    assert "4 texts" in cli("index", reviews, tmp_path / "index", "--table", folder, "--id-column", "id").out
    return tmp_path / "index"


def piped(monkeypatch, raw):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(raw), "utf-8"))


def test_search_in_a_saved_index_or_in_the_file_itself(cli, saved, reviews, folder):
    [hit] = json.loads(cli("search", saved, "money", "-n", 1, "--json").out)
    assert (hit["index"], hit["source"], hit["text"]) == (1, "b", "money on the bank")
    assert cli("search", reviews, "money", "--table", folder).out.split()[1] == f"{reviews}:3"
    assert "\x1b" not in cli("search", saved / "index.sqlite", "river").out


def test_queries_from_standard_input(cli, saved, monkeypatch):
    piped(monkeypatch, b"money\n\ndog\n")
    answers = map(json.loads, cli("search", saved, "--json").out.splitlines())
    assert [answer["hits"][0]["source"] for answer in answers] == ["b", "a"]
    piped(monkeypatch, "money\ncafé\n".encode("cp1252"))
    assert "line 2: not UTF-8" in cli("search", saved).error


def test_adding_skips_what_is_already_there(cli, saved, reviews):
    reviews.write_text(reviews.read_text() + "e,elephant\n")
    done = json.loads(cli("index", reviews, saved, "--add", "--id-column", "id", "--json").out)
    assert (done["texts"], done["added"], Index.open(saved).search("elephant")[0].source) == (5, 1, "e")


def test_another_table_is_refused_until_the_index_is_made_again(cli, saved, imported):
    other = imported._stored.folder
    assert "another table" in cli("search", saved, "cat", "--table", other).error
    assert not cli("index", saved, saved, "--table", other).error
    assert Index.open(saved).table.digest == imported.digest


def test_duplicates_and_clusters(cli, saved):
    [group] = json.loads(cli("duplicates", saved, "--json").out)
    assert [(each["source"], each["score"], each["exact"]) for each in group] == [("a", 1, True), ("c", 1, False)]
    assert cli("duplicates", saved).out.splitlines()[:2] == ["a  the cat", "c  The cat!"]
    assert cli("clusters", saved, "-n", 3).out.startswith("2 texts: cat")
    assert [len(each["texts"]) for each in json.loads(cli("clusters", saved, "-n", 3, "--json").out)] == [2, 1, 1]


def test_a_programs_ids_are_shown_and_json_has_no_nan(cli, table, tmp_path):
    Index(["cat", "cat"], table, ids=["a", 7], metadata=[{"price": float("nan")}] * 2).save(tmp_path)
    assert cli("duplicates", tmp_path).out.splitlines()[:2] == ["a  cat", "7  cat"]
    assert [each["id"] for each in json.loads(cli("duplicates", tmp_path, "--json").out)[0]] == ["a", 7]
    assert json.loads(cli("search", tmp_path, "cat", "--json").out)[0]["metadata"] == {"price": None}


def test_mistakes_leave_the_index_alone(cli, saved, reviews, tmp_path):
    before = (saved / "index.sqlite").read_bytes()
    assert "no column headed" in cli("index", reviews, saved, "--column", "body").error
    assert "no saved index" in cli("index", reviews, tmp_path / "new", "--add").error
    assert "is a file" in cli("index", saved, reviews).error
    assert "choose another folder" in cli("index", tmp_path, tmp_path).error
    assert "no columns" in cli("search", saved, "cat", "--column", "text").error
    assert (saved / "index.sqlite").read_bytes() == before
    (saved / "index.sqlite").write_bytes(before[:100])
    assert "damaged" in cli("search", saved, "cat").error


def test_tag_prints_or_writes(cli, folder, tmp_path, monkeypatch):
    path = tmp_path / "story.txt"
    path.write_bytes("\ufeffThe cat.\r\n\r\nOn the river bank".encode())
    rows = json.loads(cli("tag", path, "--table", folder, "--json").out)
    found = [(row["line"], row["start"], row["text"], row["synset"]) for row in rows]
    assert found == [(1, 4, "cat", "cat.n.01"), (3, 23, "bank", "bank.n.01")]
    assert not cli("tag", path, tmp_path / "tags.csv", "--table", folder).error
    with (tmp_path / "tags.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.DictReader(file)) == [{name: str(value) for name, value in row.items()} for row in rows]
    piped(monkeypatch, b"cats")
    assert cli("tag", "-", "--table", folder).out.split()[:3] == ["1", "cats", "cat.n.01"]
    assert cli("tag", path, path, "--table", folder).error
    assert "The cat" in path.read_text(encoding="utf-8")
