import csv
import io
import json
import sys

import numpy as np
import pytest

from tests.library.conftest import main


@pytest.fixture
def run(folder, capsys, monkeypatch):
    """Runs the command line, and returns its output, its notes, and the message that it failed with, if any."""

    def call(*arguments, table=folder):
        monkeypatch.setattr(sys, "argv", ["staticlookup", *map(str, arguments), "--table", str(table)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return *capsys.readouterr(), stopped.value.code or None

    return call


@pytest.fixture
def stimuli(tmp_path):
    def write(text):
        (tmp_path / "stimuli.csv").write_bytes(text.encode())
        return tmp_path / "stimuli.csv"

    return write


def first_column(output):
    return [line.split("  ")[0] for line in output.splitlines()]


def test_similar(run, table):
    assert run("similar", "cat", "-n", 2, "--include-variants") == ("cats  0.987\ndog   0.873\n", "", None)
    expected = table.most_similar("cat", exclude_variants=True)
    assert json.loads(run("similar", "cat", "--json")[0]) == [each._asdict() for each in expected]
    assert first_column(run("similar", "cat", "-n", 1, "--exclude-variants")[0]) == ["dog"]
    assert first_column(run("similar", "river", "-n", 1, "--pos", "a")[0]) == ["cream"]


def test_similar_says_when_it_used_another_key(run):
    assert run("similar", "Mice")[1] == "'Mice' is not in the table; using 'mouse' (lemma)\n"


def test_similar_composes_only_on_request(run):
    output, _, failure = run("similar", "elephnat")
    assert not output
    assert "did you mean 'elephant'? Or use --compose" in failure
    output, notes, _ = run("similar", "elephnat", "--compose")
    assert first_column(output)[0] == "elephant"
    assert "composed from elephant" in notes


def test_similar_across_levels(run):
    assert run("similar", "cat", "--level", "sense", "-n", 1)[0].endswith("  a small feline\n")
    assert first_column(run("similar", "n08420278", "--level", "word")[0])[0] == "money"
    assert first_column(run("similar", "saw%1:06:00::")[0])[0] == "re-cover%2:35:00::"


def test_similar_within_a_list(run, stimuli):
    output, notes, _ = run("similar", "cat", "--among", stimuli("River\r\nmice\r\nzzz\r\n"))
    assert first_column(output) == ["mouse", "river"]
    assert "1 of 3 entries are not in the table, such as 'zzz'" in notes


def test_keys_cannot_steer_the_terminal(run, words_table):
    table = words_table({"cat": [1, 0], "\x1b[2Jdog": [1, 0]})
    assert run("similar", "cat", table=table._stored.folder)[0] == "\\x1b[2Jdog  1.000\n"


def test_output_that_is_not_utf8(run, stimuli, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "ascii", write_through=True))
    run("similar", "elephant", "-n", 2)
    run("matrix", stimuli("москва\n"))
    assert "\\u043c" in written.getvalue().decode()
    assert written.getvalue().decode().endswith("москва,1.0\r\n")


def test_analogy(run, words_table):
    rows = {"man": [1, 0, 0], "king": [1, 0, 1], "woman": [0, 1, 0], "queen": [0, 1, 1], "prince": [1, 0, 0.9]}
    output = run("analogy", "Man", "king", "woman", table=words_table(rows)._stored.folder)[0]
    assert first_column(output) == ["queen", "prince"]


def test_senses(run):
    assert run("senses", "cats", "-n", 1)[0] == "100%  n  dog\n      cat%1:05:00::  cat.n.01  a small feline\n"
    slope, lender = json.loads(run("senses", "bank", "--pos", "n", "--json")[0])
    assert (slope["meaning"], lender["meaning"], lender["neighbours"][0]) == (2, 1, "money")
    assert slope["share"] + lender["share"] == pytest.approx(1)
    assert first_column(run("similar", "bank", "--context", "money in the bank", "-n", 1)[0]) == ["money"]
    ranked = json.loads(run("senses", "bank", "--pos", "n", "--context", "money", "--json")[0])
    assert [sense["gloss"] for sense in ranked] == ["a lender", "the slope beside a river"]
    assert ranked[0]["score"] > 0.5
    assert "lemmas    cat, true_cat\n" in run("senses", "02121620-n")[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["senses", "bnak"], "did you mean 'bank'"),
        (["senses", "the"], "no senses of 'the'"),
        (["senses", "1990s"], "'1990s' is not in the table"),
        (["senses", "02121620-n", "--wordnet", "3.1"], "built on WordNet 3.0"),
        (["similar", "cat", "--level", "phrase"], "unknown level 'phrase'"),
        (["similar", "cat", "--among", "nowhere.txt"], "cannot read nowhere.txt"),
    ],
)
def test_failures_name_the_cause(run, arguments, message):
    assert message in run(*arguments)[2]


