"""The two passes over the corpus, in this process or spread over others, with the same result either way."""

from collections.abc import Iterator
from functools import partial

from staticlookup_builder.corpus.counting import BatchCounts, Counts, add_up, count_batch, count_words
from staticlookup_builder.corpus.part import CorpusPart, Splitter
from staticlookup_builder.corpus.sampling import Sample, Sampler
from staticlookup_builder.corpus.stream import Corpus
from staticlookup_builder.runtime.read_ahead import read_ahead
from staticlookup_builder.runtime.workers.scanners import Scanners

# Larger parts are cheaper, since each fills its quotas afresh, but a part is what a lost worker costs.
_LARGEST_PART = 1 << 30


def count_corpus(corpus: Corpus, wanted: int, cased: bool, phrases: bool, scanners: Scanners | None) -> Counts:
    """Which rare words are forgotten depends on the batches and their order, so those stay with this process."""
    purpose = "counting words"
    if not scanners:
        return count_words(corpus.batches(purpose), wanted, cased=cased, phrases=phrases)
    with corpus.scan(purpose) as (splitter, advance):
        count = partial(_count_text, sentences=splitter.sentences, cased=cased, phrases=phrases)

        def counted() -> Iterator[BatchCounts]:
            for batches, theirs in scanners.map(count, read_ahead(corpus.whole.texts(advance))):
                splitter.include(theirs)
                yield from batches

        return add_up(counted(), wanted, cased)


def sample_corpus(corpus: Corpus, sampler: Sampler, scanners: Scanners | None) -> Sample:
    purpose, whole = "sampling contexts", corpus.whole
    if not scanners or len(whole.files) < 2:
        return sampler.sample(corpus.batches(purpose))
    parts = whole.divided(scanners.processes * (1 + whole.size // (_LARGEST_PART * scanners.processes)))
    with corpus.scan(purpose) as (splitter, advance):
        sample = partial(_sample_part, sampler=sampler, sentences=splitter.sentences)

        def sampled() -> Iterator[Sample]:
            for part, (found, theirs) in zip(parts, scanners.map(sample, parts), strict=True):
                splitter.include(theirs)
                advance(part.size)
                yield found

        return sampler.merge(sampled())


def _count_text(text: str, sentences: bool, cased: bool, phrases: bool) -> tuple[list[BatchCounts], Splitter]:
    splitter = Splitter(sentences)
    contexts = splitter.split(text)
    return [count_batch(contexts, cased, phrases)] if contexts else [], splitter


def _sample_part(part: CorpusPart, sampler: Sampler, sentences: bool) -> tuple[Sample, Splitter]:
    splitter = Splitter(sentences)
    return sampler.sample(splitter.batches(part.texts())), splitter
