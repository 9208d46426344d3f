import random

import numpy as np
import pytest

from staticlookup_builder.corpus.budget import candidate_targets, within_budget
from staticlookup_builder.corpus.sampling import Target, sample_texts

WORDS = [f"w{rank}" for rank in range(400)]


def costs(texts):
    return [len(text.split()) for text in texts]


@pytest.fixture(scope="module")
def corpus():
    rng = random.Random(0)
    weights = [1 / (rank + 1) for rank in range(len(WORDS))]
    return list({" ".join(rng.choices(WORDS, weights, k=rng.randint(5, 12))): None for _ in range(3000)})


def spend(corpus, tokens, quota=20):
    targets = [Target((word,), quota) for word in WORDS]
    candidates = sample_texts(corpus, candidate_targets(targets, tokens), 0, (0, 99))
    return within_budget(candidates, targets, tokens, costs, 0)


@pytest.mark.parametrize("tokens", [1, 40, 500, 4000])
def test_the_budget_is_kept_and_nearly_spent(corpus, tokens):
    assert 0.9 * tokens - 12 <= sum(costs(spend(corpus, tokens).texts)) <= tokens


def test_a_chosen_sentence_serves_every_word_in_it(corpus):
    sample = spend(corpus, 2000)
    holding = [sum(word in text.split() for text in sample.texts) for word in WORDS]
    assert np.bincount(sample.target, minlength=len(WORDS)).tolist() == [min(count, 20) for count in holding]
    assert sample.frequency.tolist() == [sum(text.split().count(word) for text in corpus) for word in WORDS]


def test_it_reaches_more_words_than_as_many_sentences_at_random(corpus):
    sample = spend(corpus, 2000)
    at_random = {word for text in corpus[: len(sample.texts)] for word in text.split()}
    assert len(set(sample.target.tolist())) > 1.15 * len(at_random)


def test_an_ample_budget_fills_every_quota_and_the_order_of_the_corpus_does_not_matter(corpus):
    sample = spend(corpus, 10**7, quota=3)
    holding = [sum(word in text.split() for text in corpus) for word in WORDS]
    assert np.bincount(sample.target, minlength=len(WORDS)).tolist() == [min(count, 3) for count in holding]
    assert spend(corpus[::-1], 2000).texts == spend(corpus, 2000).texts
