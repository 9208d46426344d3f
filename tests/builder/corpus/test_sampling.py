import random
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from staticlookup_builder.corpus import counting, sampling
from staticlookup_builder.corpus.counting import count_words
from staticlookup_builder.corpus.sampling import Sample, Sampler, Target, sample_texts
from staticlookup_builder.lexicon.vocabulary import commonest

ANY_LENGTH = (0, 1000)
words = st.sampled_from(["a", "ab", "b", "Ab", "é", "жук", "3d", "a3"])
sentences = st.lists(st.tuples(words, st.sampled_from([" ", "-", ", ", ". "])), min_size=1, max_size=8).map(
    lambda pairs: "".join(word + gap for word, gap in pairs)
)


def frequencies(text, *spellings):
    return sample_texts([text], [Target((spelling,), 1) for spelling in spellings], 0, ANY_LENGTH).frequency.tolist()


def commonest_words(batches, limit, min_frequency):
    return commonest(count_words(batches, limit).words, limit, min_frequency)


def picks(sample):
    columns = zip(sample.target, sample.text, sample.start, sample.end, strict=True)
    return [(target, sample.texts[text], start, end) for target, text, start, end in columns]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("HTML5 runs the 3d printer", {"HTML5": 1, "3d": 1, "HTML": 0, "d": 0}),
        ("C++ and C, in the U.S. too", {"c++": 1, "U.S.": 1, "-": 0}),
        ("Ice cream, ice-cream; ice. Cream", {"ice cream": 2, "ice": 3}),
        ("The cat’s bowl, l'eau, don't", {"cat": 1, "s": 0, "eau": 1, "don": 0, "don't": 1}),
        ("Кошка и кошки. ΟΔΟΣ", {"кошка": 1, "кош": 0, "οδος": 1}),
        ("किताब किताबें", {"किताब": 1, "कि": 0}),
        ("😀 a \u200b bank", {"bank": 1, "😀": 1}),
    ],
)
def test_only_whole_words_match(text, expected):
    assert frequencies(text, *expected) == list(expected.values())


@given(st.lists(sentences, min_size=1, max_size=6), st.lists(st.lists(words, min_size=1, max_size=3), min_size=1))
def test_matching_agrees_with_a_regular_expression(corpus, phrases):
    patterns = [re.compile(rf"(?<!\w)(?=({'[ -]'.join(phrase)})(?!\w))", re.IGNORECASE) for phrase in phrases]
    sample = sample_texts(corpus, [Target((" ".join(phrase),), 99) for phrase in phrases], 0, ANY_LENGTH)
    assert sample.frequency.tolist() == [sum(len(pattern.findall(text)) for text in corpus) for pattern in patterns]
    firsts = {
        (i, text, *found.span(1)) for i, each in enumerate(patterns) for text in corpus if (found := each.search(text))
    }
    assert sorted(picks(sample)) == sorted(firsts)


@given(st.lists(sentences, min_size=1, max_size=20))
def test_counting_agrees_with_a_counter(corpus):
    counts = Counter(word for text in corpus for word in re.findall(r"\b[^\W\d]\w*", text.lower()))
    expected = sorted(counts, key=lambda word: (-counts[word], word))
    assert commonest_words([[text] for text in corpus], 4, 1) == expected[:4]
    assert commonest_words([corpus], 99, 3) == [word for word in expected if counts[word] >= 3]


def test_counting_keeps_the_commonest_words_when_it_has_to_forget_others(monkeypatch):
    monkeypatch.setattr(counting, "_MIN_WORDS_TRACKED", 50)
    batches = [[" ".join(["the the the of of", *(f"w{i}x{j}" for j in range(40))])] for i in range(30)]
    assert commonest_words(batches, 2, 1) == ["the", "of"]


@pytest.fixture(scope="module")
def corpus():
    chooser = random.Random(0)
    return [" ".join(chooser.choices(["cat", "dog", "owl", "and", "the", "old"], k=7)) + f" {i}" for i in range(600)]


def targets(quota):
    return [Target(("cat",), quota), Target(("dog", "old dog", "owl"), quota)]


@pytest.mark.parametrize("seed", range(4))
def test_the_sample_ignores_order_splitting_and_duplicates(corpus, seed, monkeypatch):
    expected = picks(sample_texts(corpus, targets(10), 0, ANY_LENGTH))
    monkeypatch.setattr(sampling, "_MIN_PENDING", 5)
    mixed = random.Random(seed).sample(corpus * 2, 2 * len(corpus))
    size = 7**seed
    batches = [mixed[start : start + size] for start in range(0, len(mixed), size)]
    assert picks(Sample.of(Sampler(targets(10), 0, ANY_LENGTH).search(batches).best())) == expected
    assert len(set(expected)) == 20


def test_samples_nest_spread_and_follow_the_seed(corpus):
    small, large, other = (sample_texts(corpus, targets(n), seed, ANY_LENGTH) for n, seed in ((5, 0), (50, 0), (5, 1)))
    assert picks(small) == [pick for pick, rank in zip(picks(large), large.rank, strict=True) if rank < 5]
    assert picks(small) != picks(other)
    assert {int(text.split()[-1]) // 100 for text in large.texts} == set(range(6))
    assert len(large.texts) < 0.75 * len(large.target), "targets should share sentences"


def test_headings_are_taken_only_when_sentences_run_out():
    corpus = [f"Cat {i}" for i in range(20)] + ["The cat sat on the old mat."]
    sample = sample_texts(corpus, [Target(("cat",), 2)], 0, (6, 40))
    assert [len(text.split()) for _, text, _, _ in picks(sample)] == [7, 2]


def test_windows_keep_the_word_in_place(corpus):
    sample = sample_texts(corpus, targets(20)[:1], 0, ANY_LENGTH).in_windows(1)
    assert {text[start:end] for _, text, start, end in picks(sample)} == {"cat"}
    assert np.max([len(text.split()) for text in sample.texts]) == 3
