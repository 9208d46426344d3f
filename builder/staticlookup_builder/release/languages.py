"""Makes the languages of staticlookup-languages and their cards, from the pinned lists in lists.tsv.

    python -m staticlookup_builder.release.languages OUT [CODE ...]

Each goes to OUT/CODE. A list is taken from --downloads, where copies can be put beforehand, or else from $NLTK_DATA,
and is fetched if it is in neither. It needs a checkout, for the lists' licences, and `pip install --group languages`.
"""

import argparse
import os
import re
import shutil
import sys
import tarfile
from pathlib import Path, PurePosixPath

import staticlookup_builder
from staticlookup import StaticLookupError, load
from staticlookup._files.downloads import Download
from staticlookup._store.card import revised_card
from staticlookup._store.provenance import Credits
from staticlookup._store.read import StoredTable
from staticlookup._table import stored_of

# A line has a language, a checksum, and a path in NLTK's data.
LISTS = Path(__file__).with_name("lists.tsv")
NLTK_ARCHIVE = Download(
    "nltk_data-2022.05.27.tar.bz2",
    "https://conda.anaconda.org/conda-forge/linux-64/nltk_data-2022.05.27-ha770c72_0.tar.bz2",
    "d29646b53ef23631c7ce77058ef4523531b31b307e960c5225a4af2c0690ef3e",
)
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


def pinned_lists() -> dict[str, list[Download]]:
    lists: dict[str, list[Download]] = {}
    for code, checksum, address in (line.split("\t") for line in LISTS.read_text(encoding="utf-8").splitlines()):
        lists.setdefault(code, []).append(Download(PurePosixPath(address).name, address, checksum))
    return lists


def gather(lists: list[Download], folder: Path, archive: Download = NLTK_ARCHIVE) -> None:
    """Puts the lists in `folder`, and checks each against its checksum."""
    folder.mkdir(parents=True, exist_ok=True)
    missing = {each.address: folder / each.name for each in lists}
    for name, path in missing.items():
        if not path.exists() and (copy := Path(os.environ.get("NLTK_DATA") or folder, name)).is_file():
            shutil.copyfile(copy, path)
    if missing := {name: path for name, path in missing.items() if not path.exists()}:
        with tarfile.open(archive.fetch(folder), "r|bz2") as members:
            for member in members:
                wanted = missing.get(member.name.partition("nltk_data/")[2])
                if wanted and (file := members.extractfile(member)):
                    wanted.write_bytes(file.read())
    for each in lists:
        each.fetch(folder)


def main() -> None:
    lists = pinned_lists()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("codes", nargs="*", metavar="CODE", help=f"default: all of {', '.join(lists)}")
    parser.add_argument("--table", default="bundled", help="the English table")
    parser.add_argument("--downloads", type=Path, default=Path("out/inputs/downloads"))
    parser.add_argument("--work", type=Path, default=Path("out/languages.work"))
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.codes) - set(lists):
        parser.error(f"{LISTS} has no lists for {', '.join(sorted(unknown))}")
    if not (LICENCES / "CREDITS.md").is_file():
        sys.exit(f"error: the cards need the licences in {LICENCES}; run `make languages` in a checkout of the project")
    codes = arguments.codes or list(lists)
    try:
        gather([each for code in codes for each in lists[code]], arguments.downloads)
        for code in codes:
            wordnets = [arguments.downloads / each.name for each in lists[code]]
            options = {"table": arguments.table, "wordnets": wordnets, "work": arguments.work}
            print(staticlookup_builder.language(code, arguments.out / code, **options), flush=True)
            write_card(code, arguments.out / code, arguments.table)
    except (StaticLookupError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
