"""Gets what `make release` reads, so that nothing is found missing hours into the build.

    python -m staticlookup_builder.release.fetch CORPUS

That is the six Wikipedia shards, in the folder CORPUS; WordNet, SemCor, FrameNet, MASC and the word2vec sample, in
$NLTK_DATA; and the benchmark sets, where `staticlookup eval` keeps them. Nothing is fetched twice.
The other sources pinned here are fetched by english.py. staticlookup/_licences/CREDITS.md has the terms of them all.
"""

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from staticlookup import InputError, StaticLookupError
from staticlookup._files.downloads import Download
from staticlookup.evaluate._tasks.catalogue import choose

# WikiExtractor's output for the English Wikipedia of 2015, by Wikipedia's contributors, under CC BY-SA 3.0.
WIKIPEDIA = "https://raw.githubusercontent.com/jason-feng/wikiVisual/1c0fac92f29f17c1603bfffbe864e0dfdff66897/text"
FILES_PER_SHARD = 50
NLTK_PACKAGES = dict.fromkeys(["wordnet", "semcor", "framenet_v17", "masc_tagged"], "corpora") | {
    "word2vec_sample": "models"
}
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


class Shard(NamedTuple):
    """Consecutive files of one of the source's folders, joined. The checksum is of the text, before compression."""

    folder: str
    first: int
    sha256: str

    @property
    def name(self) -> str:
        return f"enwiki-2015-{self.folder}_{self.first:02}-{self.first + FILES_PER_SHARD - 1:02}.txt.xz"


SHARDS = [
    Shard("AA", 0, "cd0b9d37b77a28e74ee5bf5400e7950f8526a25216e091509f281b5d6c143768"),
    Shard("AA", 50, "4023c906aaf7f71c66338cd04ef74d38b76838f1e254e65f0013071a05ee799d"),
    Shard("AB", 0, "918c510820a40b1281ce939893369bf74bbb6641f68dc5ff77e957bbafa077a5"),
    Shard("AB", 50, "f0e07f84a0a2e64fc40a1ac86fa819ad48a8f04b5eea256193fc65ec81c0bb83"),
    Shard("AC", 0, "1891708f0409bf3e6133cf46786ee700aae7dd694a8eb1091faacf059029f8a0"),
    Shard("AC", 50, "7a79a36dd1f585b2a3b769221f6db74637db84267af46f4b944585b90d6dc1c2"),
]


def fetch_shard(shard: Shard, corpus: Path, source: str = WIKIPEDIA) -> None:
    if not (corpus / shard.name).exists():
        print(f"fetching {corpus / shard.name}", flush=True)
    download = Download(shard.name, f"{source}/{shard.folder}", shard.sha256, compress=True)
    numbers = range(shard.first, shard.first + FILES_PER_SHARD)
    download.fetch(corpus, lambda get: b"".join(get(f"{download.address}/wiki_{number:02}") for number in numbers))


def fetch_new_senses(folder: Path, download: Download = NEW_SENSES) -> Path:
    """Fetches the members and definitions of the synsets that Open English WordNet added."""
    return download.fetch(folder, partial(_new_senses, download.address))


def _new_senses(address: str, get: Callable[[str], bytes]) -> bytes:
    synsets: dict[str, Any] = {}
    for name in (f"{pos}.{kind}" for pos, kinds in _LEXICOGRAPHER_FILES.items() for kind in kinds.split()):
        synsets |= yaml.load(get(f"{address}/{name}.yaml"), yaml.BaseLoader)  # all strings: `on` and `12` are words
    new = [synset for _, synset in sorted(synsets.items()) if not synset.get("ili")]  # it has no interlingual id
    lines = ([" ".join("|".join(synset[field]).split()) for field in ("members", "definition")] for synset in new)
    return "".join("\t".join(line) + "\n" for line in lines).encode()


def fetch_nltk_package(name: str, root: Path) -> None:
    folder = root / NLTK_PACKAGES[name] / name
    # The builder reads a corpus from its zip file too.
    places = [folder, folder.with_suffix(".zip")] if NLTK_PACKAGES[name] == "corpora" else [folder]
    if any(map(Path.exists, places)):
        return
    import nltk

    if not nltk.download(name, download_dir=str(root)) or not any(map(Path.exists, places)):
        raise InputError(f"NLTK could not fetch {name} into {root}; run this again, or name a copy with NLTK_DATA=")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    corpus = parser.parse_args().corpus.expanduser()
    try:
        for task in choose(["pairs", "sentences", "headline"]):
            task.load()
        for name in NLTK_PACKAGES:
            fetch_nltk_package(name, Path(os.environ.get("NLTK_DATA") or "~/nltk_data").expanduser())
        for shard in SHARDS:
            fetch_shard(shard, corpus)
    except (StaticLookupError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
