"""How `version_5/` was written, with the bundled table of 0.2.0. It is never written again.

python -m tests.promises.write_version_5 FOLDER
"""

import json
import sys
from pathlib import Path

import staticlookup
from tests.jargon import GLOSSARY, texts

WORDS = ["pickle", "shell", "frobnicate", "zshrc", "pasword", "green unicorn", "Quokka", "serialize", "command", "dog"]

if __name__ == "__main__":
    table = staticlookup.load().adapt(Path(sys.argv[1], "adapted"), texts(), glossary=GLOSSARY)
    encoded = table.encode(WORDS)
    recorded = {
        "words": WORDS,
        "cosines": table.similarity_matrix(WORDS).astype(float).round(3).tolist(),
        "encoded": (encoded @ encoded.T).astype(float).round(3).tolist(),
    }
    Path(sys.argv[1], "adapted.json").write_text(json.dumps(recorded) + "\n", encoding="utf-8")
