"""Definitions from Wiktionary, Open English WordNet and Unicode's names of emoji."""

import gzip
import io
import json
import re
import tarfile
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

Definitions = dict[str, list[str]]

_HEADING = re.compile(r"(.+?)(?: /.*/)? <(\w+)>")
_NUMBERED = re.compile(r"\d+\. ")
_ASIDE = re.compile(r" ?\d+\.")
_WORDS = ("n", "pn", "v", "adj", "adv", "interjection")
_AR_HEADER = 60
_SKIN_TONES = re.compile("[\U0001f3fb-\U0001f3ff]")


def read_wiktionary(package: Path) -> Definitions:
    """FreeDict's English-Finnish dictionary, which tells senses apart by Wiktionary's short English glosses."""
    archive = package.read_bytes()
    with tarfile.open(fileobj=io.BytesIO(archive[archive.index(b"data.tar.xz") + _AR_HEADER :])) as files:
        entries = files.extractfile("./usr/share/dictd/freedict-eng-fin.dict.dz")
        return parse_freedict(gzip.decompress(entries.read()).decode())


def parse_freedict(text: str) -> Definitions:
    """A heading's first line, and each that starts with a number, is a translation; the others are glosses."""
    definitions: Definitions = defaultdict(list)
    glosses, follows_heading = [], False
    for line in text.splitlines():
        if heading := _HEADING.fullmatch(line):
            glosses = definitions[heading[1]] if heading[2] in _WORDS else []
        elif not (follows_heading or _NUMBERED.match(line) or _ASIDE.fullmatch(line)):
            glosses.append(" ".join(line.split()))
        follows_heading = bool(heading)
    return dict(definitions)


def read_new_senses(path: Path) -> Definitions:
    definitions: Definitions = defaultdict(list)
    for line in path.read_text(encoding="utf-8").splitlines():
        members, glosses = line.split("\t")
        for member in members.split("|"):
            definitions[member].append(glosses.replace("|", "; "))
    return dict(definitions)


def read_emoji(paths: Iterable[Path]) -> Definitions:
    """Each symbol's name and keywords. Skin tones would make five more keys of one meaning."""
    definitions = {}
    for path in paths:
        [document] = json.loads(path.read_text(encoding="utf-8")).values()
        for symbol, entry in document["annotations"].items():
            if unicodedata.category(symbol[0]) == "So" and not _SKIN_TONES.search(symbol):
                name = entry["tts"][0]
                keywords = [word for word in entry.get("default", []) if word not in name.split()]
                definitions[symbol] = [", ".join([name, *keywords])]
    return definitions
