"""Wiktionary's English glosses, from one of Debian's FreeDict packages."""

import gzip
import io
import re
import tarfile
from pathlib import Path
from typing import NamedTuple

_HEADING = re.compile(r"(.+?)(?: /.*/)? <(\w+)>")
_NUMBERED = re.compile(r"\d+\. ")
_ASIDE = re.compile(r" ?\d+\.")
_AR_HEADER = 60


class Article(NamedTuple):
    word: str
    kind: str  # FreeDict's part of speech
    glosses: list[str]


def read_wiktionary(package: Path) -> list[Article]:
    """FreeDict's English-Finnish dictionary, which tells senses apart by Wiktionary's short English glosses."""
    return parse_freedict(gzip.decompress(read_dictionary(package, "freedict-eng-fin.dict.dz")).decode())


def read_dictionary(package: Path, name: str) -> bytes:
    archive = package.read_bytes()
    with tarfile.open(fileobj=io.BytesIO(archive[archive.index(b"data.tar.xz") + _AR_HEADER :])) as members:
        file = members.extractfile(f"./usr/share/dictd/{name}")
        assert file is not None, "the checksum pins the package"
        return file.read()


def parse_freedict(text: str) -> list[Article]:
    """A heading's first line, and each that starts with a number, is a translation; the others are glosses."""
    articles, follows_heading = [], False
    for line in text.splitlines():
        if heading := _HEADING.fullmatch(line):
            articles.append(Article(heading[1], heading[2], []))
        elif articles and not (follows_heading or _NUMBERED.match(line) or _ASIDE.fullmatch(line)):
            articles[-1].glosses.append(" ".join(line.split()))
        follows_heading = bool(heading)
    return articles
