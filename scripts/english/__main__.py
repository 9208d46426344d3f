"""Makes the English table's inputs other than its corpus, from pinned public sources.

    python -m scripts.english FOLDER CORPUS

FOLDER gets the two companions as tables, the recipe's `vocab`, `word_counts` and `glossary`, and the sentences to train
on, some of them from CORPUS. Downloads are kept in FOLDER/downloads, where copies can be put beforehand.
It needs `pip install --group release`.
"""

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from scripts.english import companions, dictionaries, downloads
from scripts.english.sentences import training_sentences
from scripts.english.spellings import respellings
from scripts.english.vocabulary import Vocabulary
from staticlookup import StaticLookupError, load
from staticlookup._userfiles import drafting
from staticlookup_builder.lexicon.build_keys import morphology_of
from staticlookup_builder.lexicon.wordnet import load_wordnet


def prepare(folder: Path, corpus: Path) -> None:
    kept = folder / "downloads"
    wiktionary = dictionaries.read_wiktionary(downloads.fetch(downloads.WIKTIONARY, kept))
    emoji = dictionaries.read_emoji(downloads.fetch(each, kept) for each in downloads.EMOJI)
    new_senses = dictionaries.read_new_senses(downloads.fetch_new_senses(kept))
    for name, package in downloads.COMPANIONS.items():
        if not (folder / name).exists():
            companions.convert(downloads.fetch(package, kept), folder / name)
    wordnet = load_wordnet()
    vocabulary = Vocabulary(load(folder / "explosion"), morphology_of(wordnet), wiktionary, new_senses, emoji)
    write(folder / "vocab.txt", ([f'"{word}"'] for word in vocabulary.words()))
    write(folder / "word-counts.tsv", [("word", "count"), *vocabulary.counts().items()])
    write(folder / "glossary.tsv", [("word", "definition"), *vocabulary.glossary()])
    write(folder / "offensive.txt", ([word] for word in vocabulary.offensive()))
    write(folder / "respellings.tsv", [("word1", "word2"), *respellings(vocabulary.words())])
    write(folder / "sentences.txt", ([text] for text in training_sentences(corpus, wordnet)))


def write(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with drafting(path) as draft:
        draft.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), encoding="utf-8", newline="\n")
        draft.replace(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    arguments = parser.parse_args()
    try:
        prepare(arguments.folder.expanduser(), arguments.corpus.expanduser())
    except (StaticLookupError, OSError) as error:
        sys.exit(f"error: {error}")
