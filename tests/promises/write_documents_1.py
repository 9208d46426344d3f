"""How `documents_1/index.zip` was written, by the source of commit 5738ddb. It is never written again.

python -m tests.promises.write_documents_1 FOLDER
"""

import shutil
import sys
from pathlib import Path

from staticlookup.documents import Index

TEXTS = [
    "a puppy",
    "",
    'The "café"\nin Paris 🥐 \ud83d',
    "Paddle the canoe quickly. " * 30 + "\n\n" + "A mouse. " * 40,
    "A puppy!",
]
SOURCES = ["pets.csv:2", None, "café.txt", "river.md", "pets.csv:3"]

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    table = shutil.copytree(Path(__file__).with_name("version_1") / "named", folder / "version_1" / "named")
    Index(TEXTS, table, sources=SOURCES).save(folder / "documents_1")
