"""The stages that make the English build's inputs: the companion tables and the word lists."""

import math
import re
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
from rapidfuzz.distance import OSA

from staticlookup import load
from staticlookup._store.data import Part, TableData
from staticlookup._store.write import write_table
from staticlookup_builder.lexicon.vocabulary import morphology_of
from staticlookup_builder.lexicon.wordnet import load_wordnet
from staticlookup_builder.release.evidence import Evidence
from staticlookup_builder.release.vocabulary import (
    Vocabulary,
    read_emoji,
    read_glosses,
    read_new_senses,
    respellings,
)

if sys.version_info >= (3, 14):
    import tarfile
else:
    from backports.zstd import tarfile

_LONGEST_KEY = 100
_FEWEST_LETTERS = 5
_FOREIGN, _FAR_COMMONER = ("de", "es", "fr", "id", "it", "nl", "pt", "sv"), 3


def companion(out: Path, package: Path) -> None:
    """The vectors in a conda package of a spaCy model, as a table."""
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


def word_lists(out: Path, companion: Path, wiktionary: Path, new_senses: Path, emoji: list[Path]) -> None:
    """The build's `vocab`, `word_counts` and `glossary`, and the lists of the steps `withhold` and `respell`."""
    dictionaries = read_glosses(wiktionary), read_new_senses(new_senses), read_emoji(emoji)
    vocabulary = Vocabulary(load(companion), morphology_of(load_wordnet()), *dictionaries)
    write(out / "vocab.txt", ([f'"{word}"'] for word in vocabulary.words()))
    write(out / "word-counts.tsv", [("word", "count"), *vocabulary.counts().items()])
    write(out / "glossary.tsv", [("word", "definition"), *vocabulary.glossary()])
    write(out / "offensive.txt", ([word] for word in vocabulary.offensive()))
    write(out / "respellings.tsv", [("word1", "word2"), *respellings(vocabulary.words())])


def rare_words(out: Path, table: Path, companion: Path, most: int) -> None:
    """`words.txt` has the commonest English words that the companion knows and that `lookup` would compose; then its
    names and abbreviations of that kind which belong to a subject that people search in."""
    from wordfreq import get_frequency_dict, iter_wordlist

    known, place = load(table), (other := load(companion)).key_to_index
    frequency, foreign = get_frequency_dict("en"), [get_frequency_dict(code) for code in _FOREIGN]
    typos = {typo for typo, _ in respellings([])}

    def is_wanted(word: str) -> bool:
        if len(word) < _FEWEST_LETTERS or not (word.isalpha() and word.isascii()) or word in typos:
            return False
        if re.search(r"(.)\1\1", word):  # `encode` reads `goooood` as `good`, unless it has a row
            return False
        is_name = min(place.get(each, math.inf) for each in (word.title(), word.upper())) <= place.get(word, math.inf)
        if is_name or word in known or any(each.get(word, 0) > _FAR_COMMONER * frequency[word] for each in foreign):
            return False
        match = known.lookup(word)
        return match.how == "composed" and all(OSA.distance(word, meant.lower()) > 1 for _, meant in match.corrections)

    evidence = Evidence(other, morphology_of(load_wordnet()))
    names = (word for word in evidence.words if not word.islower() and word.lower() not in typos)
    terms = (name for name in names if evidence.relevance(name) and known.lookup(name, correct=False).key is None)
    write(out / "words.txt", ([word] for word in chain(islice(filter(is_wanted, iter_wordlist("en")), most), terms)))


def write(path: Path, rows: Iterable[Sequence[object]]) -> None:
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), encoding="utf-8", newline="\n")
