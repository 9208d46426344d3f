"""What `staticlookup index` keeps, and which columns the commands read."""

import json
from itertools import permutations
from pathlib import Path
from random import Random

import pandas as pd
import pytest

from staticlookup.documents import Index
from staticlookup.documents._readers import SourceReader


@pytest.fixture
def index(cli, folder, tmp_path, monkeypatch):
    """Gives the error, if there is one."""
    monkeypatch.chdir(tmp_path)
    Path("notes").mkdir()
    for name, content in {
        "a.csv": "id,text\n1,cat\n2,dog\n",
        "b.csv": "id,text\n1,river\n2,money\n",
        "notes/x.txt": "cat",
        "notes/y.txt": "bank",
    }.items():
        Path(name).write_text(content)
    return lambda *arguments: cli("index", *arguments, "--table", folder).error


def held(folder="ix"):
    index = Index.open(folder)
    return [index.text(i) for i in range(len(index))]


@pytest.mark.parametrize("options", [(), ("--id-column", "id")])
def test_a_source_replaces_only_its_own_texts(index, options):
    assert not index("a.csv", "ix", *options)
    assert "holds 2 texts that b.csv lacks" in index("b.csv", "ix", *options)
    assert held() == ["cat", "dog"]
    Path("a.csv").write_text("id,text\n3,elephant\n")
    assert not index(Path("a.csv").resolve(), "ix", *options)
    assert not index("b.csv", "ix", "--add", *options)
    assert "--overwrite" in index("a.csv", "ix", *options)
    assert "one of the two" in index("a.csv", "ix", "--add", "--overwrite")
    assert held() == ["elephant", "river", "money"]
    assert not index("a.csv", "ix", "--overwrite", *options)
    assert held() == ["elephant"]


def test_a_file_of_the_same_name_a_part_or_another_worksheet_is_another_source(index, monkeypatch):
    assert not index("notes", "ix")
    assert "holds 1 text" in index("notes/x.txt", "ix")
    with pd.ExcelWriter("book.xlsx") as book:
        for text in ("cat", "dog"):
            pd.DataFrame({"text": [text]}).to_excel(book, sheet_name=text, index=False)
    assert not index("book.xlsx", "sheets", "--sheet", "cat")
    assert "--add" in index("book.xlsx", "sheets", "--sheet", "dog")
    assert not index("a.csv", "rows")
    Path("b.csv").rename("notes/a.csv")
    monkeypatch.chdir("notes")
    assert "--add" in index("a.csv", "../rows")


def test_a_source_may_move_along_with_its_index(index):
    assert not index("a.csv", "notes/ix")
    Path("moved").mkdir()
    Path("notes").rename("moved/notes")
    Path("a.csv").rename("moved/a.csv").write_text("text\nriver\n")
    assert not index("moved/a.csv", "moved/notes/ix")
    assert held("moved/notes/ix") == ["river"]


@pytest.mark.parametrize(("source", "label"), [("a.csv", "a.csv:9"), ("notes", "notes/gone.txt")])
def test_an_index_with_no_record_of_its_files_is_judged_by_its_sources(index, table, source, label):
    for other in (None, "17", "b.csv:2", "\0", "x" * 5000):
        Index(["stale", "mine"], table, sources=[label, other]).save("ix")
        assert "holds 1 text" in index(source, "ix")
    Index(["stale"], table, sources=[label]).save("ix")
    assert not index(source, "ix")


def test_texts_that_a_program_added_or_another_index_holds_are_kept(index):
    assert not (index("a.csv", "ix") or index("b.csv", "other"))
    assert "--overwrite" in index("other", "ix")
    opened = Index.open("ix")
    opened.add(["elephant"])
    opened.save("ix")
    assert "holds 1 text" in index("a.csv", "ix")
    assert held() == ["cat", "dog", "elephant"]


@pytest.mark.parametrize("name", ["faq.csv", "faq.jsonl"])
def test_several_columns_count_together(cli, tmp_path, name):
    frame = pd.DataFrame({"question": "What is the capital?", "answer": ["Paris", "Lima", "Paris"]})
    (tmp_path / name).write_text(frame.to_csv() if "csv" in name else frame.to_json(orient="records", lines=True))
    out = cli("search", tmp_path / name, "Lima", "--column", "answer", "--column", "question", "--json").out
    assert json.loads(out)[0]["text"] == "Lima\n\nWhat is the capital?"
    out = cli("duplicates", tmp_path / name, "--column", "answer", "--column", "question").out
    assert "Lima" not in out
    assert out.count("Paris") == 2
    assert "'reply'" in cli("duplicates", tmp_path / name, "--column", "reply", "--column", "question").error


