from dataclasses import replace

import numpy as np
import pytest
from sklearn.preprocessing import normalize

from staticlookup_builder.pipeline.assemble import sources_of
from staticlookup_builder.pipeline.encode import encode_plan, make_encoder
from staticlookup_builder.runtime.work import WorkFolder
from staticlookup_builder.study import passes
from staticlookup_builder.study.passes import cost_of, design_study, observe
from staticlookup_builder.study.scores import level_vectors
from staticlookup_builder.teacher.encoder import Encoder


def observed(setup, folder):
    with (work := WorkFolder(folder)).locked():
        return observe(setup, design_study(setup, work), work)


class Killed(BaseException):
    pass


@pytest.fixture
def shards(monkeypatch):
    """Counts the shards that are encoded, and kills the study at the one numbered `kill_at`."""
    monkeypatch.setattr(passes, "SHARD_VALUES", 5 * 3 * 384 * 1500)
    monkeypatch.setattr(passes, "CHECKPOINT_SECONDS", 0)
    seen, encode = {"count": 0, "kill_at": None}, Encoder.encode

    def counting(*arguments):
        if seen["count"] == seen["kill_at"]:
            raise Killed
        seen["count"] += 1
        return encode(*arguments)

    monkeypatch.setattr(Encoder, "encode", counting)
    return seen


def test_a_killed_study_resumes_and_a_finished_one_needs_no_model(make_setup, shards, tmp_path, findings):
    setup = make_setup()
    unbroken, total = observed(setup, tmp_path / "unbroken").totals, shards["count"]
    assert total > 4
    shards.update(count=0, kill_at=3)
    with pytest.raises(Killed):
        observed(setup, tmp_path / "broken")
    shards["kill_at"] = None
    resumed = observed(setup, tmp_path / "broken").totals
    again = observed(setup, tmp_path / "broken").totals
    assert shards["count"] == total
    for name, expected in unbroken.items():
        np.testing.assert_array_equal(resumed[name], expected)
        np.testing.assert_array_equal(again[name], expected)
    np.testing.assert_allclose(resumed["sums"], findings.observed.totals["sums"], atol=1e-3)


def test_other_settings_never_meet_stale_totals(make_setup, tmp_path):
    first = observed(make_setup(contexts=2), tmp_path).totals["sums"]
    for other in (make_setup(contexts=2, seed=1), make_setup(contexts=2, layers=(0, 1, 3))):
        assert not np.allclose(observed(other, tmp_path).totals["sums"], first)


def test_totals_keep_their_size_as_contexts_grow(make_setup, tmp_path):
    with (work := WorkFolder(tmp_path)).locked():
        few, many = (cost_of(setup, design_study(setup, work)) for setup in (make_setup(contexts=n) for n in (11, 14)))
    assert many.tokens["contexts"] > few.tokens["contexts"]
    assert many.bytes == pytest.approx(few.bytes, rel=1e-4)


def test_the_estimate_counts_the_tokens_that_are_read(findings):
    read, estimated = findings.about()["tokens"], cost_of(findings.setup, findings.observed.design).tokens
    assert list(read) == ["contexts", "±0 words", "±2 words", "sentence"]
    assert read.items() < estimated.items()
    assert "probes" not in findings.observed.totals


def test_levels_have_the_context_vectors_of_a_build(findings, tmp_path):
    setup = replace(findings.setup, windows=())
    setup = replace(setup, inputs=replace(setup.inputs, recipe=setup.inputs.recipe.model_copy(update={"contexts": 3})))
    study, inputs = observed(setup, tmp_path), setup.inputs
    plan = study.design.plan
    with (work := WorkFolder(tmp_path)).locked():
        encoded = encode_plan(inputs, plan, make_encoder(inputs, "fp32"), work)
    for level in ("word", "sense", "concept", "synset"):
        built, ours = sources_of(level, plan, encoded, inputs)["contexts"], level_vectors(study, level, -1)
        assert built.counts.sum() > 20
        np.testing.assert_array_equal(ours.counts, built.counts)
        np.testing.assert_allclose(normalize(ours.vectors), normalize(built.vectors), atol=1e-5)
