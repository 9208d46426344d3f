"""In a real notebook kernel."""

import pytest
from jupyter_client.manager import run_kernel

CELL = """
import time
from staticlookup._files.progress import progress_bar

with progress_bar("encoding", 4, "char") as bar:
    for _ in range(2):
        time.sleep(0.25)
        bar.update(2)
"""


@pytest.mark.parametrize("widgets", [True, False])
def test_a_bar_moves_in_a_notebook(widgets, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    hide = "" if widgets else "import sys; sys.modules['ipywidgets'] = None"
    messages = []
    with run_kernel() as kernel:
        reply = kernel.execute_interactive(hide + CELL, output_hook=messages.append, timeout=60)
    assert reply["content"]["status"] == "ok"
    printed = "".join(message["content"]["text"] for message in messages if message["msg_type"] == "stream")
    if widgets:
        assert not printed
        assert any("50%" in str(message["content"]) for message in messages if message["msg_type"] == "comm_msg")
    else:
        assert "encoding:  50%" in printed and "Warning" not in printed
