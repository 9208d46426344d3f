"""The languages, as installed. check-wheels runs this in a clean environment and an empty folder."""

import sys
from importlib.metadata import distribution
from pathlib import Path

import staticlookup
from staticlookup._sources.opening import installed_languages
from staticlookup._table import stored_of

MOST_BYTES = 60_000_000

table, folders = staticlookup.load(), installed_languages()
assert len(folders) >= 12 and all(folder.is_relative_to(sys.prefix) for folder in folders.values()), folders
for code in folders:
    assert stored_of(table.language(code)).language == code
spanish = table.language("es")
assert table.most_similar(spanish["perro"])[0].key == "dog" and spanish.lookup("ladrábamos").key == "ladrar"
assert "torch" not in sys.modules
size = sum(path.stat().st_size for folder in folders.values() for path in folder.iterdir())
assert size <= MOST_BYTES, f"the languages have {size:,} bytes, and may have {MOST_BYTES:,}"
assert "CREDITS.md" in [
    Path(name).name for name in distribution("staticlookup-languages").metadata.get_all("License-File")
]
print(f"  {len(folders)} languages, of {size / 1e6:.1f} MB, open beside the bundled table")
