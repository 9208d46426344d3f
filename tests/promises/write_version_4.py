"""How `version_4/` was written, beside the bundled table of 0.2.0. It is never written again.

python -m tests.promises.write_version_4 FOLDER
"""

import sys
from pathlib import Path

import numpy as np

import staticlookup
from staticlookup._store.data import SentenceRows
from tests.promises.contents import record
from tests.promises.test_bundled_0_2_0 import write_dog
from tests.tables import table_of, write_table

if __name__ == "__main__":
    out = Path(sys.argv[1])
    write_dog(out / "language", staticlookup.load())
    rows = np.float32([*np.ones((SentenceRows.HASHED, 4)), [7, -7, 0, 0], [0, 0, 7, 7]])
    data = table_of(np.eye(2, 4, dtype=np.float32), ["cat", "dog"])
    write_table(out / "table", data.with_sentence_rows([*[b""] * SentenceRows.HASHED, b"cat", b"dog"], rows, "int4"))
    record(out / "table", with_answers=False)
