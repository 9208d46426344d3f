"""From a language's code, or the folder of one that a user built, to that language beside its English table."""

import os
import re
from importlib.util import find_spec
from pathlib import Path

from staticlookup._errors import InputError, TableError
from staticlookup._format.language import StoredLanguage
from staticlookup._format.manifest import MANIFEST
from staticlookup._format.read import StoredTable, has_manifest

ENGLISH = "en"
_PACKAGE = "staticlookup_languages"
# As `es`, or with a region or script, as `pt-BR`, `pt_BR` and `zh-Hant`.
_CODE = re.compile(r"([a-z]{2,3})(?:[-_](?:[a-z]{2}|[a-z]{4}|\d{3})){0,2}", re.IGNORECASE | re.ASCII)


def open_language(table: StoredTable, language: str | os.PathLike[str]) -> StoredTable:
    """`table` may itself be a language of the English table that is meant."""
    if not isinstance(language, str | os.PathLike):
        raise InputError(f"a language is a code such as 'es' or a folder, found {language!r:.80}")
    english = table.english if isinstance(table, StoredLanguage) else table
    found = _CODE.fullmatch(language.strip()) if isinstance(language, str) else None
    code = found[1].lower() if found else None
    if code == (table.language or ENGLISH):
        return table
    if code == ENGLISH and english.language is None:
        return english
    if code == ENGLISH:
        raise TableError(f"{table.folder} is a copy of the language {table.language!r}, and holds no English")
    installed = installed_languages()
    if code in installed:
        return StoredLanguage(installed[code], english)
    # os.path takes any text, where pathlib raises on a name that is too long.
    if (text := os.path.expanduser(language)) and has_manifest(Path(text)):  # noqa: PTH111
        return StoredLanguage(Path(text), english)
    if not installed:
        raise TableError(
            f"the language {text!r:.80} needs the package staticlookup-languages: run "
            "`pip install 'staticlookup[languages]'`, or in a clone `pip install ./languages`"
        )
    raise InputError(
        f"{text!r:.80} is neither the code of an installed language nor the folder of one; the codes are "
        f"{', '.join(sorted([ENGLISH, *installed]))}, and `builder language` makes others"
    )


def installed_languages() -> dict[str, Path]:
    spec = find_spec(_PACKAGE)
    folders = (spec and spec.submodule_search_locations) or []
    return {path.parent.name: path.parent for folder in folders for path in sorted(Path(folder).glob(f"*/{MANIFEST}"))}


def name_of(language: StoredLanguage) -> str | Path:
    """What opens it again: its code if it came with the package, which each installation has in its own place."""
    folder = language.address()[0]
    return folder.name if installed_languages().get(folder.name) == folder else folder
