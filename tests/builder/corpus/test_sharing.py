import random

import numpy as np
import pytest

from staticlookup_builder.corpus.budget import shared, targets_to_share
from staticlookup_builder.corpus.sampling import Target, sample_texts

WORDS = [f"w{rank}" for rank in range(300)]
PREFERRED = (6, 11)


def random_corpus(seed, size=4000):
    rng, weights = random.Random(seed), [1 / (rank + 1) ** 1.3 for rank in range(len(WORDS))]
    return [" ".join(rng.choices(WORDS, weights, k=rng.randint(2, 14))) for _ in range(size)]


def both_ways(corpus, targets):
    candidates = sample_texts(corpus, targets_to_share(targets), 0, PREFERRED)
    return sample_texts(corpus, targets, 0, PREFERRED), shared(candidates, targets, 0, PREFERRED)


def counts(sample, fewest=0, most=99):
    lengths = np.array([len(sample.texts[text].split()) for text in sample.text])
    return np.bincount(sample.target[(lengths >= fewest) & (lengths <= most)], minlength=len(sample.frequency)).tolist()


@pytest.mark.parametrize("seed", range(4))
def test_every_target_gets_as_many_contexts_of_each_kind_from_less_text(seed):
    rng = random.Random(seed)
    targets = [Target((word,), rng.randint(0, 6)) for word in WORDS] + [
        Target(("w1 w2", "w9"), 5),
        Target(("none",), 3),
    ]
    uniform, sample = both_ways(random_corpus(seed), targets)
    assert counts(sample) == counts(uniform)
    assert counts(sample, *PREFERRED) == counts(uniform, *PREFERRED) != counts(uniform)
    assert (sample.frequency.tolist(), sample.corpus_words) == (uniform.frequency.tolist(), uniform.corpus_words)
    assert sum(map(len, sample.texts)) < 0.85 * sum(map(len, uniform.texts))
    occurrences = list(zip(sample.target, sample.text, sample.start, sample.end, strict=True))
    assert all(sample.texts[text][start:end] in targets[target].spellings for target, text, start, end in occurrences)
    assert len({occurrence[:2] for occurrence in occurrences}) == len(occurrences)
    assert set(sample.text) == set(range(len(sample.texts)))


def test_the_order_of_the_corpus_and_its_duplicates_do_not_matter():
    corpus, targets = random_corpus(0, 1000), [Target((word,), 3) for word in WORDS]
    first, second = (both_ways(each, targets)[1] for each in (corpus, corpus[::-1] * 2))
    assert (first.texts, first.text.tolist()) == (second.texts, second.text.tolist())


def test_lists_of_the_vocabulary_cannot_take_over():
    """One sentence in 25 of each word's is a list of them all, which would serve best by far."""
    rng, words = random.Random(0), WORDS[:8]
    lists = [" ".join(rng.sample(words, 8)) for _ in range(40)]
    prose = [f"{word} is in plain sentence number {number}" for word in words for number in range(960)]
    sample = both_ways(lists + prose, [Target((word,), 20) for word in words])[1]
    assert np.mean([sample.texts[text] in lists for text in sample.text]) < 0.25


@pytest.mark.parametrize(("corpus", "quota"), [(["nothing here"], 3), (["w0 w1"], 0)])
def test_there_may_be_nothing_to_choose(corpus, quota):
    assert both_ways(corpus, [Target(("w0",), quota)])[1].texts == []
