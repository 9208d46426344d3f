"""The sentences that the English table's sentence rows are trained on."""

import html
import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from staticlookup import InputError
from staticlookup.evaluate._tasks.catalogue import load_task
from staticlookup_builder.corpus.stream import Corpus
from staticlookup_builder.lexicon.wordnet import Folder, WordNet, load_wordnet, nltk_corpus_paths, open_folder
from staticlookup_builder.recipe import Recipe

_FROM_WIKIPEDIA = 180_000
_FROM_FRAMENET = 130_000
# Short sentences say most about each word for the teacher's time.
_LENGTHS = range(12, 131)
_TREEBANK_SPACE = re.compile(r" (?=n't|'(?:s|ll|re|ve|d|m)\b|[.,;:?!%)])|(?<=[($]) ")


def write_sentences(out: Path, wikipedia: str) -> None:
    lines = (f"{text}\n" for text in _training_sentences(wikipedia, load_wordnet()))
    (out / "sentences.txt").write_text("".join(lines), encoding="utf-8", newline="\n")


def _training_sentences(wikipedia: str, wordnet: WordNet) -> list[str]:
    """WordNet's glosses are left out, since the STS sets hold many of them reworded."""
    held_out, shuffle = set(map(_letters, _benchmark_texts())), random.Random(0)

    def usable(texts: Iterable[str], most: int | None = None) -> list[str]:
        kept = sorted({text for text in texts if len(text) in _LENGTHS and _letters(text) not in held_out})
        shuffle.shuffle(kept)
        return kept[:most]

    batches = Corpus(Recipe(corpus=wikipedia), None).batches("reading Wikipedia")
    return [
        *usable(example for synset in wordnet.synsets.values() for example in synset.examples),
        *usable(map(_untokenised, _masc())),
        *usable(map(_untokenised, _framenet()), _FROM_FRAMENET),
        *usable((text for batch in batches for text in batch), _FROM_WIKIPEDIA),
    ]


def _benchmark_texts() -> Iterator[str]:
    years = [load_task(f"sts{year}").pairs for year in range(12, 16)]
    for pairs in (load_task("stsb"), load_task("stsb-dev"), *years):
        yield from (*pairs.first, *pairs.second)
    yield from (each.text for side in load_task("banking77") for each in side)
    yield from load_task("cranfield").queries


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.lower())


def _masc() -> Iterator[str]:
    """Talk, letters, e-mail, blogs and tweets, each word followed by its tag."""
    for kind in ("spoken", "written"):
        for file in (_nltk_corpus("masc_tagged") / kind).iterdir():
            for line in file.read_text(encoding="utf-8", errors="replace").splitlines():
                yield " ".join(word.rpartition("_")[0] for word in line.split())


def _framenet() -> Iterator[str]:
    for file in (_nltk_corpus("framenet_v17") / "lu").iterdir():
        yield from (html.unescape(text.decode()) for text in re.findall(rb"<text>([^<]*)", file.read_bytes()))


def _untokenised(text: str) -> str:
    return _TREEBANK_SPACE.sub("", " ".join(re.sub(r"``?|''|\"", " ", text).split()))


def _nltk_corpus(name: str) -> Folder:
    for path in filter(Path.exists, nltk_corpus_paths(name)):
        return open_folder(path, name)
    raise InputError(f"NLTK's corpus {name} is missing; add it to the stage's `needs`")