@pytest.mark.parametrize("options", [("--add",), ("--overwrite",)])
def test_a_private_index_stays_private(index, options):
    assert not index("a.csv", "ix")
    Path("ix/index.sqlite").chmod(0o600)
    assert not index("b.csv", "ix", *options)
    assert Path("ix/index.sqlite").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("text", ["the cat " * 17_000 + "slept", "a river, a bank\n" * 9_000 + "money"], ids=len)
def test_a_long_cell_is_read(index, text):
    pd.DataFrame({"id": ["a", "b"], "text": [text, "dog"]}).to_csv("long.csv", index=False)
    assert not index("long.csv", "ix")
    assert held() == [text, "dog"]


def test_a_failure_leaves_no_folder(index, cli):
    assert "no such file" in cli("index", "a.csv", "ix", "--table", "nowhere").error
    assert not Path("ix").exists()


def test_adding_makes_the_index_match_its_source_and_reads_only_what_changed(index, cli, monkeypatch):
    def add(source):
        done = json.loads(cli("index", source, "ix", "--add", "--json").out)
        return done["added"], done["changed"], done["removed"]

    assert not (index("notes", "ix") or index("a.csv", "ix", "--add"))
    opened, entries = [], SourceReader.entries
    monkeypatch.setattr(
        SourceReader, "entries", lambda self, *given: opened.append(given[0].name) or entries(self, *given)
    )
    assert (add(Path("notes").resolve()), add("./a.csv"), opened) == ((0, 0, 0), (0, 0, 0), [])
    Path("notes/z.txt").write_text("elephant")
    Path("notes/x.txt").write_text("ice cream")
    assert (add("notes"), opened) == ((1, 1, 0), ["x.txt", "z.txt"])
    Path("notes/y.txt").unlink()
    Path("a.csv").write_text("id,text\n0,swim\n1,cat\n")
    assert (add("notes"), add("a.csv")) == ((0, 0, 1), (1, 0, 1))
    saved = Index.open("ix")
    found = {saved.text(i): saved.source(i) for i in range(len(saved))}
    assert found == {"ice cream": "notes/x.txt", "cat": "a.csv:3", "elephant": "notes/z.txt", "swim": "a.csv:2"}


def test_a_file_that_cannot_be_read_keeps_its_texts_until_it_can(index):
    Path("notes/n.ipynb").write_text('{"cells": [{"cell_type": "markdown", "source": "river"}]}')
    assert not index("notes", "notes/ix")
    Path("notes/n.ipynb").write_text('{"cells": [')
    assert not index("notes", "notes/ix", "--add")
    assert held("notes/ix") == ["river", "cat", "bank"]
    Path("notes/n.ipynb").write_text('{"cells": []}')
    assert not index("notes", "notes/ix", "--add")
    assert held("notes/ix") == ["cat", "bank"]


def test_rows_are_paired_by_id_and_a_programs_changes_are_kept(index):
    assert not index("a.csv", "ix", "--id-column", "id")
    opened = Index.open("ix")
    opened.add(["elephant", "swim"], ids=["mine", 3])
    opened.save("ix")
    Path("a.csv").write_text("id,text\n3,ice\n2,river\n1,cat\n")
    assert not index("a.csv", "ix", "--id-column", "id", "--add")
    assert held() == ["cat", "river", "elephant", "ice"]
    assert not index("b.csv", "ix", "--id-column", "id", "--add")
    opened = Index.open("ix")
    assert opened.remove(["1"]) == 2
    opened.save("ix")
    assert not index("a.csv", "ix", "--id-column", "id", "--add")
    assert held() == ["river", "elephant", "ice", "money", "cat"]


def test_another_column_is_another_source_but_the_default_one_is_not(index):
    Path("c.csv").write_text("text,title\ncat,river\n")
    assert not (index("c.csv", "ix") or index("c.csv", "ix", "--add", "--column", "text"))
    assert not index("c.csv", "ix", "--add", "--column", "title")
    assert held() == ["cat", "river"]
    assert not (index("c.csv", "new") or index("c.csv", "new", "--add", "--column", "title"))
    Path("c.csv").write_text("text,title\ndog,money\n")
    assert not index("c.csv", "new", "--add")
    assert held("new") == ["dog", "money"]


