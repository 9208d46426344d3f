"""The card of a shipped language: its licence, its rows of languages/licences/CREDITS.md, and their notices."""

import re
from pathlib import Path

from staticlookup._editing import Credits, credits_of, render_card
from staticlookup._format import CARD, MANIFEST, read_manifest
from staticlookup._sources import open_stored

LICENCES = Path(__file__).parents[2] / "languages" / "licences"
_NOTICE = re.compile(r"\[([^]]*)\]\(([\w.-]+)\.txt\)")
# Every card has WordNet's notice already, and links to the licence.
_ELSEWHERE = ("WordNet-3.0", "CC-BY-SA-4.0")
_TERMS = """## Credits of the language

It is offered under the [Creative Commons Attribution-ShareAlike 4.0 licence](https://creativecommons.org/licenses/by-sa/4.0/),
and under the terms of its sources. If you pass it on, or a table that you derive from it, keep these credits, those of
the English table whose rows it mixes, and the notices, and use the same licence. The lists were changed: entries were
normalised, merged, ranked and in part left out.

| Source | By | Terms | What is taken from it |
| --- | --- | --- | --- |
"""


def write_card(code, folder, english):
    lines = (LICENCES / "CREDITS.md").read_text(encoding="utf-8").splitlines()
    cells = (line.removeprefix("| ").partition(" | ") for line in lines)
    rows = "\n".join(f"| {rest}" for codes, _, rest in cells if codes == "All" or (f"`{code}`" in codes and rest))
    names = [name for _, name in _NOTICE.findall(rows) if name not in _ELSEWHERE]
    texts = ((LICENCES / f"{name}.txt").read_text(encoding="utf-8").strip() for name in names)
    section = "\n\n".join([_TERMS + _NOTICE.sub(r"\1", rows), *(f"```text\n{text}\n```" for text in texts)])
    credits = Credits("cc-by-sa-4.0", (section,)) | credits_of(open_stored(english))
    card = render_card(read_manifest(folder / MANIFEST), credits=credits)
    (folder / CARD).write_text(card, encoding="utf-8", newline="\n")
