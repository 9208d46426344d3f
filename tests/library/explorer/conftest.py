"""One real server, with the bundled table, a table whose keys look like code, and an index."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from staticlookup.documents import Index
from tests.tables import noise, write_words

MARKUP = '<img src=x onerror="document.title=1">'
ODD_KEYS = ["bank", MARKUP, "</text></svg><script>", "=1+1", "$x^2$", "a&b #c?d=e", "שלום", "熊猫", "tab\x08", "W" * 80]
FILLER = "The committee met on Tuesday, and the minutes of its last meeting were read and approved. " * 30
TEXTS = {
    "minutes": f"{FILLER}\n\nThe volcano erupted at dawn, and lava reached the village.\n\n{FILLER}",
    MARKUP: f"=A refund was paid {MARKUP} in full",
    **{f"soup{number}": f"Boil {number} onions." for number in range(30)},
}


@pytest.fixture(scope="session")
def odd_table(tmp_path_factory):
    return write_words(tmp_path_factory.mktemp("explorer") / "odd", noise(len(ODD_KEYS), 8), ODD_KEYS)


@pytest.fixture(scope="session")
def server(odd_table):
    Index(TEXTS.values(), ids=list(TEXTS), metadata=[{"by": MARKUP}] * len(TEXTS)).save(
        index := odd_table.parent / "ix"
    )
    command = [sys.executable, "-c", "from staticlookup._cli import main; main()", "explore", "bank", "--no-browser"]
    command += ["--port", "0", "--compare", odd_table, "--index", index]
    with (
        (log := odd_table.parent / "log").open("w") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        try:
            start = process.stdout.readline().strip()
            assert start.startswith("http://127.0.0.1:"), log.read_text()
            origin = "/".join(start.split("/")[:3])
            yield SimpleNamespace(start=start, origin=origin, port=int(origin.rpartition(":")[2]), pid=process.pid)
        finally:
            process.terminate()
    assert "Traceback" not in log.read_text(), log.read_text()