@pytest.mark.parametrize("source", ["rows", "rows/c.csv"])
def test_adding_reads_a_source_as_it_was_read_before(index, source):
    Path("rows").mkdir()
    Path("rows/c.csv").write_text("id,title,body,year\na,cat,dog,2020\n")
    options = "--column", "title", "--column", "body", "--id-column", "id", "--metadata", "year"
    assert not index("rows", "ix", *options)
    Path("rows/c.csv").write_text("id,title,body,year\nb,ice,cream,2021\na,cat,bank,2020\n")
    assert not index(source, "ix", "--add")
    saved = Index.open("ix")
    assert (held(), saved.id(1), saved.metadata(1)) == (["cat\n\nbank", "ice\n\ncream"], "b", {"year": 2021})
    Path("rows/d.csv").write_text("id,title,body,year\nc,river,swim,2022\n")
    assert not index("rows", "ix", "--add")
    assert held()[2:] == ["river\n\nswim"]


def test_adding_to_an_index_with_no_record_of_its_files(index, table):
    labels = ["notes/x.txt", "notes/y.txt", "notes/gone.txt", "other/x.txt", "1"]
    Index(["cat", "stale", "gone", "mine", "cat"], table, sources=labels).save("ix")
    assert not (index(Path("notes").resolve(), "ix", "--add") or index("a.csv", "ix", "--add", "--id-column", "id"))
    assert held() == ["cat", "bank", "mine", "cat", "dog"]


def records(folder="ix"):
    index = Index.open(folder)
    return [(index.text(i), index.id(i), index.metadata(i)) for i in range(len(index))]


NAMES = [(), ("--column", "text"), ("--column", "Text"), ("--column", "2")]


@pytest.mark.parametrize(("first", "second"), list(permutations(NAMES, 2)))
def test_a_column_under_another_name_keeps_its_ids_and_metadata(index, first, second):
    Path("c.csv").write_text("id,text,year\na,cat,2020\n")
    assert not index("c.csv", "ix", *first, "--id-column", "id", "--metadata", "year")
    Path("c.csv").write_text("id,text,year\na,dog,2021\n")
    assert not index("c.csv", "ix", "--add", *second)
    assert records() == [("dog", "a", {"year": 2021})]


@pytest.mark.parametrize("seed", range(6))
def test_any_history_of_a_folder_leaves_just_its_rows(index, seed):
    random, rows = Random(seed), {}
    Path("rows").mkdir()
    for turn in range(6):
        for name in random.sample(sorted(rows), len(rows) // 2):
            Path(name).unlink()
            del rows[name]
        for name in random.sample(["rows/a.csv", "rows/b.csv", "rows/c.csv"], random.randint(1, 2)):
            rows[name] = [(random.choice(["cat", "dog"]), each, {"n": turn}) for each in random.sample("wxyz", 2)]
            Path(name).write_text("id,text,n\n" + "".join(f"{each},{text},{turn}\n" for text, each, _ in rows[name]))
        first = "--column", "text", "--id-column", "id", "--metadata", "n"
        assert not index("rows", "ix", *(("--add", *random.choice(NAMES)) if turn else first))
        assert sorted(records(), key=repr) == sorted((row for own in rows.values() for row in own), key=repr)


def test_columns_that_share_a_text_stay_apart(index):
    Path("c.csv").write_text("text,title\ncat,cat\ndog,river\n")
    assert not (index("c.csv", "ix") or index("c.csv", "ix", "--add", "--column", "title"))
    assert held() == ["cat", "dog", "cat", "river"]


@pytest.mark.parametrize("column", [(), ("--column", "text")])
@pytest.mark.parametrize("sources", [("rows", "rows/c.csv"), ("rows/c.csv", "rows")])
def test_each_file_of_a_folder_keeps_its_own_options(index, column, sources):
    Path("rows").mkdir()
    Path("rows/b.csv").write_text("text\nriver\nmoney\n")
    Path("rows/c.csv").write_text("id,text,year\na,cat,2020\n")
    own = {"rows": (), "rows/c.csv": ("--id-column", "id", "--metadata", "year")}
    assert not index(sources[0], "ix", *column, *own[sources[0]])
    assert not index(sources[1], "ix", "--add", *column, *own[sources[1]])
    Path("rows/b.csv").write_text("text\nice\nswim\n")
    Path("rows/c.csv").write_text("id,text,year\na,dog,2021\n")
    assert not (index("rows", "ix", "--add") or index("rows/b.csv", "ix", "--add"))
    others = ["ice", "swim"] if column else ["text\nice\nswim\n"]
    assert sorted(records()) == [("dog", "a", {"year": 2021}), *((text, None, {}) for text in others)]


def test_a_source_that_was_renamed_is_known_again(index, monkeypatch):
    assert not (index("notes", "ix") or index("a.csv", "ix", "--add", "--id-column", "id"))
    Path("notes").rename("papers")
    Path("a.csv").rename("c.csv")
    Path("papers/y.txt").write_text("river")
    monkeypatch.setattr("staticlookup._cli.documents.note", (notes := []).append)
    assert not index("papers", "ix", "--add")
    assert notes == [f"{Path('a.csv').resolve()} is no longer there; its texts are kept"]
    assert not index("c.csv", "ix", "--add")
    assert [each[:2] for each in records()] == [("cat", None), ("river", None), ("cat", "1"), ("dog", "2")]
    assert Index.open("ix").source(0) == str(Path("papers/x.txt"))
    Path("c.csv").unlink()
    assert not index("b.csv", "ix", "--add")
    assert len(held()) == 6


def test_what_is_away_for_now_keeps_its_texts(index):
    Path("notes/link.txt").symlink_to(Path("a.csv").resolve())
    assert not index("notes", "ix")
    before = held()
    Path("a.csv").unlink()
    assert not index("notes", "ix", "--add")
    Path("notes").rename("away")
    assert "notes" in index("notes", "ix", "--add")
    Path("notes").mkdir()
    assert "is empty" in index("notes", "ix", "--add")
    assert held() == before
    Path("notes/x.txt").mkdir()
    assert not index("notes", "ix", "--add")
    assert held() == []


def test_labels_that_only_look_like_the_sources_own_are_kept(index, table, monkeypatch):
    labels = ["https://example.org/cats", "2024/17", "x.txt", "x.txt"]
    Index(["ice", "swim", "money", "dog"], table, sources=labels, ids=[None, None, 1, 2]).save("ix")
    monkeypatch.chdir("notes")
    assert not index(".", "../ix", "--add")
    assert held("../ix") == ["ice", "swim", "money", "dog", "cat", "bank"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["ice"], ["ice", "cat", "dog", "swim"]),
        (["ice", "bank", "money", "cat", "dog", "swim"], ["ice", "bank", "money", "cat", "dog", "swim"]),
        (["ice", "cat", "dog"], ["cat", "dog", "swim"]),
    ],
)
def test_another_column_of_an_index_with_no_record_of_its_files_is_kept(index, table, before, after):
    Index(before, table, sources=["c.csv:2"] * len(before)).save("ix")
    Path("c.csv").write_text("title,text\nice,cat\nbank,dog\nmoney,swim\n")
    assert not index("c.csv", "ix", "--add", "--column", "text")
    assert held() == after
    Path("c.csv").write_text(Path("c.csv").read_text() + "a,river\n" * 9)
    assert not index("c.csv", "ix", "--add")
    assert held() == after + ["river"] * 9


