"""The public data sets: whose they are, and how their files get here. Most may not be redistributed."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from staticlookup._errors import InputError, UnavailableError
from staticlookup._files.downloads import UNREACHABLE, Download
from staticlookup.evaluate._extracts import extract

_HOST = "https://raw.githubusercontent.com/"
_SOURCES = Path(__file__).with_name("sources.tsv")
_TIMEOUT_SECONDS = 5
_UNSTATED = "not stated"


class Source(NamedTuple):
    """A line of sources.tsv: a file's place in the data folder, its checksum, and its address, pinned to a commit.

    After a `#`, the address names the part to keep: a member of a zip file, a language, or some words. The file may
    also be made from `further` addresses, which spaces separate. An `.xz` file's checksum is of its contents.
    """

    name: str
    sha256: str
    address: str
    further: str = ""

    @property
    def download(self) -> Download:
        return Download(self.name, _HOST + self.address, self.sha256, compress=self.name.endswith(".xz"))

    def make(self, get: Callable[[str], bytes]) -> bytes:
        address, _, part = self.address.partition("#")
        return extract(self.name, part, [get(_HOST + each) for each in (address, *self.further.split())])


@dataclass(frozen=True)
class Dataset:
    name: str
    pattern: str  # of its files' names in sources.tsv
    citation: str
    licence: str = _UNSTATED

    @property
    def sources(self) -> list[Source]:
        return [source for source in _sources() if fnmatchcase(source.name, self.pattern)]

    def files(self) -> list[Path]:
        return DataFolder().files(self)


SIMLEX = Dataset("SimLex-999", "similarity/SimLex-999.txt", "Hill, Reichart and Korhonen 2015")
WS353 = Dataset("WordSim-353", "similarity/EN-WS-353-ALL.txt", "Finkelstein et al. 2002")
WS353_SIMILARITY = Dataset("WordSim-353 similarity", "similarity/EN-WS-353-SIM.txt", "Agirre et al. 2009")
WS353_RELATEDNESS = Dataset("WordSim-353 relatedness", "similarity/EN-WS-353-REL.txt", "Agirre et al. 2009")
MEN = Dataset("MEN", "similarity/EN-MEN-TR-3k.txt", "Bruni, Tran and Baroni 2014", "reported as CC BY 2.0")
SIMVERB = Dataset("SimVerb-3500", "similarity/EN-SimVerb-3500.txt", "Gerz et al. 2016", "reported as CC BY 4.0")
RW = Dataset("Rare Words", "similarity/EN-RW-STANFORD.txt", "Luong, Socher and Manning 2013")
RG65 = Dataset("RG-65", "similarity/EN-RG-65.txt", "Rubenstein and Goodenough 1965")
GOOGLE = Dataset(
    "Google analogies", "analogy/questions-words.txt", "Mikolov, Chen, Corrado and Dean 2013", "Apache-2.0"
)
BATS = Dataset("BATS 3.0", "analogy/BATS_3.0/*", "Gladkova, Drozd and Matsuoka 2016")
SEMEVAL_2007 = Dataset("SemEval-2007", "wsd/semeval2007.*", "Raganato, Camacho-Collados and Navigli 2017")
WSD_ALL = Dataset("WSD ALL", "wsd/ALL.*", "Raganato, Camacho-Collados and Navigli 2017")
WIC_TRAIN = Dataset("WiC train", "wic/train.*", "Pilehvar and Camacho-Collados 2019", "reported as CC BY-NC 4.0")
WIC_DEV = Dataset("WiC dev", "wic/dev.*", "Pilehvar and Camacho-Collados 2019", "reported as CC BY-NC 4.0")
SCWS = Dataset("SCWS", "scws/ratings.txt", "Huang, Socher, Manning and Ng 2012")
USIM = Dataset("Usim", "context/usim_en.txt", "Erk, McCarthy and Gaylord 2013")
COSIMLEX = Dataset("CoSimLex", "context/cosimlex_en.csv", "Armendariz et al. 2020")
RAW_C = Dataset("RAW-C, half of its words", "context/raw-c-half.csv", "Trott and Bergen 2021")
_HYPERLEX_AUTHORS = "Vulić, Gerz, Kiela, Hill and Korhonen 2017"
HYPERLEX = Dataset("HyperLex", "entailment/*-all.txt", _HYPERLEX_AUTHORS)
HYPERLEX_DEV = Dataset("HyperLex lexical training and dev", "entailment/*[gv]_all_*", _HYPERLEX_AUTHORS)
HYPERLEX_TEST = Dataset("HyperLex lexical test", "entailment/*_test_*", _HYPERLEX_AUTHORS)
_STSB_CREDIT = "Cer et al. 2017", "scores CC BY-SA 4.0, texts under mixed terms"
STSB_DEV = Dataset("STS-B dev", "sts/stsb-en-dev.csv", *_STSB_CREDIT)
STSB_TEST = Dataset("STS-B test", "sts/stsb-en-test.csv", *_STSB_CREDIT)
STS12 = Dataset("STS 2012", "sts/2012/*", "Agirre et al. 2012", f"{_UNSTATED}; MSRpar under Microsoft Research's terms")
STS13 = Dataset("STS 2013", "sts/2013/*", "Agirre et al. 2013")
STS14 = Dataset("STS 2014", "sts/2014/*", "Agirre et al. 2014")
STS15 = Dataset("STS 2015", "sts/2015/*", "Agirre et al. 2015", f"{_UNSTATED}; answers-forums CC BY-SA 3.0")
BANKING77_TRAIN = Dataset("Banking77 train", "classification/banking77/train.csv", "Casanueva et al. 2020", "CC BY 4.0")
BANKING77_TEST = Dataset("Banking77 test", "classification/banking77/test.csv", "Casanueva et al. 2020", "CC BY 4.0")
CRANFIELD = Dataset("Cranfield", "retrieval/cranfield/*", "Cleverdon 1967")
CACM = Dataset("CACM", "retrieval/cacm/*", "Fox 1983")
MEDLINE = Dataset("Medline", "retrieval/medline/*", "the SMART collections")
DBPEDIA = Dataset(
    "DBpedia-Entity, a sample", "retrieval/dbpedia/*", "Hasibi et al. 2017; sampled by Agentset", "texts CC BY-SA 3.0"
)
COSQA_DEV = Dataset("CoSQA dev", "retrieval/cosqa-dev/*", "Huang et al. 2021", f"{_UNSTATED}; its repository is MIT")
XQUAD = {
    code: Dataset(f"XQuAD {name}", f"retrieval/xquad-{code}/*", "Artetxe, Ruder and Yogatama 2020", "CC BY-SA 4.0")
    for code, name in {"en": "English", "es": "Spanish", "de": "German", "zh": "Chinese"}.items()
}
ENGLISH_GERMAN = Dataset("English-German dictionary", "bilingual/*.en-de.tsv", "Glavaš, Litschko, Ruder and Vulić 2019")
ENGLISH_FRENCH = Dataset("English-French dictionary", "bilingual/*test*.en-fr.tsv", ENGLISH_GERMAN.citation)
ENGLISH_SPANISH = Dataset(
    "MUSE English-Spanish",
    "bilingual/muse/en-es.*",
    "Conneau et al. 2017; Kementchedjhieva, Hartmann and Søgaard 2019",
    "reported as CC BY-NC 4.0",
)
_MULTI_SIMLEX_CREDIT = "Vulić et al. 2020", f"{_UNSTATED}; its host's collection is CC BY-NC 4.0"
MULTI_SIMLEX = {
    "en": Dataset("Multi-SimLex English", "multilingual/multisimlex-eng.tsv", *_MULTI_SIMLEX_CREDIT),
    "es": Dataset("Multi-SimLex Spanish", "multilingual/multisimlex-spa.tsv", *_MULTI_SIMLEX_CREDIT),
    "fr": Dataset("Multi-SimLex French", "multilingual/multisimlex-fra.tsv", *_MULTI_SIMLEX_CREDIT),
    "zh": Dataset("Multi-SimLex Mandarin", "multilingual/multisimlex-cmn.tsv", *_MULTI_SIMLEX_CREDIT),
}
THINGS = Dataset(
    "THINGS",
    "things/*",
    "Hebart et al. 2019; Hebart, Zheng, Pereira and Baker 2020",
    "concepts and categories not stated, judgements reported as CC BY 4.0",
)
WEAT = Dataset(
    "WEAT word lists", "", "Caliskan, Bryson and Narayanan 2017", f"{_UNSTATED}; the lists are in the package"
)


def split_lines(path: Path, separator: str | None = "\t") -> list[list[str]]:
    """Reads the cells of a pinned file, whose form is known, and so needs none of the care that a user's file gets."""
    return [line.split(separator) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]


