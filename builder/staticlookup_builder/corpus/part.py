"""Some of a corpus's files as batches of contexts. All of it can be sent to another process."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from staticlookup import InputError
from staticlookup._userfiles import sha256
from staticlookup_builder.corpus.files import read_paragraphs
from staticlookup_builder.corpus.links import without_links
from staticlookup_builder.corpus.segment import MAX_CONTEXT_CHARS, cut_to_length, split_sentences

Item = TypeVar("Item")

_PASSAGE_CHARS = 1 << 19
_PART_SIZE = 1 << 23  # characters, or bytes of whole files
_FED_BY_ONE_READER = 3  # processes, if it has xz to unpack
_PARAGRAPHS_TO_A_REPORT = 1024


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
        """The paragraphs, half a million characters or so at a time."""
        return _gathered(self._paragraphs(self.files, advance), _PASSAGE_CHARS)

    def divided(self, processes: int, advance: Callable[[int], object]) -> Iterator["CorpusPart"]:
        """Parts for that many processes to share.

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
        """Of those files, and then those in memory."""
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
    """Cuts paragraphs into contexts, counting those that it keeps and those that it drops for their wiki markup."""

    sentences: bool
    kept: int = 0
    dropped: int = 0

    def split(self, paragraphs: list[str]) -> list[str]:
        text = "\n".join(filter(None, (without_links(unicodedata.normalize("NFC", each)) for each in paragraphs)))
        every = (split_sentences(text) if self.sentences else text.split("\n")) if text else []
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
