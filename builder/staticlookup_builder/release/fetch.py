"""Gets what `make release` reads, so that nothing is found missing hours into the build.

    python -m staticlookup_builder.release.fetch CORPUS

That is the six Wikipedia shards, in the folder CORPUS; WordNet, SemCor, FrameNet, MASC and the word2vec sample, in
$NLTK_DATA; and the benchmark sets, where `staticlookup eval` keeps them. Nothing is fetched twice.
"""

import argparse
import os
import sys
from pathlib import Path
from typing import NamedTuple

from staticlookup import InputError, StaticLookupError
from staticlookup._files.downloads import Download
from staticlookup.evaluate._datasets import DataFolder
from staticlookup.evaluate._tasks.catalogue import GROUPS

# WikiExtractor's output for the English Wikipedia of 2015, by Wikipedia's contributors, under CC BY-SA 3.0.
WIKIPEDIA = "https://raw.githubusercontent.com/jason-feng/wikiVisual/1c0fac92f29f17c1603bfffbe864e0dfdff66897/text"
FILES_PER_SHARD = 50
NLTK_PACKAGES = dict.fromkeys(["wordnet", "semcor", "framenet_v17", "masc_tagged"], "corpora") | {
    "word2vec_sample": "models"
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


def fetch_nltk_package(name: str, root: Path) -> None:
    folder = root / NLTK_PACKAGES[name] / name
    # The builder reads a corpus from its zip file too.
    places = [folder, folder.with_suffix(".zip")] if NLTK_PACKAGES[name] == "corpora" else [folder]
    if any(map(Path.exists, places)):
        return
    import nltk

    if not nltk.download(name, download_dir=str(root)) or not any(map(Path.exists, places)):
        raise InputError(f"NLTK could not fetch {name} into {root}; run this again, or name a copy with NLTK_DATA=")


def fetch_benchmarks() -> None:
    folder = DataFolder()
    tasks = [task for group in ("pairs", "sentences", "headline") for task in GROUPS[group]]
    for dataset in dict.fromkeys(each for task in tasks for each in task.datasets):
        folder.files(dataset)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    corpus = parser.parse_args().corpus.expanduser()
    try:
        fetch_benchmarks()
        for name in NLTK_PACKAGES:
            fetch_nltk_package(name, Path(os.environ.get("NLTK_DATA") or "~/nltk_data").expanduser())
        for shard in SHARDS:
            fetch_shard(shard, corpus)
    except (StaticLookupError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
