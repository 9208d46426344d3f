"""The released languages, and their cards."""

import re
from collections.abc import Sequence
from pathlib import Path

from staticlookup import load
from staticlookup._store.card import revised_card
from staticlookup._store.provenance import Credits
from staticlookup._store.read import StoredTable
from staticlookup._table import stored_of

LICENCES = Path(__file__).parents[3] / "languages" / "licences"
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


def make(out: Path, code: str, table: Path, wordnets: Sequence[Path], simplemma: Path, device: str, work: Path) -> None:
    """`simplemma` is the wheel of a release whose dictionaries may be passed on; see the credits."""
    from staticlookup_builder.languages.build import Sources, build_language

    build_language(stored_of(load(table)), out, Sources(code, wordnets, simplemma=simplemma), device, work)


def write_card(code: str, folder: Path, english: str) -> None:
    lines = (LICENCES / "CREDITS.md").read_text(encoding="utf-8").splitlines()
    cells = (line.removeprefix("| ").partition(" | ") for line in lines)
    rows = "\n".join(f"| {rest}" for codes, _, rest in cells if codes == "All" or (f"`{code}`" in codes and rest))
    names = [name for _, name in _NOTICE.findall(rows) if name not in _ELSEWHERE]
    texts = ((LICENCES / f"{name}.txt").read_text(encoding="utf-8").strip() for name in names)
    section = "\n\n".join([_TERMS + _NOTICE.sub(r"\1", rows), *(f"```text\n{text}\n```" for text in texts)])
    credits = Credits("cc-by-sa-4.0", (section,)) | stored_of(load(english)).credits()
    language = StoredTable(folder)
    language.card_path.unlink(missing_ok=True)  # it may quote the credits of the last release
    language.card_path.write_text(revised_card(language, credits=credits), encoding="utf-8", newline="\n")
