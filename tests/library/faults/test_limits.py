import json
import re
import subprocess
import sys
import tempfile

import pytest

if sys.platform != "linux":
    pytest.skip("needs sparse files and a cap on address space", allow_module_level=True)

from tests.library.faults.oversized import CASES


@pytest.fixture(scope="module")
def refusals(pytestconfig):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "tests.library.faults.oversized", folder]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, cwd=pytestconfig.rootpath).stdout)


@pytest.mark.parametrize("name", CASES)
def test_input_past_a_limit_is_refused_within_the_memory_cap(refusals, name):
    assert re.search(f"{name}.*{CASES[name][2]}", refusals[name]["message"])


def test_running_out_of_memory_is_one_line(cli, monkeypatch):
    monkeypatch.setattr("staticlookup._cli.tables.open_stored", lambda *source: bytes(1 << 60))
    assert cli("info").error.startswith("error: out of memory")