@cache
def _sources() -> list[Source]:
    return [Source(*cells) for cells in split_lines(_SOURCES)]


class DataFolder:
    """The folder that STATICLOOKUP_DATA names, which is only read; or else a cache, filled on first use."""

    def __init__(self, *, offline: bool = False) -> None:
        offline |= os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE")
        self._no_download = "downloads are off" if offline else None
        if local := os.environ.get("STATICLOOKUP_DATA"):
            self.path = Path(local).expanduser()
            if not self.path.is_dir():
                raise InputError(f"STATICLOOKUP_DATA names {self.path}, which is not a folder")
            self._no_download = "nothing is downloaded while STATICLOOKUP_DATA is set"
        else:
            self.path = user_cache_path("staticlookup") / "benchmarks"

    def holds(self, dataset: Dataset) -> bool:
        return all((self.path / source.name).is_file() for source in dataset.sources)

    def files(self, dataset: Dataset) -> list[Path]:
        """The data set's files in the order of sources.tsv, each checked against its checksum."""
        sources = dataset.sources
        for source in sources:
            path = self.path / source.name
            if not source.download.is_at(path) and (failure := self._no_download or self._download(source, path)):
                fault = "does not match its checksum" if path.is_file() else "is missing"
                others = f" ({_SOURCES} lists all {len(sources)} files of {dataset.name})" if len(sources) > 1 else ""
                origin = " and ".join(_HOST + address for address in (source.address, *source.further.split()))
                raise UnavailableError(f"{path} {fault}, and {failure}; get it from {origin}{others}")
        return [self.path / source.name for source in sources]

    def _download(self, source: Source, path: Path) -> str | None:
        """Returns what went wrong, if anything."""
        make = source.make if source.further or "#" in source.address else None
        failure = source.download.save(path, make, seconds=_TIMEOUT_SECONDS, retries=0)
        if failure == UNREACHABLE:  # one failure stands for all, so that an offline run does not wait on every file
            self._no_download = failure
        return failure
