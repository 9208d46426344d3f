"""SemCor's sense-tagged sentences (Miller et al. 1993), in the form that NLTK distributes."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from staticlookup import InputError
from staticlookup._userfiles import is_litter
from staticlookup_builder.lexicon.nltk_data import nltk_corpus_paths, open_folder

_QUOTES = {"``": '"', "''": '"'}


class TaggedSentence(NamedTuple):
    text: str
    tags: list[tuple[int, int, str]]  # start, end, sense key


def find_semcor() -> Path | None:
    return next((path for path in nltk_corpus_paths("semcor") if path.exists()), None)


def read_semcor(path: Path) -> Iterator[TaggedSentence]:
    for section in ("brown1", "brown2", "brownv"):
        folder = open_folder(path, "semcor") / section / "tagfiles"
        for file in (
            folder / name for name in sorted(entry.name for entry in folder.iterdir() if not is_litter(entry.name))
        ):
            try:
                yield from map(_sentence, ElementTree.fromstring(file.read_bytes()).iter("s"))
            except ElementTree.ParseError as error:
                raise InputError(f"{file}: {error}; download SemCor again, or set semcor=false") from None


def _sentence(element: ElementTree.Element) -> TaggedSentence:
    text, tags = "", []
    for word in element:
        written = _QUOTES.get(word.text or "", word.text or "").replace("_", " ")
        if text and not written.startswith((".", ",", ";", ":", "?", "!", "'", "n't")):
            text += " "
        # Names are tagged as 'person', 'group' or 'location', which says nothing about how those words are used.
        if "lexsn" in word.attrib and "pn" not in word.attrib:
            for sense in word.attrib["lexsn"].split(";"):
                tags.append((len(text), len(text) + len(written), f"{word.get('lemma')}%{sense}"))
        text += written
    return TaggedSentence(text, tags)
