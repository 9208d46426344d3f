"""A study's totals and scores, against the same worked out one occurrence at a time."""

import re
from functools import cache
from itertools import combinations

import numpy as np
import pytest
import torch
import transformers
from scipy.stats import spearmanr

from staticlookup_builder.study.passes import POOLINGS
from staticlookup_builder.study.scores import anisotropy, self_similarity
from tests.builder.study.conftest import LAYERS, MODEL

POOL = {"mean": lambda x: x.mean(0), "first": lambda x: x[0], "last": lambda x: x[-1]}
POOL |= {"min": lambda x: x.min(0), "max": lambda x: x.max(0)}


@cache
def network():
    return transformers.AutoTokenizer.from_pretrained(MODEL), transformers.AutoModel.from_pretrained(MODEL)


@cache
def pieces(text, start, end):
    """Pieces x layers x width."""
    tokenizer, model = network()
    inputs = tokenizer(text, return_offsets_mapping=True, return_tensors="pt")
    own = [i for i, (a, b) in enumerate(inputs.pop("offset_mapping")[0].tolist()) if a < end and b > start]
    with torch.no_grad():
        states = model(**inputs, output_hidden_states=True).hidden_states
    return np.stack([states[layer][0, own].numpy() for layer in LAYERS], axis=1).astype(np.float64)


def cosine(a, b):
    return (a * b).sum(-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)


@pytest.fixture(scope="module")
def places(findings):
    """Each word's occurrences, in order of rank."""
    sample, words = findings.observed.design.plan.sample, findings.observed.design.words
    found = {}
    for target, text, start, end in zip(sample.target, sample.text, sample.start, sample.end, strict=True):
        if target < len(words):
            found.setdefault(words[target], []).append((sample.texts[text], int(start), int(end)))
    return found


def occurrences(places, pooling="mean"):
    return {word: np.array([POOL[pooling](pieces(*place)) for place in own]) for word, own in places.items()}


def assert_scores(findings, study, variant, vectors, fewest=0, places=None):
    [scored] = findings.scored
    [curve] = [curve for curve in scored.comparisons[study] if curve.variant == variant]
    pairs = scored.rated.pairs(np.arange(scored.rated.total))
    known = {word for word in vectors if not fewest or len(places[word]) >= fewest}
    rows = [row for row in zip(pairs.first, pairs.second, pairs.ratings, strict=True) if set(row[:2]) <= known]
    cosines = np.array([cosine(vectors[a], vectors[b]) for a, b, _ in rows])
    expected = [spearmanr(column, [rating for *_, rating in rows]).statistic for column in cosines.T]
    assert curve.cases == len(rows)
    assert [found.score for found in curve.scores] == pytest.approx(expected, abs=1e-5)


def means(vectors, first=None):
    return {word: own[:first].mean(0) for word, own in vectors.items()}


def test_layers(findings, places):
    assert_scores(findings, "layer", "12 contexts", means(occurrences(places)))
    assert_scores(findings, "layer", "1 context", means(occurrences(places), 1))


@pytest.mark.parametrize("count", [2, 5, 10, 12])
def test_the_curve_takes_only_words_with_the_full_number(findings, places, count):
    assert_scores(findings, "contexts", f"{count} contexts", means(occurrences(places), count), 12, places)


@pytest.mark.parametrize("pooling", POOLINGS)
def test_poolings(findings, places, pooling):
    assert len(pieces(*places["aardvark"][0])) > 1
    assert_scores(findings, "pooling", pooling, means(occurrences(places, pooling)))


@pytest.mark.parametrize("name", ["min", "max", "mean of unit vectors"])
def test_aggregations(findings, places, name):
    combine = POOL.get(name, lambda x: (x / np.linalg.norm(x, axis=-1, keepdims=True)).mean(0))
    assert_scores(findings, "aggregation", name, {word: combine(own) for word, own in occurrences(places).items()})