def test_search_takes_a_mode_and_conditions(index, cli):
    Path("c.csv").write_text(
        "id,text,year,shop,day\na,cats,2020,007,2021-05-01\nb,the cat,2022,7,\nc,dog,2023,x,2022-01-01\n"
    )
    assert not index(
        "c.csv", "ix", "--id-column", "id", "--metadata", "year", "--metadata", "shop", "--metadata", "day"
    )

    def found(*options):
        return sorted(hit["id"] for hit in json.loads(cli("search", "ix", "cat", "--json", *options).out))

    assert found("--mode", "keyword") == ["a", "b"]
    assert found("--where", "year>=2021", "--where", "year < 2023") == found("--where", "shop=7") == ["b"]
    assert found("--where", "year=2020", "--where", "shop=007", "--where", "year=2023") == ["a"]
    assert found("--where", "day<=2021") == found("--where", "day<2021-06") == ["a"]
    assert "they have day, shop, year" in cli("search", "ix", "cat", "--where", "Year=2020").error
    assert "FIELD=VALUE" in cli("search", "ix", "cat", "--where", "year").error
    assert cli("search", "ix", "cat", "--where", "year=2020").out.split()[1:] == ["a", "cats", "[cats]"]


def test_values_that_no_range_can_hold_are_named(index, cli, monkeypatch):
    Path("c.csv").write_text('text,price,day\ncat,"1,250",01/02/2024\ndog,20,14/02/2024\nice,,\n')
    assert not index("c.csv", "ix", "--metadata", "price", "--metadata", "day")
    assert "day of 2 texts, such as '01/02/2024'" in cli("search", "ix", "cat", "--where", "day>=2024").error
    assert "like 2024-06-30" in cli("search", "ix", "cat", "--where", "day>=10/01/2024").error
    assert "cat" in cli("search", "ix", "cat", "--where", "day=01/02/2024").out
    monkeypatch.setattr("staticlookup._cli.documents.note", (notes := []).append)
    assert "dog" in cli("search", "ix", "cat", "--where", "price>10").out
    assert "price of 1 text, such as '1,250'" in notes[0]
