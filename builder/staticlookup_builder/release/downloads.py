"""Where each source comes from, and the checksum that pins it. staticlookup/_licences/CREDITS.md has their terms."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import pooch
import requests
import yaml

from staticlookup import InputError
from staticlookup._files.disk import sha256


class Download(NamedTuple):
    name: str
    address: str
    sha256: str


_SPACY = "https://conda.anaconda.org/conda-forge/noarch/spacy-model-en_core_web_lg-{}-pyhd8ed1ab_0.conda"
COMPANIONS = {
    "explosion": Download(
        "en_core_web_lg-3.5.0.conda",
        _SPACY.format("3.5.0"),
        "af4d17dd75474f9adabffac728cc0e6a96cd86d98fa84a65cf4f5b93ecd1c04a",
    ),
    "glove": Download(
        "en_core_web_lg-3.8.0.conda",
        _SPACY.format("3.8.0"),
        "7f327ddbca8c1a72d9e2540dfdb11c1a6a0d2303b56d0f0f9420a8c8565850c5",
    ),
}
WIKTIONARY = Download(
    "freedict-eng-fin.deb",
    "http://deb.debian.org/debian/pool/main/f/freedict-wikdict/dict-freedict-eng-fin_2022.12.07-2_all.deb",
    "037351c22b6f803358517d0293bab9619f6bef964e22cab68f63a174b5d22ebe",
)
_CLDR = "https://raw.githubusercontent.com/unicode-org/cldr-json/b08a82b582f1120d630d623f9e5073316741574d/cldr-json"
EMOJI = [
    Download(
        "annotations.json",
        f"{_CLDR}/cldr-annotations-full/annotations/en/annotations.json",
        "2405d3f2e4c5812a4faf93d965630246269e0177ce907d863c7d6bb197e957c1",
    ),
    Download(
        "annotations-derived.json",
        f"{_CLDR}/cldr-annotations-derived-full/annotationsDerived/en/annotations.json",
        "8ebc16e27adf6c555c9ce467335cee8fc9416e5d8646a91bd4eacbb450ebee22",
    ),
]
# The checksum is of what `fetch_new_senses` takes from the files in this folder.
NEW_SENSES = Download(
    "oewn-new-senses.tsv",
    "https://raw.githubusercontent.com/globalwordnet/english-wordnet/d94538ad0df3d7a4c77837bde6af69d7a6592c32/src/yaml",
    "537657cb14fecba7789e6c6b6dbfa41209a4ad637b47096d969c7d71cddc6e4a",
)
_LEXICOGRAPHER_FILES = {
    "adj": "all pert ppl",
    "adv": "all",
    "noun": "Tops act animal artifact attribute body cognition communication event feeling food group location motive "
    "object person phenomenon plant possession process quantity relation shape state substance time",
    "verb": "body change cognition communication competition consumption contact creation emotion motion perception "
    "possession social stative weather",
}
_TIMEOUT_SECONDS = 30


def fetch(download: Download, folder: Path) -> Path:
    path = folder / download.name
    if not _is_there(download, path):
        try:
            downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
            pooch.retrieve(download.address, f"sha256:{download.sha256}", path.name, folder, downloader=downloader)
        except (requests.RequestException, ValueError) as error:
            raise _unavailable(download.address, error, path) from None
    return path


def fetch_new_senses(folder: Path, download: Download = NEW_SENSES) -> Path:
    """The synsets that Open English WordNet added, which have no interlingual id: their members and definitions."""
    path = folder / download.name
    if _is_there(download, path):
        return path
    synsets = {}
    for name in (f"{pos}.{kind}" for pos, kinds in _LEXICOGRAPHER_FILES.items() for kind in kinds.split()):
        try:
            response = requests.get(f"{download.address}/{name}.yaml", timeout=_TIMEOUT_SECONDS)
            response.raise_for_status()
        except requests.RequestException as error:
            raise _unavailable(download.address, error, path) from None
        synsets |= yaml.load(response.content, yaml.BaseLoader)  # all strings: `on` and `12` are words here
    new = [synset for _, synset in sorted(synsets.items()) if not synset.get("ili")]
    lines = ([" ".join("|".join(synset[field]).split()) for field in ("members", "definition")] for synset in new)
    text = "".join("\t".join(line) + "\n" for line in lines).encode()
    if hashlib.sha256(text).hexdigest() != download.sha256:
        raise InputError(f"the new senses at {download.address} do not match their checksum")
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text)
    return path


def _is_there(download: Download, path: Path) -> bool:
    if path.exists() and sha256(path) != download.sha256:
        raise InputError(f"{path} does not match its checksum; delete it to have it fetched again")
    return path.exists()


def _unavailable(address: str, error: Exception, path: Path) -> InputError:
    return InputError(f"cannot fetch {address} ({error}); run this again, or put a copy at {path}")