def test_long_glosses_wrap_in_a_terminal(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    output = run("senses", "bank")[0]
    assert max(map(len, output.splitlines())) <= 60
    assert "keep money at a lender" in output


def test_info(run):
    lines = [" ".join(line.split()) for line in run("info")[0].splitlines()]
    assert {"vectors 32 dimensions, float32", "words 29", "knowledge wordnet-glosses"} < set(lines)
    assert json.loads(run("info", "--json")[0])["about"]["wordnet"]["version"] == "3.0"


CLEAN = "word,sense\nbank,bank.n.01\nbank,bank%1:14:00::\nbank,\nMice,\nzzz,\ncat,n02121620\ndog,dog.n.01\n"


def test_matrix(run, stimuli, table, tmp_path):
    output, notes, failure = run("matrix", stimuli(CLEAN), tmp_path / "out.csv")
    assert (output, failure) == ("", None)
    header, *rows = csv.reader(io.StringIO((tmp_path / "out.csv").read_text(encoding="utf-8")))
    names = ["bank (bank.n.01)", "bank (bank%1:14:00::)", "bank", "Mice", "zzz", "cat", "dog"]
    assert header[1:] == [row[0] for row in rows] == names
    cosines = np.array([[float(cell or "nan") for cell in row[1:]] for row in rows])
    terms = [table.synsets["bank.n.01"], table.senses["bank%1:14:00::"], "bank", "mouse", table.synsets["cat.n.01"]]
    found = np.ix_([0, 1, 2, 3, 5], [0, 1, 2, 3, 5])
    np.testing.assert_allclose(cosines[found], table.similarity_matrix(terms), atol=1e-6)
    assert np.isnan(cosines).sum() == 49 - 25
    for expected in ("line 4: bank: 3 senses", "line 5: Mice -> mouse", "2 missing", "line 8: dog: 'dog.n.01' is not"):
        assert expected in notes


def test_matrix_as_json(run, stimuli, table):
    answer = json.loads(run("matrix", stimuli("cat\nbank\nriver\nelephnat\n"), "--json", "--power", 2)[0])
    assert [each["word"] for each in answer["ambiguous"] + answer["missing"]] == ["bank", "elephnat"]
    assert answer["matrix"][3] == [None] * 4
    expected = table.similarity_matrix(["cat", "bank", "river"], power=2)
    np.testing.assert_allclose([row[:3] for row in answer["matrix"][:3]], expected, atol=1e-6)
    assert not json.loads(run("matrix", stimuli("cat\nelephnat\n"), "--json", "--compose")[0])["missing"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").replace("word\tsense", "Stimulus\tSynset"),
        CLEAN.replace(",\n", ",NA\n\n"),
        CLEAN.replace(",\n", "\n"),
        "Experiment 2\n\n" + CLEAN,
        CLEAN.partition("\n")[2],
        "".join(f"x{i},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    ],
)
def test_stimuli_as_people_save_them(run, stimuli, text):
    expected = run("matrix", stimuli(CLEAN))[0]
    assert run("matrix", stimuli(text))[0] == expected


def test_a_sense_of_another_word_is_pointed_out(run, stimuli):
    path = stimuli("Banks,08420278-n\ndog,02121620-n\nIce cream,ice_cream%1:13:00::\nriver,bank%1:17:01::\n")
    output, notes, _ = run("matrix", path, "--json")
    assert [each["word"] for each in json.loads(output)["doubtful"]] == ["dog", "river"]
    assert "line 2: dog: it is a sense of cat, true_cat" in notes


def test_senses_are_suggested_in_a_file_that_can_be_corrected_and_read_back(run, stimuli, tmp_path):
    path = tmp_path / "senses.csv"

    def suggest(text):
        path.unlink(missing_ok=True)
        assert run("matrix", stimuli(text), "--suggest", path)[2] is None
        return list(csv.reader(io.StringIO(path.read_text(encoding="utf-8"))))[1:]

    assert suggest("bank\nriver\n")[0][1] == "bank.n.01 (the slope beside a river)"
    bank, *others = suggest("bank,\nmoney,\nzzz,\ncats,\ndeal,deal%1:10:00::\n")
    assert bank[1] == "depository_financial_institution.n.01 (a lender)" and len(bank) == 4
    assert others == [["money", ""], ["zzz", ""], ["cats", "cat.n.01 (a small feline)"], ["deal", "deal%1:10:00::"]]

    path.write_text(path.read_text().replace(bank[1], "bank.n.01 (the slope beside a river)"))
    read = json.loads(run("matrix", path, "--json")[0])["stimuli"]
    assert [each["key"] for each in read] == ["bank.n.01", "money", None, "cat.n.01", "deal%1:10:00::"]
    assert "exists" in run("matrix", stimuli("bank\n"), "--suggest", path)[2]
    assert bank[1] not in path.read_text()


def test_senses_under_another_heading_are_used(run, stimuli):
    notes = run("matrix", stimuli("Word,Kind,WN2\ncat,pet,cat%1:05:00::\nbank,place,n09213565\n"))[1]
    assert "their senses from column 3 ('WN2')" in notes


def test_columns_can_be_named(run, stimuli):
    path = stimuli("Wort;Bedeutung\ncat;cat.n.01\ndog;\n")
    answer = json.loads(run("matrix", path, "--word-column", "wort", "--sense-column", "Bedeutung", "--json")[0])
    assert [each["key"] for each in answer["stimuli"]] == ["cat.n.01", "dog"]
    assert "no column headed 'Ding'" in run("matrix", path, "--word-column", "Ding")[2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("word,sense\n", "has 0 stimuli"),
        ("cat,animal\ndog,animal\n", "line 1: expected a sense in column 2, found 'animal'"),
        ("word,sense\ncat,\n,cat.n.01\n", "line 3: expected a word"),
        ("cat\ndog\nitem\nriver\n", "line 3: 'item' may be a stimulus"),
        ("zzz\nqqq\n", "none of the 2 stimuli"),
        ("cat\n" * 10_001, "10,001 stimuli"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_stimuli_leave_the_output_alone(run, stimuli, tmp_path, text, message):
    (tmp_path / "out.csv").write_text("earlier")
    assert message in run("matrix", stimuli(text), tmp_path / "out.csv", "--overwrite")[2]
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_the_stimuli_are_not_overwritten(run, stimuli):
    path = stimuli(CLEAN)
    assert "it is an input" in run("matrix", path, path)[2]


def test_a_formula_stays_text(run, stimuli):
    assert run("matrix", stimuli("cat\n=1+1\n"))[0] == ",cat,'=1+1\r\ncat,1.0,\r\n'=1+1,,\r\n"


@pytest.mark.parametrize(
    "text",
    [
        "0\ncat\ndog\nriver",
        ",0\n0,cat\n1,dog\n2,river",
        ",0,1\n0,cat,\n1,dog,NA\n2,river,",
        "item,object\n1,cat\n2,dog\n3,river",
        "id,word\n1,cat\n2,dog\n3,river",
        "1,cat\n2,dog\n3,river",
        '"","x"\n"1","cat"\n"2","dog"\n"3","river"',
        "trial,image,Wort\n1,a.jpg,cat\n2,b.jpg,dog\n3,c.jpg,river",
    ],
)
def test_headers_and_row_numbers_are_never_taken_for_words(run, stimuli, text):
    assert json.loads(run("matrix", stimuli(text), "--json")[0])["labels"] == ["cat", "dog", "river"]
    assert first_column(run("similar", "cats", "--among", stimuli(text))[0]) == ["cat", "dog", "river"]


def test_flags_choose_the_column_and_the_encoding(run, tmp_path):
    (path := tmp_path / "a.csv").write_bytes("кот,cat,mouse\nпёс,dog,river\n".encode("cp1251"))
    flags = ("--word-column", 3, "--encoding", "cp1251")
    output, notes, _ = run("matrix", path, "--json", *flags)
    assert json.loads(output)["labels"] == ["mouse", "river"]
    assert "took the words from column 3" in notes and "cp1252" not in notes
    assert first_column(run("similar", "cat", "--among", path, *flags)[0]) == ["mouse", "river"]


def test_the_matrix_is_in_the_format_that_its_name_asks_for(run, stimuli, tmp_path):
    path = stimuli("cat\nzzz\ndog\n")
    expected = np.array(json.loads(run("matrix", path, "--json")[0])["matrix"], float)
    starts = {"npy": b"\x93NUMPY", "mat": b"MATLAB", "xlsx": b"PK", "png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml"}
    for suffix, start in {**starts, "dat": b",cat,zzz,dog"}.items():
        assert run("matrix", path, tmp_path / f"m.{suffix}")[2] is None
        assert (tmp_path / f"m.{suffix}").read_bytes().startswith(start)
    np.testing.assert_allclose(np.load(tmp_path / "m.npy"), expected, atol=1e-6)
    assert "--json writes JSON" in run("matrix", path, tmp_path / "m.npy", "--json")[2]


def test_senses_suggested_in_a_workbook_are_read_back(run, stimuli, tmp_path):
    run("matrix", stimuli("bank\nriver\n"), "--suggest", tmp_path / "senses.xlsx")
    assert json.loads(run("matrix", tmp_path / "senses.xlsx", "--json")[0])["stimuli"][0]["key"] == "bank.n.01"


def test_a_table_of_marked_keys_says_how_to_strip_them(run, stimuli, tmp_path):
    (path := tmp_path / "v.txt").write_text("/c/en/cat 1 0\n/c/en/dog 1 1\n")
    assert "--strip-marks" in run("similar", "cat", table=path)[2]
    assert "--strip-marks" in run("matrix", stimuli("cat\n"), table=path)[2]
    assert first_column(run("similar", "/c/en/cat", table=path)[0]) == ["/c/en/dog"]
