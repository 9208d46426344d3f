"""How `version_2/` was written, by the source of commit 032546d. It is never written again.

python -m tests.promises.write_version_2 FOLDER
"""

import sys
from pathlib import Path

import numpy as np

from staticlookup._editing import map_table, write_table
from staticlookup._format import StoredTable
from staticlookup._maths import Affine
from tests.promises.contents import record

if __name__ == "__main__":
    data = StoredTable(Path(__file__).with_name("version_1") / "named").read()
    for name, width, compact in (("compact_int4", 32, True), ("odd_int4", 33, False)):
        rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(width, width)))[0]
        wider = Affine(rotation[:8].astype(np.float32), np.zeros(width, np.float32))
        write_table(Path(sys.argv[1]) / name, map_table(data, wider), dtype="int4", compact=compact)
        record(Path(sys.argv[1]) / name)
