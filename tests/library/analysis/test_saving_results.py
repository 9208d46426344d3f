import os
import sys
from pathlib import Path

import pandas as pd
import pytest

from staticlookup import InputError
from staticlookup.analysis import vectors

pytestmark = pytest.mark.usefixtures("in_folder")

COMMANDS = [
    "vectors s.csv o.csv",
    "vectors s.csv o.npy",
    "vectors s.csv o.xlsx",
    "vectors s.csv o.json",
    "predict s.csv o.csv",
    "project s.csv --low cat --high river o.csv",
    "figure heatmap s.csv o.svg",
    "fluency s.csv o.csv",
    "fluency s.csv --steps o.csv",
    "dat s.csv o.csv",
    "rsa m.csv --permutations 0 --out o.csv",
    "rsa m.csv --permutations 0 --figure o.svg",
]
MINE = "word,score\nmine,1\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_only_an_earlier_result_is_replaced(cli, table, folder, command):
    words = ["cat", "dog", "river", "swim", "money"]
    pd.DataFrame({"word": words, "score": [3, 1, 4, 1.5, 9]}).to_csv("s.csv", index=False)
    pd.DataFrame(table.similarity_matrix(words), words, words).to_csv("m.csv")
    arguments, out = [*command.split(), "--table", folder], Path(command.split()[-1])
    assert cli(*arguments).error is None
    assert cli(*arguments).error is None
    out.write_text(MINE)
    os.utime(out, (0, out.stat().st_mtime + 1))
    assert "--overwrite" in cli(*arguments).error
    assert out.read_text() == MINE
    assert cli(*arguments, "--overwrite").error is None


def test_save_keeps_a_file_where_the_record_would_go(table):
    Path("v.csv.json").write_text("{}")
    with pytest.raises(InputError, match=r"v\.csv\.json exists"):
        vectors(["cat"], table=table).save("v.csv")
    assert not Path("v.csv").exists()


@pytest.mark.parametrize("command", ["vectors", "project --low cat --high river", "fluency", "dat", "predict"])
def test_no_escape_reaches_the_terminal(cli, folder, monkeypatch, command):
    Path("s.csv").write_text(
        "id,word,n\x1b[31m\n" + "".join(f"p\x1b[1m,{w},{len(w)}\n" for w in ("dog\x1b[31m", "cat", "river", "swim"))
    )
    monkeypatch.setattr("sys.stderr", sys.stdout)
    done = cli(*command.split(), "s.csv", "--table", folder)
    assert done.error is None
    assert "\x1b" not in done.out
