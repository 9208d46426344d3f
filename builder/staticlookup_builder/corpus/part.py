"""Some of a corpus's files as batches of contexts. All of it can be sent to another process."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from staticlookup import InputError
from staticlookup._userfiles import sha256
from staticlookup_builder.corpus.files import read_paragraphs
from staticlookup_builder.corpus.links import without_links
from staticlookup_builder.corpus.segment import MAX_CONTEXT_CHARS, cut_to_length, split_sentences
from staticlookup_builder.runtime.read_ahead import read_ahead

_BATCH_CHARS = 1 << 19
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

    def texts(self, advance: Callable[[int], object] = int) -> Iterator[str]:
        """Half a million characters or so at a time, a paragraph to a line."""
        return filter(None, map(without_links, _joined(self._paragraphs(advance))))

    def divided(self, count: int) -> list["CorpusPart"]:
        """Up to `count` parts of about one size, each of whole files."""
        groups: list[list[CorpusFile]] = [[] for _ in range(max(1, min(count, len(self.files))))]
        sizes = [0] * len(groups)
        for file in sorted(self.files, key=lambda file: -file.size):
            lightest = sizes.index(min(sizes))
            groups[lightest].append(file)
            sizes[lightest] += file.size
        return [CorpusPart(group, self.in_memory if group is groups[-1] else [], self.text_field) for group in groups]

    def _paragraphs(self, advance: Callable[[int], object]) -> Iterator[str]:
        for file in self.files:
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
    """Cuts texts into contexts, counting those that it keeps and those that it drops for their wiki markup."""

    sentences: bool
    kept: int = 0
    dropped: int = 0

    def split(self, text: str) -> list[str]:
        contexts = split_sentences(text) if self.sentences else text.split("\n")
        if "{{" in text or "[[" in text:
            clean = [context for context in contexts if "{{" not in context and "[[" not in context]
            self.dropped += len(contexts) - len(clean)
            contexts = clean
        if max(map(len, contexts), default=0) > MAX_CONTEXT_CHARS:
            contexts = [part for context in contexts for part in cut_to_length(context)]
        self.kept += len(contexts)
        return contexts

    def batches(self, texts: Iterable[str]) -> Iterator[list[str]]:
        return read_ahead(filter(None, map(self.split, texts)))

    def include(self, other: "Splitter") -> None:
        self.kept += other.kept
        self.dropped += other.dropped


def _joined(paragraphs: Iterable[str]) -> Iterator[str]:
    batch, size = [], 0
    for paragraph in paragraphs:
        batch.append(unicodedata.normalize("NFC", paragraph))
        size += len(paragraph)
        if size >= _BATCH_CHARS:
            yield "\n".join(batch)
            batch, size = [], 0
    if batch:
        yield "\n".join(batch)
