"""Where each source comes from, and the checksum that pins it. staticlookup/_licences/CREDITS.md has their terms."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import yaml

from staticlookup._files.downloads import Download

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


def fetch_new_senses(folder: Path, download: Download = NEW_SENSES) -> Path:
    """Fetches the members and definitions of the synsets that Open English WordNet added."""
    return download.fetch(folder, partial(_new_senses, download.address))


def _new_senses(address: str, get: Callable[[str], bytes]) -> bytes:
    synsets = {}
    for name in (f"{pos}.{kind}" for pos, kinds in _LEXICOGRAPHER_FILES.items() for kind in kinds.split()):
        synsets |= yaml.load(get(f"{address}/{name}.yaml"), yaml.BaseLoader)  # all strings: `on` and `12` are words
    new = [synset for _, synset in sorted(synsets.items()) if not synset.get("ili")]  # it has no interlingual id
    lines = ([" ".join("|".join(synset[field]).split()) for field in ("members", "definition")] for synset in new)
    return "".join("\t".join(line) + "\n" for line in lines).encode()