@pytest.mark.parametrize(
    ("name", "pattern"),
    [("±0 words", "{}"), ("±2 words", r"(\S+ ){{0,2}}{}\S*( +\S+){{0,2}}"), ("sentence", r"[A-Z][^.]*{}[^.]*\.")],
)
def test_shorter_contexts(findings, places, name, pattern):
    def cut(word, text):
        # A window keeps the punctuation that is attached to its words.
        short = re.search(pattern.format(word) + r"\.?", text)[0]
        return short, short.index(word), short.index(word) + len(word)

    shorter = {word: [cut(word, text) for text, _, _ in own[:10]] for word, own in places.items()}
    assert_scores(findings, "length", name, means(occurrences(shorter)))


def test_all_but_the_top(findings, places):
    vectors = means(occurrences(places))
    centred = np.array(list(vectors.values())) - np.mean(list(vectors.values()), axis=0)
    assert_scores(findings, "all-but-the-top", "centred", dict(zip(vectors, centred, strict=True)))
    for layer in range(len(LAYERS)):
        top = np.linalg.svd(centred[:, layer])[2][:4]
        centred[:, layer] -= centred[:, layer] @ top.T @ top
    assert_scores(findings, "all-but-the-top", "centred, less the top 4", dict(zip(vectors, centred, strict=True)))


def test_layer_against_layer(findings, places):
    vectors, [scored] = means(occurrences(places)), findings.scored
    pairs = scored.rated.pairs(scored.cases)
    cosines = [cosine(vectors[a], vectors[b]) for a, b in zip(pairs.first, pairs.second, strict=True)]
    np.testing.assert_allclose(scored.layer_agreement["12 contexts"], spearmanr(cosines).statistic, atol=1e-4)


def measured(findings, measure, variant):
    [curve] = [curve for curve in findings.contextuality[measure] if curve.variant == variant]
    return [found.score for found in curve.scores]


def test_self_similarity(findings, places):
    vectors = occurrences(places)
    each = {w: np.mean([cosine(*two) for two in combinations(x, 2)], axis=0) for w, x in vectors.items() if len(x) > 1}
    assert measured(findings, "self-similarity", "all words") == pytest.approx(np.mean([*each.values()], 0), abs=1e-4)
    monosemous = (each["river"] + each["aardvark"] + each["xylophone"]) / 3
    assert measured(findings, "self-similarity", "1 sense") == pytest.approx(monosemous, abs=1e-4)
    across = [cosine(a, b) for x, y in combinations(vectors.values(), 2) for a in x for b in y]
    assert measured(findings, "self-similarity", "different words") == pytest.approx(np.mean(across, 0), abs=1e-4)


def test_one_word_alone_has_no_baseline_and_one_occurrence_no_self_similarity():
    sums = np.array([[[1.0, 0.0]], [[0.0, 0.0]]])
    assert np.isnan(self_similarity(sums, np.array([1, 0]))).all()
    assert np.isnan(anisotropy(sums, np.array([1, 0]))).all()


def test_intra_sentence_similarity(findings, places):
    each = []
    for text in findings.observed.design.probed_texts:
        words = np.array([pieces(text, *word.span()).mean(0) for word in re.finditer(r"\w+", text)])
        each.append(cosine(words, words.mean(0)).mean(0))
    measure = "intra-sentence similarity"
    assert measured(findings, measure, "all words of a context") == pytest.approx(np.mean(each, 0), abs=1e-4)
    with_context = [
        np.mean([cosine(pieces(*place).mean(0), pieces(place[0], 0, len(place[0])).mean(0)) for place in places[w]], 0)
        for w in ("river", "aardvark", "xylophone")
    ]
    assert measured(findings, measure, "1 sense") == pytest.approx(np.mean(with_context, 0), abs=1e-4)


def test_maximum_explainable_variance(findings, places):
    groups = np.array([own[:10] for own in occurrences(places).values() if len(own) >= 10])
    squares = np.linalg.svd(groups.transpose(0, 2, 1, 3), compute_uv=False) ** 2
    expected = (squares[..., 0] / squares.sum(-1)).mean(0)
    assert measured(findings, "maximum explainable variance", "all words") == pytest.approx(expected, abs=1e-4)
