import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from staticlookup_builder.runtime.ragged import Ragged
from staticlookup_builder.runtime.work import WorkFolder
from staticlookup_builder.teacher import shard
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.model import Model
from staticlookup_builder.teacher.shard import NO_SENSE, Anchors, Job, RowStatistics, assign_senses, regroup
from staticlookup_builder.teacher.tokenizer import Spans
from tests.builder.samples import MINILM, SENTENCES

pytestmark = pytest.mark.model

REDUCE = {"mean": np.mean, "min": np.min, "max": np.max}


@pytest.fixture(scope="module")
def encoder():
    return Encoder(Model(MINILM), (1,), "fp32", torch.device("cpu"))


@pytest.mark.parametrize("aggregation", REDUCE)
@pytest.mark.parametrize("shard_size", [150, 10_000])
def test_shards_merge_to_the_plain_aggregate(encoder, aggregation, shard_size, tmp_path, monkeypatch):
    monkeypatch.setitem(shard.SHARD_SIZES, "cpu", shard_size)
    spans = Spans.of(SENTENCES, [(i, 0, 8) for i in range(len(SENTENCES))])
    each, kept = np.arange(len(spans)), np.array([9, 2, 9])
    with (work := WorkFolder(tmp_path)).locked():
        outcome = shard.run_job(Job("test", spans, 4, each, each % 3, aggregation, kept), encoder, work)
    vectors = encoder.encode(spans)[0].numpy()
    expected = [REDUCE[aggregation](vectors[row::3], axis=0) for row in range(3)]
    np.testing.assert_allclose(outcome.rows.vectors, [*expected, np.zeros(384)], atol=1e-5)
    assert outcome.rows.counts.tolist() == [6, 6, 5, 0]
    np.testing.assert_allclose(outcome.kept, vectors[kept], atol=1e-2)


@given(st.integers(0, 1000), st.sampled_from(list(REDUCE)))
def test_regrouping_equals_aggregating_afresh(seed, aggregation):
    random = np.random.default_rng(seed)
    vectors, owners, groups = (
        random.normal(size=(20, 3)).astype("f"),
        random.integers(0, 8, 20),
        random.integers(0, 3, 9),
    )

    def aggregate(labels, count):
        rows = [REDUCE[aggregation](vectors[labels == i], axis=0) if i in labels else np.zeros(3) for i in range(count)]
        return RowStatistics(np.array(rows, "f"), np.bincount(labels, minlength=count))

    merged, expected = regroup(aggregate(owners, 9), np.arange(9), groups, 3, aggregation), aggregate(groups[owners], 3)
    np.testing.assert_allclose(merged.vectors, expected.vectors, atol=1e-5)
    assert merged.counts.tolist() == expected.counts.tolist()


@given(st.integers(0, 1000), st.sampled_from([0, 0.6]))
def test_assignment_equals_a_loop(seed, confidence):
    random = np.random.default_rng(seed)
    occurrences, vectors, centre, bias = (random.normal(size=shape).astype("f") for shape in ((12, 4), (6, 4), 4, 6))
    bias[5] = -np.inf
    lists, groups = [[0, 1, 2], [3], [4, 5, 0], [5]], random.integers(0, 4, 12)

    def plain(occurrence, candidates):
        direction = (occurrence - centre) / np.linalg.norm(occurrence - centre)
        odds = np.exp(vectors[candidates] @ direction + bias[candidates])
        return candidates[odds.argmax()] if odds.any() and odds.max() / odds.sum() >= confidence else NO_SENSE

    assigned = assign_senses(
        torch.tensor(occurrences), groups, Ragged.of(lists), Anchors(vectors, bias, centre, confidence)
    )
    assert assigned.tolist() == [
        plain(occurrence, lists[group]) for occurrence, group in zip(occurrences, groups, strict=True)
    ]
