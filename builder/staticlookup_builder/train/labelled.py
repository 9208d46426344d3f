"""Sentences in which some words are labelled with their senses or parts of speech, from each source that has them."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from staticlookup import InputError, Sense
from staticlookup._files.word_lists import read_word_values
from staticlookup_builder.lexicon.wordnet import WordNet, open_folder

SOURCES = SEMCOR, WRITTEN, EXAMPLES = range(3)
NO_CONTENT = "-"  # a function word, or a name that WordNet lacks

_CLITIC = re.compile(r"n't|'(s|d|m|ll|re|ve)", re.IGNORECASE)
_AUXILIARY = re.compile(r"ha(ve|s|d|ving)|d(o|oes|id)|can|will|may|might|must", re.IGNORECASE)
_POS_OF_TAG = {"NN": "n", "NNS": "n", "JJ": "a", "RB": "r"}
_STARRED = re.compile(r"\*(\w+(?:[-.]\w+)*[+#]*)")


class Label(NamedTuple):
    start: int
    end: int
    keys: tuple[str, ...]  # of the senses that are right
    pos: str = ""  # where there are no keys
    words: str = ""  # those of a phrase, if others stand between them


class Labelled(NamedTuple):
    source: int
    text: str
    labels: list[Label]
    is_complete: bool = False  # whether every phrase has a label
    sought: tuple[str, ...] = ()  # the keys of a word that is somewhere in the text


def semcor_documents(path: Path) -> Iterator[list[Labelled]]:
    for section in ("brown1", "brown2", "brownv"):  # the last has senses only for verbs
        folder = open_folder(path, "semcor") / section / "tagfiles"
        for file in (folder / name for name in sorted(each.name for each in folder.iterdir())):
            try:
                sentences = ElementTree.fromstring(file.read_bytes()).iter("s")
            except ElementTree.ParseError as error:
                raise InputError(f"{file}: {error}; download SemCor again") from None
            yield [_semcor_sentence(each, section != "brownv") for each in sentences]


def _semcor_sentence(sentence: ElementTree.Element, is_complete: bool) -> Labelled:
    text, labels = "", []
    for word in sentence:
        written = (word.text or "").replace("_", " ").replace("``", '"').replace("''", '"')
        start = len(text := text + ("" if _CLITIC.fullmatch(written) else " "))
        text += written
        is_unlisted_name = word.get("pn") and word.get("rdf")
        if word.get("lexsn") and not is_unlisted_name:
            keys = tuple(f"{word.get('lemma')}%{sense}" for sense in word.attrib["lexsn"].split(";"))
            labels.append(Label(start, len(text), keys))
        elif is_unlisted_name or word.get("cmd") == "ignore" or _AUXILIARY.fullmatch(written):
            labels.append(Label(start, len(text), (), NO_CONTENT))
        else:
            labels.append(Label(start, len(text), (), "" if is_complete else _POS_OF_TAG.get(word.get("pos", ""), "")))
    return Labelled(SEMCOR, text, labels, is_complete)


def wordnet_examples(wordnet: WordNet) -> Iterator[Labelled]:
    for synset in wordnet.synsets.values():
        yield from (Labelled(EXAMPLES, example, [], sought=synset.senses) for example in synset.examples)


class Written(NamedTuple):
    """A row of a file of sentences."""

    lemma: str
    senses: list[str]  # each a key, or the start of a definition
    percent: float
    sentences: list[str]

    def keys(self, senses_of: Callable[[str], list[Sense]]) -> tuple[str, ...]:
        own = senses_of(self.lemma)
        found = (each.key for sense in self.senses for each in own if each.key == sense or each.gloss.startswith(sense))
        return tuple(dict.fromkeys(found))

    def labelled(self, keys: tuple[str, ...]) -> Iterator[Labelled]:
        for sentence in self.sentences:
            first, *_, last = (stars := list(_STARRED.finditer(sentence))) * 2
            text, end = _STARRED.sub(r"\1", sentence), last.end() - len(stars)
            words = " ".join(star[1] for star in stars)
            label = Label(first.start(), end, keys, words="" if words == text[first.start() : end] else words)
            yield Labelled(WRITTEN, text, [label])


def read_written(path: Path) -> list[Written]:
    """The columns are `lemma`, `senses`, `sentences` and perhaps `percent`. `|` joins the items of a cell."""
    sheet, lemmas, senses = read_word_values(path, ("sense", "senses"), numeric=False)
    sentences, percent = sheet.column("sentences", "sentence"), sheet.column("percent")
    if sentences is None:
        raise InputError(f"{path} needs a header with the columns 'lemma', 'senses' and 'sentences'")
    rows = []
    for lemma, row in zip(lemmas, sheet.rows, strict=True):
        own, texts = _items(sheet.text(row, senses, "a sense key")), _items(row.cell(sentences))
        if unmarked := next((text for text in texts if not _STARRED.search(text)), None):
            raise sheet.error(row, f"expected a * before the word in question, found {unmarked!r:.80}")
        share = "0" if percent is None else row.cell(percent) or "0"
        try:
            number = float(share.removesuffix("%"))
        except ValueError:
            number = -1
        if not 0 <= number <= 100:
            raise sheet.error(row, f"expected a percentage from 0 to 100, found {share!r:.80}")
        rows.append(Written(lemma, own, number, texts))
    return rows


def _items(cell: str) -> list[str]:
    return list(filter(None, map(str.strip, cell.split("|"))))
