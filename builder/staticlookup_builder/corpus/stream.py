"""A corpus as a stream of contexts, a batch at a time."""

import hashlib
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

from staticlookup import InputError
from staticlookup._format.write import sha256
from staticlookup_builder.corpus.files import find_files, read_paragraphs
from staticlookup_builder.corpus.segment import MAX_CONTEXT_CHARS, cut_to_length, split_sentences
from staticlookup_builder.lexicon.wordnet import WordNet
from staticlookup_builder.progress import note, progress_bar
from staticlookup_builder.read_ahead import read_ahead
from staticlookup_builder.recipe import WORDNET_CORPUS, Recipe

_BATCH_CHARS = 1 << 19
# A long run of Thai, Lao, Burmese, Khmer, kana or Han.
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{24}|[\u3040-\u30ff\u4e00-\u9fff]{8}")


class Corpus:
    def __init__(self, recipe: Recipe, wordnet: WordNet | None) -> None:
        self.files = find_files([source for source in recipe.corpus if source != WORDNET_CORPUS])
        self._dropped_for_markup = 0
        self._recipe = recipe
        self._glosses = _wordnet_paragraphs(wordnet) if wordnet and WORDNET_CORPUS in recipe.corpus else []
        # Reading each file's start finds a wrong format now, and not hours into the scan.
        starts = [next(read_paragraphs(file, recipe.text_field), "") for file in self.files]
        if recipe.corpus and not any(starts) and not self._glosses:
            raise InputError(f"corpus {', '.join(recipe.corpus)} is empty")
        for file, start in zip(self.files, starts, strict=True):
            if _UNSPACED.search(start):
                note(f"{file} has text with no spaces between its words; segment it first, or few words will be found")

    @cached_property
    def digests(self) -> list[dict[str, Any]]:
        found = [{"name": file.name, "bytes": file.stat().st_size, "sha256": sha256(file)} for file in self.files]
        if text := "\n".join(self._glosses).encode():
            found.append({"name": WORDNET_CORPUS, "bytes": len(text), "sha256": hashlib.sha256(text).hexdigest()})
        return found

    @property
    def identity(self) -> list[object]:
        """Everything that the stream of contexts depends on."""
        recipe = self._recipe
        return [sorted(entry["sha256"] for entry in self.digests), recipe.text_field, recipe.context == "sentence"]

    def batches(self, purpose: str) -> Iterator[list[str]]:
        self._dropped_for_markup, usable = 0, False
        with progress_bar(purpose, sum(file.stat().st_size for file in self.files), "B") as bar:
            for contexts in read_ahead(filter(None, map(self._contexts, _joined(self._paragraphs(bar.update))))):
                usable = True
                yield contexts
        if self._dropped_for_markup and not usable:
            raise InputError(
                f"corpus {', '.join(self._recipe.corpus)} is raw wikitext, which is not supported; "
                "run WikiExtractor on it first"
            )
        if self._dropped_for_markup:
            note(f"{self._dropped_for_markup:,} contexts with wiki markup ({{{{...}}}} or [[...]]) were left out")

    def _paragraphs(self, advance: Callable[[int], object]) -> Iterable[str]:
        files = (read_paragraphs(file, self._recipe.text_field, advance) for file in self.files)
        return itertools.chain(itertools.chain.from_iterable(files), self._glosses)

    def _contexts(self, text: str) -> list[str]:
        contexts = split_sentences(text) if self._recipe.context == "sentence" else text.split("\n")
        if "{{" in text or "[[" in text:
            clean = [context for context in contexts if "{{" not in context and "[[" not in context]
            self._dropped_for_markup += len(contexts) - len(clean)
            contexts = clean
        if max(map(len, contexts), default=0) > MAX_CONTEXT_CHARS:
            contexts = [part for context in contexts for part in cut_to_length(context)]
        return contexts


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


def _wordnet_paragraphs(wordnet: WordNet) -> list[str]:
    return [text for synset in wordnet.synsets.values() for text in (synset.definition, *synset.examples) if text]
