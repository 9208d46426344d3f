"""Makes the English recipe's inputs: the companion tables, the vocabulary and the training sentences.

    python -m staticlookup_builder.release.english FOLDER CORPUS

FOLDER gets the two companions as tables, the recipe's `vocab`, `word_counts` and `glossary`, and the sentences to train
on, some of them from CORPUS. Downloads are kept in FOLDER/downloads, where copies can be put beforehand.
It needs `pip install --group release`.
"""

import argparse
import html
import random
import re
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from staticlookup import InputError, StaticLookupError, load
from staticlookup._files.atomic import replacing
from staticlookup._store.data import Part, TableData
from staticlookup._store.write import write_table
from staticlookup.evaluate._tasks.catalogue import load_task
from staticlookup_builder.corpus.stream import Corpus
from staticlookup_builder.lexicon.vocabulary import morphology_of
from staticlookup_builder.lexicon.wordnet import Folder, WordNet, load_wordnet, nltk_corpus_paths, open_folder
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.release import fetch
from staticlookup_builder.release.vocabulary import (
    Vocabulary,
    read_emoji,
    read_new_senses,
    read_wiktionary,
    respellings,
)

if sys.version_info >= (3, 14):
    import tarfile
else:
    from backports.zstd import tarfile

_FROM_WIKIPEDIA = 180_000
_FROM_FRAMENET = 130_000
# Short sentences say most about each word for the teacher's time.
_LENGTHS = range(12, 131)
_TREEBANK_SPACE = re.compile(r" (?=n't|'(?:s|ll|re|ve|d|m)\b|[.,;:?!%)])|(?<=[($]) ")
_LONGEST_KEY = 100


def convert(package: Path, out: Path) -> None:
    from spacy.vocab import Vocab
    from wordfreq import get_frequency_dict

    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(package) as archive:
        [payload] = [name for name in archive.namelist() if name.startswith("pkg-")]
        with archive.open(payload) as packed, tarfile.open(fileobj=packed, mode="r|zst") as files:
            files.extractall(folder, (file for file in files if "/vocab/" in file.name), filter="data")
        vocab = Vocab().from_disk(next(Path(folder).rglob("vocab")))
    rows = {vocab.strings[key]: row for key, row in vocab.vectors.key2row.items()}
    rows = {key: row for key, row in rows.items() if 0 < len(key) < _LONGEST_KEY and key.isprintable()}
    if len(set(rows.values())) < len(rows):
        # All cases of a word share a row, and the rows are in no order.
        lower, frequency = {key.lower(): row for key, row in rows.items()}, get_frequency_dict("en")
        rows = dict(sorted((lower | rows).items() & lower.items(), key=lambda item: (-frequency.get(item[0], 0), item)))
    vectors = np.asarray(vocab.vectors.data)[list(rows.values())]
    data = TableData({"words": Part(list(rows), vectors)}, {"knowledge": []})
    write_table(out, data, dtype="float16", compact=True)


def _training_sentences(wikipedia: Path, wordnet: WordNet) -> list[str]:
    """WordNet's glosses are left out, since the STS sets hold many of them reworded."""
    held_out, shuffle = set(map(_letters, _benchmark_texts())), random.Random(0)

    def usable(texts: Iterable[str], most: int | None = None) -> list[str]:
        kept = sorted({text for text in texts if len(text) in _LENGTHS and _letters(text) not in held_out})
        shuffle.shuffle(kept)
        return kept[:most]

    batches = Corpus(Recipe(corpus=wikipedia / "enwiki-2015-*.txt.xz"), None).batches("reading Wikipedia")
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
    raise InputError(f"NLTK's corpus {name} is missing; run `make release-inputs`")


def prepare(folder: Path, corpus: Path) -> None:
    kept = folder / "downloads"
    wiktionary = read_wiktionary(fetch.WIKTIONARY.fetch(kept))
    emoji = read_emoji(each.fetch(kept) for each in fetch.EMOJI)
    new_senses = read_new_senses(fetch.fetch_new_senses(kept))
    for name, package in fetch.COMPANIONS.items():
        if not (folder / name).exists():
            convert(package.fetch(kept), folder / name)
    wordnet = load_wordnet()
    vocabulary = Vocabulary(load(folder / "explosion"), morphology_of(wordnet), wiktionary, new_senses, emoji)
    write(folder / "vocab.txt", ([f'"{word}"'] for word in vocabulary.words()))
    write(folder / "word-counts.tsv", [("word", "count"), *vocabulary.counts().items()])
    write(folder / "glossary.tsv", [("word", "definition"), *vocabulary.glossary()])
    write(folder / "offensive.txt", ([word] for word in vocabulary.offensive()))
    write(folder / "respellings.tsv", [("word1", "word2"), *respellings(vocabulary.words())])
    write(folder / "sentences.txt", ([text] for text in _training_sentences(corpus, wordnet)))


def write(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as temporary:
        temporary.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    arguments = parser.parse_args()
    try:
        prepare(arguments.folder.expanduser(), arguments.corpus.expanduser())
    except (StaticLookupError, OSError) as error:
        sys.exit(f"error: {error}")
