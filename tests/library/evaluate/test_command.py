import json
import subprocess
import sys

import pytest

import staticlookup.evaluate


def test_json_is_a_list_of_results_and_needs_no_extra(small_table, pair_file):
    hide = "import sys; sys.modules.update(dict.fromkeys(['matplotlib', 'sklearn', 'torch']))"
    program = [sys.executable, "-c", f"{hide}; from staticlookup._cli import main; main()"]
    done = subprocess.run(
        [*program, "eval", pair_file, "--table", small_table, "--json"], capture_output=True, check=True
    )
    [result] = json.loads(done.stdout)
    assert {"task": str(pair_file), "score": 1, "covered": 3, "total": 4, "unknown": "skip"}.items() <= result.items()


def test_the_terminal_table_sets_two_tables_side_by_side(command, small_table, pair_file, tmp_path):
    lines = command(pair_file, *["--table", small_table] * 2, "--csv", tmp_path / "out.csv").stdout.splitlines()
    assert "1.000" in lines[1] and "3 of 4" in lines[1] and "skip" in lines[1]
    assert lines[5].split()[-6:] == ["0.000", "0.000", "to", "0.000", "1.000", "3"]
    assert f"Outside knowledge in {small_table}: none" in lines
    assert len((tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()) == 3


def test_items_that_a_policy_fills_in_are_counted_apart(command, small_table, pair_file):
    header, row = command(pair_file, "--table", small_table, "--unknown", "zero").stdout.splitlines()[:2]
    assert row[header.index("covered") : header.index("unknown")].split() == ["3", "of", "4", "4"]


def test_with_no_data_it_runs_what_it_can_and_says_how_to_get_the_rest(command, small_table, tmp_path, monkeypatch):
    monkeypatch.setenv("STATICLOOKUP_DATA", str(tmp_path))
    done = command("--table", small_table, "--json")
    assert (done.returncode, {result["task"].split("-")[0] for result in json.loads(done.stdout)}) == (0, {"geometry"})
    assert "Skipped simlex, simlex-nouns" in done.stderr and "get it from https://" in done.stderr
    assert "wic: the table has no senses" in done.stderr
    assert command("pairs", "--table", small_table).returncode == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["simlx"], "did you mean simlex"),
        (["missing.csv"], "neither a task nor a file"),
        (["wsd", "--offline"], "cannot run wsd: the table has no senses"),
        (["{pairs}", "--html", "{pairs}.html"], "pip install 'staticlookup[eval]'"),
        (["{pairs}", "--csv", "{pairs}"], "it is an input"),
        (["{pairs}", "--csv", "{table}/manifest.json"], "it is inside {table}, an input"),
        (["{pairs}", "--csv", "{pairs}.d/such.csv"], "a folder that exists"),
    ],
)
def test_mistakes_get_a_message(command, small_table, pair_file, arguments, message):
    arguments = [argument.format(pairs=pair_file, table=small_table) for argument in arguments]
    done = command(*arguments, "--table", small_table, without=["matplotlib"])
    assert (done.returncode, done.stdout) == (1, "")
    assert message.format(table=small_table) in done.stderr


def test_the_list_gives_splits_and_licences(command):
    rows = [line.split() for line in command("--list", "men").stdout.splitlines()]
    assert rows[1] == ["men", "pairs", "dev", "yes", "MEN"]
    assert " ".join(rows[4]).endswith("Bruni, Tran and Baroni 2014 reported as CC BY 2.0")


def test_the_public_names():
    names = ["Comparison", "Evaluation", "Result", "Skipped", "evaluate", "save_csv", "save_html"]
    assert staticlookup.evaluate.__all__ == names
