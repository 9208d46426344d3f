"""The two passes over the corpus, in this process or spread over others, with the same result either way."""

from collections.abc import Iterator
from functools import partial

from staticlookup._maths.linalg import Array
from staticlookup_builder.corpus.counting import BatchCounts, Counts, add_up, count_batch, count_words
from staticlookup_builder.corpus.sampling import Findings, Sample, Sampler
from staticlookup_builder.corpus.stream import Corpus, CorpusPart, Splitter
from staticlookup_builder.runtime.processes import Scanners, read_ahead


def count_corpus(corpus: Corpus, wanted: int, cased: bool, phrases: bool, scanners: Scanners | None) -> Counts:
    """Which rare words are forgotten depends on the batches and their order, so those stay with this process."""
    purpose = "counting words"
    if not scanners:
        return count_words(corpus.batches(purpose), wanted, cased=cased, phrases=phrases)
    with corpus.scan(purpose) as (splitter, advance):
        count = partial(_count_passage, sentences=splitter.sentences, cased=cased, phrases=phrases)

        def counted() -> Iterator[BatchCounts]:
            for batches, theirs in scanners.map(count, read_ahead(corpus.whole.passages(advance))):
                splitter.include(theirs)
                yield from batches

        return add_up(counted(), wanted, cased)


def sample_corpus(corpus: Corpus, sampler: Sampler, scanners: Scanners | None) -> Sample:
    """Each part goes out with the limits that the earlier ones have set, so that little of it has to come back."""
    purpose = "sampling contexts"
    if not scanners:
        return sampler.sample(corpus.batches(purpose))
    with corpus.scan(purpose) as (splitter, advance):
        search, reservoir = partial(_search_part, sampler=sampler, sentences=splitter.sentences), sampler.reservoir()
        parts = read_ahead(corpus.whole.divided(scanners.processes, advance), 1)
        tasks = ((part, reservoir.limits.copy()) for part in parts)
        for findings, theirs, file_bytes in scanners.as_finished(search, tasks):
            reservoir.include(findings)
            splitter.include(theirs)
            advance(file_bytes)
        return Sample.of(reservoir.best())


def _count_passage(
    passage: list[str], sentences: bool, cased: bool, phrases: bool
) -> tuple[list[BatchCounts], Splitter]:
    splitter = Splitter(sentences)
    return [count_batch(contexts, cased, phrases) for contexts in splitter.batches([passage])], splitter


def _search_part(task: tuple[CorpusPart, Array], sampler: Sampler, sentences: bool) -> tuple[Findings, Splitter, int]:
    (part, limits), splitter = task, Splitter(sentences)
    findings = sampler.search(splitter.batches(part.passages()), limits).findings()
    return findings, splitter, sum(file.size for file in part.files)
