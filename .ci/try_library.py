"""A new user's first minutes with staticlookup. check-wheels runs this in a clean environment and an empty folder."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import staticlookup


def run(*arguments):
    command = [Path(sys.executable).with_name("staticlookup"), *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


assert Path(staticlookup.__file__).is_relative_to(sys.prefix), staticlookup.__file__
assert not any(map(find_spec, ["torch", "transformers", "nltk", "gensim"]))

Path("glove.txt").write_text("cat 1 0\ndog 0.8 0.6\nbig 10 10\ncar -1 0.1\n")
run("convert", "glove.txt", "table")
run("convert", "table", "vectors.bin.gz")
run("convert", "vectors.bin.gz", "small", "--dtype", "int8")
assert json.loads(run("verify", "small", "--json"))["parts"] == {"words": 4}
for source in ("glove.txt", "table", "small"):
    table = staticlookup.load(source)
    assert [key for key, _ in table.most_similar("cat")] == ["dog", "big", "car"]
    assert abs(table.similarity("cat", "dog") - 0.8) < 0.01
    assert (table.lookup("CAT").key, table.encode(["a big dog"]).shape) == ("cat", (1, 2))
assert "dog" in run("similar", "cat", "--table", "table")
assert "car" in run("analogy", "cat", "dog", "big", "--table", "table")
assert json.loads(run("info", "--table", "table", "--json"))["dimensions"] == 2
Path("pairs.tsv").write_text("cat\tdog\t9\ncat\tbig\t5\ncat\tcar\t1\n")
assert json.loads(run("eval", "pairs.tsv", "--table", "table", "--json"))[0]["score"] > 0.99

# Enough rows for a search index, so that FAISS runs.
random = np.random.default_rng(0)
rows = (random.normal(size=(40_000, 8)) @ random.normal(size=(8, 128))).astype("<f4")
Path("large.bin").write_bytes(b"40000 128\n" + b"".join(b"w%d %s" % (i, row.tobytes()) for i, row in enumerate(rows)))
run("convert", "large.bin", "large")
large = staticlookup.load("large")
assert large.most_similar("w0")[0][0] == large.most_similar("w0", exact=True)[0][0]
assert "faiss" in sys.modules

# The Hub client loads, and says why it cannot help.
offline = subprocess.run(
    [Path(sys.executable).with_name("staticlookup"), "download", "owner/name"],
    env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": "hub"},
    capture_output=True,
    text=True,
)
assert offline.returncode == 1 and "offline mode is on" in offline.stderr, offline.stderr

print("  staticlookup converts, verifies, searches and evaluates")
