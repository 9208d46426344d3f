"""A corpus, or some of its files, as a stream of contexts, a batch at a time."""

import contextlib
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from staticlookup import InputError
from staticlookup._files.disk import sha256
from staticlookup._files.progress import progress_bar
from staticlookup._text.pipeline import ENGLISH
from staticlookup_builder.corpus.files import find_files, markup_of, paragraphs_of, read_paragraphs
from staticlookup_builder.lexicon.wordnet import WordNet
from staticlookup_builder.recipe import WORDNET_CORPUS, Recipe
from staticlookup_builder.runtime.processes import read_ahead
from staticlookup_builder.runtime.progress import note

MAX_CONTEXT_CHARS = 4000

Item = TypeVar("Item")

_PASSAGE_CHARS = 1 << 19
_PART_SIZE = 1 << 23  # characters, or bytes of whole files
_FED_BY_ONE_READER = 3  # processes, if it has xz to unpack
_PARAGRAPHS_TO_A_REPORT = 1024

IN_MEMORY = "(in memory)"
_READING_VERSION = 3  # raise it when a corpus would give other contexts
# A long run of Thai, Lao, Burmese, Khmer, kana or Han.
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{24,}|[\u3040-\u30ff\u4e00-\u9fff]{8,}")
_OPENING_PARAGRAPHS = 20


def cut_to_length(context: str) -> list[str]:
    """Gives parts of at most MAX_CONTEXT_CHARS, cut at spaces where there are any."""
    parts, start = [], 0
    while len(context) - start > MAX_CONTEXT_CHARS:
        space = context.rfind(" ", start + 1, start + MAX_CONTEXT_CHARS)
        end = space if space > 0 else start + MAX_CONTEXT_CHARS
        parts.append(context[start:end])
        start = end + (space > 0)
    return [*parts, context[start:]]


def window_around(text: str, start: int, end: int, words: int) -> tuple[int, int]:
    """Gives the bounds of the span with up to `words` words on each side."""
    before = re.match(rf"\S*(?:\s+\S+){{0,{words}}}", text[:start][::-1])
    after = re.match(rf"\S*(?:\s+\S+){{0,{words}}}", text[end:])
    assert before and after
    return start - before.end(), end + after.end()


class CorpusFile(NamedTuple):
    path: Path
    size: int
    sha256: str


class CorpusPart(NamedTuple):
    files: list[CorpusFile]
    in_memory: list[str]
    text_field: str

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files) + sum(map(len, self.in_memory))

    def passages(self, advance: Callable[[int], object] = int) -> Iterator[list[str]]:
        """Gives the paragraphs, half a million characters or so at a time."""
        return _gathered(self._paragraphs(self.files, advance), _PASSAGE_CHARS)

    def divided(self, processes: int, advance: Callable[[int], object]) -> Iterator["CorpusPart"]:
        """Gives parts for that many processes to share.

        A file that would keep one process busy long after the others is read here, and handed out as text.
        `advance` hears of that reading alone.
        """
        largest_whole = self.size / min(processes, _FED_BY_ONE_READER)
        files = sorted(self.files, key=lambda file: -file.size)
        for group in _gathered([file for file in files if file.size <= largest_whole], _PART_SIZE, attrgetter("size")):
            yield CorpusPart(group, [], self.text_field)
        large = [file for file in files if file.size > largest_whole]
        for paragraphs in _gathered(self._paragraphs(large, advance), _PART_SIZE):
            yield CorpusPart([], paragraphs, self.text_field)

    def _paragraphs(self, files: list[CorpusFile], advance: Callable[[int], object]) -> Iterator[str]:
        """Reads those files, and then those in memory."""
        for file in files:
            if not file.path.is_file():
                raise InputError(f"corpus {file.path} is gone; on a cluster, every node needs it at that path")
            yield from read_paragraphs(file.path, self.text_field, advance)
            # What the scan finds is stored under this checksum, and would be taken for the old file's ever after.
            if sha256(file.path) != file.sha256:
                raise InputError(
                    f"corpus {file.path} changed during the build, or differs between machines; "
                    "run the same command again once nothing is writing to it"
                )
        for start in range(0, len(self.in_memory), _PARAGRAPHS_TO_A_REPORT):
            yield from (paragraphs := self.in_memory[start : start + _PARAGRAPHS_TO_A_REPORT])
            advance(sum(map(len, paragraphs)))


