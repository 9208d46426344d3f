"""How `documents_2/index.sqlite` was written, by the source of commit 87a67e3. It is never written again.

python -m tests.promises.write_documents_2 FOLDER
"""

import os
import shutil
import sys
from pathlib import Path

from staticlookup.documents import Index
from tests.promises.write_documents_1 import SOURCES, TEXTS

IDS = ["a", None, 7, "river", "7"]
METADATA = [{"year": 2020, "tags": ["pet"]}, {}, {"place": {"city": "Paris"}}, {"year": 2021}, {}]
NOTES = {"canoe.txt": "A canoe, code XK-77.\fA mouse.\f"}

if __name__ == "__main__":
    from staticlookup._cli import app

    folder = Path(sys.argv[1])
    table = shutil.copytree(Path(__file__).with_name("version_1") / "named", folder / "version_1" / "named")
    Index(TEXTS, table, ids=IDS, metadata=METADATA, sources=SOURCES).save(folder / "documents_2")
    os.chdir(folder)
    Path("notes").mkdir()
    for name, text in NOTES.items():
        Path("notes", name).write_text(text)
    app(["index", "notes", "documents_2", "--add"])
