"""The first format of a saved index: one zip file. Only its texts and sources are read, since it has no terms."""

import json
import zipfile
from pathlib import Path
from typing import NamedTuple

from staticlookup._errors import InputError
from staticlookup.documents._origins import Origin

FILE_NAME = "index.zip"
_MEMBERS = ("index.json", "texts.json", "sources.json")


class Saved(NamedTuple):
    origin: Origin
    texts: list[str]
    sources: list[str | None]
    stamp: tuple[str, ...]


def is_index(folder: Path) -> bool:
    try:
        with zipfile.ZipFile(folder / FILE_NAME) as archive:
            return _MEMBERS[0] in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def read_index(folder: Path) -> Saved:
    with (path := folder / FILE_NAME).open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            members = list(map(archive.getinfo, _MEMBERS))
            if any(each.compress_type != zipfile.ZIP_STORED for each in members):
                raise ValueError("it is compressed")
            about, texts, sources = (json.loads(archive.read(each)) for each in members)
            if not (type(texts) is type(sources) is list and len(texts) == len(sources)):
                raise ValueError("texts and sources do not pair up")
            return Saved(Origin.of(about["table"]), texts, sources, tuple(str(each.CRC) for each in members))
        except (zipfile.BadZipFile, OSError, EOFError, RuntimeError, ValueError, LookupError, TypeError) as error:
            raise InputError(f"{path} is damaged ({error!s:.200}); index the texts again") from None
