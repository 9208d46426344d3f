"""Opening a table or a language by its source. What only the Hub or a vector file needs is imported on first use."""

import os
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from staticlookup._errors import InputError, TableError
from staticlookup._lookup import open_lexicon
from staticlookup._sources.names import Repository, Source, locate
from staticlookup._store.manifest import BUNDLED, BUNDLED_DIGESTS, CHANGED_ROWS, MANIFEST, MIXTURES, Manifest
from staticlookup._store.read import Fetch, StoredTable, find_folder, has_manifest
from staticlookup._text.patterns import lazy_pattern

ENGLISH = "en"
_CACHE_VERSION = 1
_PACKAGE = "staticlookup_languages"
# As `es`, or with a region or script, as `pt-BR`, `pt_BR` and `zh-Hant`.
_CODE = lazy_pattern(r"([a-z]{2,3})(?:[-_](?:[a-z]{2}|[a-z]{4}|\d{3})){0,2}", re.IGNORECASE | re.ASCII)


def open_language(table: StoredTable, language: str | os.PathLike[str]) -> StoredTable:
    """`table` may itself be a language of the English table that is meant."""
    if not isinstance(language, str | os.PathLike):
        raise InputError(f"a language is a code such as 'es' or a folder, found {language!r:.80}")
    english = table.base.english or table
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
        return _language_beside(english, installed[code])
    # os.path takes any text, where pathlib raises on a name that is too long.
    if (text := os.path.expanduser(language)) and has_manifest(Path(text)):  # noqa: PTH111
        return _language_beside(english, Path(text))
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


def open_stored(source: Source = None, language: str | None = None) -> StoredTable:
    if language is not None:
        return open_language(open_stored(source), language)
    place = locate(source)
    if isinstance(place, Repository):
        from staticlookup._sources.hub.fetch import open_repository

        return _beside_english(open_repository(place))
    if not find_folder(place):
        place = _cached_table(place)
    elif not has_manifest(place):
        from staticlookup._sources.vector_files.reading import refuse_lookalike_folder

        refuse_lookalike_folder(place)
    return _beside_english(StoredTable(place))


def _cached_table(path: Path) -> Path:
    """Returns the folder of a vector file's copy in the user's cache, which is made if the file is new or changed."""
    from hashlib import sha256

    from platformdirs import user_cache_path

    versions = user_cache_path("staticlookup") / "converted" / sha256(bytes(path.resolve())).hexdigest()[:16]
    stat = path.stat()
    folder = versions / f"{_CACHE_VERSION}-{stat.st_size}-{stat.st_mtime_ns}-{stat.st_ctime_ns}"
    if not (folder / MANIFEST).is_file():
        from staticlookup._sources.convert import cache_table

        cache_table(path, folder)
    return folder


def _beside_english(stored: StoredTable) -> StoredTable:
    """A language that is opened by itself is taken for one of the bundled table's, as an adapted table always is."""
    if CHANGED_ROWS in stored.manifest.files:
        from staticlookup._store.adapted import StoredAdapted

        if stored.language and stored.language not in installed_languages():
            raise TableError(
                f"{stored.folder} was adapted from the language {stored.language!r}, which is not installed: run "
                "`pip install 'staticlookup[languages]'`"
            )
        return StoredAdapted.beside(open_stored(None, stored.language), stored)
    if MIXTURES not in stored.manifest.files:
        return stored
    return _language_beside(open_stored(), *stored.address())


def _language_beside(english: StoredTable, folder: Path, fetch: Fetch | None = None) -> StoredTable:
    from staticlookup._store.language import StoredLanguage

    digest = english.base.manifest.digest
    if digest not in BUNDLED_DIGESTS and digest != Manifest.read(BUNDLED).digest:
        return StoredLanguage(folder, english, fetch)
    words = open_lexicon(english)
    return StoredLanguage(folder, english, fetch, lambda texts: words.lookup_batch(texts, correct=False).vectors)


def pickled(stored: StoredTable) -> tuple[Any, ...]:
    """Returns the arguments of `reopen`. Each installation has the bundled table and the package's languages in folders
    of its own, so the one is None and the others are their codes."""
    folder, fetch = stored.address()
    if stored.english:
        return *pickled(stored.english), folder.name if installed_languages().get(folder.name) == folder else folder
    return None if folder == BUNDLED else folder, fetch


def comes_with_packages(stored: StoredTable) -> bool:
    """Whether it is the bundled table, or an installed language of that."""
    if not stored.english:
        return stored.folder == BUNDLED
    return comes_with_packages(stored.english) and installed_languages().get(stored.language or "") == stored.folder


def reopen(folder: Path | None, fetch: Fetch | None, language: str | Path | None = None) -> StoredTable:
    if language is not None:
        return open_language(reopen(folder, fetch), language)
    if folder is None:
        return StoredTable(BUNDLED)
    if not has_manifest(folder):
        raise TableError(
            f"a pickle holds only the path of a table, and there is none at {folder} any more; put the table back "
            "there, or `load` it from where it is now"
        )
    return _beside_english(StoredTable(folder, fetch))
