"""Wiktionary's English glosses, from one of Debian's FreeDict packages."""

import gzip
import io
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from staticlookup._files.downloads import Download

WIKTIONARY = Download(
    "freedict-eng-fin-2024.deb",
    "http://deb.debian.org/debian/pool/main/f/freedict-wikdict/dict-freedict-eng-fin_2024.11.01-2_all.deb",
    "0ef34b5f79b3600544e7abe7534eef713caed60a59c6702a3cd196cde13dbb79",
)

_HEADING = re.compile(r"(.+?)(?: /.*/)? <(\w+)>")
_NUMBERED = re.compile(r"\d+\. ")
_ASIDE = re.compile(r" ?\d+\.")
_AR_HEADER = 60


class Entry(NamedTuple):
    word: str
    kind: str  # FreeDict's part of speech
    gloss: str


def read_wiktionary(package: Path) -> list[Entry]:
    """FreeDict's English-Finnish dictionary, which tells senses apart by Wiktionary's short English glosses."""
    return list(parse_freedict(gzip.decompress(read_dictionary(package, "freedict-eng-fin.dict.dz")).decode()))


def read_dictionary(package: Path, name: str) -> bytes:
    archive = package.read_bytes()
    with tarfile.open(fileobj=io.BytesIO(archive[archive.index(b"data.tar.xz") + _AR_HEADER :])) as members:
        file = members.extractfile(f"./usr/share/dictd/{name}")
        assert file is not None, "the checksum pins the package"
        return file.read()


def parse_freedict(text: str) -> Iterator[Entry]:
    """A heading's first line, and each that starts with a number, is a translation; the others are glosses."""
    heading, follows_heading = None, False
    for line in text.splitlines():
        if match := _HEADING.fullmatch(line):
            heading = match
        elif heading and not (follows_heading or _NUMBERED.match(line) or _ASIDE.fullmatch(line)):
            yield Entry(heading[1], heading[2], " ".join(line.split()))
        follows_heading = bool(match)