@dataclass
class Splitter:
    """It cuts paragraphs into contexts, counting those that it keeps and those that it drops for their wiki markup."""

    sentences: bool
    kept: int = 0
    dropped: int = 0

    def split(self, paragraphs: list[str]) -> list[str]:
        text = ENGLISH.prose(paragraphs)
        every = (ENGLISH.sentences(text) if self.sentences else text.split("\n")) if text else []
        # A single character is found many times faster than two.
        contexts = [each for each in every if not (("{" in each and "{{" in each) or ("[" in each and "[[" in each))]
        self.dropped += len(every) - len(contexts)
        if max(map(len, contexts), default=0) > MAX_CONTEXT_CHARS:
            contexts = [part for context in contexts for part in cut_to_length(context)]
        self.kept += len(contexts)
        return contexts

    def batches(self, passages: Iterable[list[str]]) -> Iterator[list[str]]:
        return filter(None, map(self.split, passages))

    def include(self, other: "Splitter") -> None:
        self.kept += other.kept
        self.dropped += other.dropped


def _gathered(items: Iterable[Item], enough: int, size_of: Callable[[Any], int] = len) -> Iterator[list[Item]]:
    group, size = [], 0
    for item in items:
        group.append(item)
        size += size_of(item)
        if size >= enough:
            yield group
            group, size = [], 0
    if group:
        yield group


class Corpus:
    """Files, and paragraphs held in memory. `name` lists what the user gave, and is empty if that was nothing."""

    def __init__(
        self, recipe: Recipe, wordnet: WordNet | None, texts: list[str] | None = None, skip: Path | None = None
    ) -> None:
        self.files = find_files([source for source in recipe.corpus if source != WORDNET_CORPUS], skip)
        self.name = ", ".join(recipe.corpus if texts is None else [*recipe.corpus, IN_MEMORY])
        self._recipe = recipe
        self._in_memory = {
            WORDNET_CORPUS: _wordnet_paragraphs(wordnet) if wordnet and WORDNET_CORPUS in recipe.corpus else [],
            IN_MEMORY: [line for text in texts or () for line in map(str.strip, paragraphs_of(text)) if line],
        }
        # Reading each file's start finds a wrong format now, and not hours into the scan.
        of_files = ((str(file), read_paragraphs(file, recipe.text_field)) for file in self.files)
        sizes, unspaced = {}, {}
        for name, paragraphs in chain(of_files, self._in_memory.items()):
            start = "\n".join(islice(paragraphs, _OPENING_PARAGRAPHS))
            sizes[name], unspaced[name] = len(start), sum(map(len, _UNSPACED.findall(start)))
        if self.name and not any(sizes.values()):
            raise InputError(f"corpus {self.name} is empty")
        advice = "has text with no spaces between its words; segment it first"
        if sum(unspaced.values()) > sum(sizes.values()) / 2:
            raise InputError(f"corpus {self.name} {advice}, or whole clauses would be taken for words")
        for name in (name for name in sizes if unspaced[name] > sizes[name] / 2):
            note(f"{name} {advice}, or few of its words will be found")

    @cached_property
    def whole(self) -> CorpusPart:
        files = [CorpusFile(file.absolute(), file.stat().st_size, sha256(file)) for file in self.files]
        return CorpusPart(files, list(chain(*self._in_memory.values())), self._recipe.text_field)

    @cached_property
    def digests(self) -> list[dict[str, Any]]:
        found = [{"name": file.path.name, "bytes": file.size, "sha256": file.sha256} for file in self.whole.files]
        for name, paragraphs in self._in_memory.items():
            if text := "\n".join(paragraphs).encode():
                found.append({"name": name, "bytes": len(text), "sha256": hashlib.sha256(text).hexdigest()})
        return found

    @property
    def identity(self) -> list[object]:
        """Everything that the stream of contexts depends on."""
        recipe = self._recipe
        files = sorted(entry["sha256"] for entry in self.digests)
        markup = sorted([file.sha256, markup_of(file.path)] for file in self.whole.files if markup_of(file.path))
        return [files, recipe.text_field, recipe.context == "sentence", _READING_VERSION, *markup]

    def batches(self, purpose: str) -> Iterator[list[str]]:
        with self.scan(purpose) as (splitter, advance):
            yield from read_ahead(splitter.batches(self.whole.passages(advance)))

    @contextlib.contextmanager
    def scan(self, purpose: str) -> Iterator[tuple[Splitter, Callable[[int], object]]]:
        """Gives a splitter, whose findings are reported at the end, and a function to tell of the bytes read."""
        splitter = Splitter(self._recipe.context == "sentence")
        with progress_bar(purpose, self.whole.size, "B") as bar:
            yield splitter, bar.update
        if splitter.dropped and not splitter.kept:
            raise InputError(
                f"corpus {self.name} is raw wikitext, which is not supported; run WikiExtractor on it first"
            )
        if splitter.dropped:
            note(f"{splitter.dropped:,} contexts with wiki markup ({{{{...}}}} or [[...]]) were left out")


def _wordnet_paragraphs(wordnet: WordNet) -> list[str]:
    return [text for synset in wordnet.synsets.values() for text in (synset.definition, *synset.examples) if text]
