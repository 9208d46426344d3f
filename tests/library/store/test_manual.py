"""The reader that docs/format.md gives."""

import re
from pathlib import Path

import numpy as np
import pytest

import staticlookup

ROOT = Path(__file__).parents[3]
STORED = [manifest.parent for manifest in sorted(ROOT.glob("tests/promises/version_[12]/*/manifest.json"))]


@pytest.fixture(scope="module")
def read():
    names = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/format.md").read_text(encoding="utf-8"), re.DOTALL)[1], names)
    return names["read"]


@pytest.mark.parametrize("folder", [*STORED, ROOT / "staticlookup/_bundled"], ids=lambda folder: folder.name)
def test_it_reads_every_stored_form_as_the_library_does(read, folder):
    table = staticlookup.load(folder)
    for part in ("words", "senses", "concepts", "synsets"):
        if part == "words" or (folder / f"{part}.safetensors").exists():
            found, level = read(folder, part), getattr(table, part)
            assert list(found) == list(level.index_to_key)
            assert np.array_equal(list(found.values()), level.vectors)


def test_it_refuses_a_language(read):
    with pytest.raises(ValueError, match="is a language"):
        read(ROOT / "tests/promises/version_3/language")
