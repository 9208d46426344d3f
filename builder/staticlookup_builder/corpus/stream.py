"""A corpus as a stream of contexts, a batch at a time."""

import contextlib
import hashlib
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from staticlookup import InputError
from staticlookup._userfiles import sha256
from staticlookup_builder.corpus.files import find_files, markup_of, paragraphs_of, read_paragraphs
from staticlookup_builder.corpus.part import CorpusFile, CorpusPart, Splitter
from staticlookup_builder.lexicon.wordnet import WordNet
from staticlookup_builder.recipe import WORDNET_CORPUS, Recipe
from staticlookup_builder.runtime.progress import note, progress_bar
from staticlookup_builder.runtime.read_ahead import read_ahead

IN_MEMORY = "(in memory)"
_READING_VERSION = 2  # raise it when a corpus would give other contexts
# A long run of Thai, Lao, Burmese, Khmer, kana or Han.
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{24,}|[\u3040-\u30ff\u4e00-\u9fff]{8,}")
_OPENING_PARAGRAPHS = 20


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
        return CorpusPart(
            files, [*self._in_memory[WORDNET_CORPUS], *self._in_memory[IN_MEMORY]], self._recipe.text_field
        )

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
        """A splitter, whose findings are reported at the end, and a function to tell of the bytes read."""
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
