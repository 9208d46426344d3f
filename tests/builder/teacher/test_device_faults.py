"""A GPU's faults, made to happen on the CPU."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from staticlookup import InputError
from staticlookup_builder.runtime.devices import resolve_device
from staticlookup_builder.teacher import choose
from staticlookup_builder.teacher import encoder as encoder_module
from staticlookup_builder.teacher.backends import Backend, load_backend
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.model import Model
from staticlookup_builder.teacher.shard import Job, run_shard
from staticlookup_builder.teacher.tokenizer import Spans
from tests.builder.samples import SENTENCES, spans_of, tiny_model

pytestmark = pytest.mark.model

CPU = torch.device("cpu")
SPANS = Spans.of(SENTENCES, [(i, start, start + 5) for i in range(len(SENTENCES)) for start in (0, 10)])
NO_MEMORY = [torch.OutOfMemoryError("CUDA"), RuntimeError("MPS backend out of memory (MPS allocated: 9 GB)")]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Model(tiny_model(tmp_path_factory.mktemp("model"), "bert"))


def cramp(monkeypatch, error, most_tokens=10**9, too_large=()):
    def load(model, layers, name, device):
        if name in too_large and not refused:
            refused.append(name)
            raise error
        run = load_backend(model, layers, name, device).run

        def cramped(ids, mask):
            if ids.numel() > most_tokens:
                raise error
            return run(ids, mask)

        return Backend(cramped)

    refused = []
    monkeypatch.setattr(encoder_module, "load_backend", load)


@pytest.mark.parametrize("error", NO_MEMORY)
def test_the_precision_trial_halves_its_batches(model, monkeypatch, error):
    cramp(monkeypatch, error, most_tokens=40)
    best, _ = choose.choose_backend(lambda backend: Encoder(model, (2,), backend, CPU), "bf16", [SPANS])
    assert best.tokens_per_second > 0


def test_another_error_is_not_taken_for_lack_of_memory(model, monkeypatch):
    cramp(monkeypatch, RuntimeError("shapes cannot be multiplied"), most_tokens=40)
    with pytest.raises(RuntimeError, match="shapes"):
        Encoder(model, (2,), "fp32", CPU).encode(SPANS)


@pytest.mark.parametrize("fault", [{"most_tokens": 3}, {"too_large": ["fp32"]}])
def test_a_model_that_does_not_fit_says_what_to_try(model, monkeypatch, fault):
    cramp(monkeypatch, NO_MEMORY[0], **fault)
    with pytest.raises(InputError, match="in fp32 does not fit in the memory of the CPU; try --precision bf16"):
        Encoder(model, (2,), "fp32", CPU).encode(SPANS)


def test_a_precision_is_tried_though_fp32_does_not_fit(model, monkeypatch):
    cramp(monkeypatch, NO_MEMORY[0], too_large=["fp32"])
    best, _ = choose.choose_backend(lambda backend: Encoder(model, (2,), backend, CPU), "auto", [SPANS])
    assert best.backend != "fp32"


@pytest.mark.parametrize("aggregation", ["mean", "min", "max"])
def test_a_shard_whose_vectors_do_not_fit_is_made_in_parts(model, monkeypatch, aggregation):
    every = np.arange(len(SPANS))
    job, encoder = Job("test", SPANS, 5, every, every % 5, aggregation, every[::-3]), Encoder(model, (2,), "fp32", CPU)
    expected, encode = run_shard(job, encoder), encoder.encode

    def cramped(spans, *rest):
        if len(spans) > 8:
            raise torch.OutOfMemoryError
        return encode(spans, *rest)

    monkeypatch.setattr(encoder, "encode", cramped)
    for name, values in run_shard(job, encoder).items():
        np.testing.assert_allclose(values, expected[name], atol=2e-3)


def test_a_shard_whose_vectors_leave_no_room_for_one_text_is_made_in_parts(model, monkeypatch):
    job, encoder = Job.row_to_a_span("test", SPANS), Encoder(model, (2,), "fp32", CPU)
    expected, encode, states = run_shard(job, encoder), encoder.encode, encoder._states
    held, rows = [], []

    def holding(spans, *rest):
        held.append(len(spans))
        return encode(spans, *rest)

    def cramped(batch):
        if held[-1] > 8:
            raise torch.OutOfMemoryError
        rows.append(len(batch.ids))
        return states(batch)

    monkeypatch.setattr(encoder, "encode", holding)
    monkeypatch.setattr(encoder, "_states", cramped)
    np.testing.assert_allclose(run_shard(job, encoder)["values"], expected["values"], atol=2e-3)
    assert max(rows) > 1, "the smaller shards are run in whole batches again"


def with_embedding(folder, word, scale):
    model = Model(tiny_model(folder, "bert"))
    weights = load_file(folder / "model.safetensors")
    weights["embeddings.word_embeddings.weight"][model.tokenizer.ids([word])[0]] *= scale
    save_file(weights, folder / "model.safetensors")
    return Model(str(folder))


def test_a_vector_that_overflows_is_made_again_in_fp32(tmp_path):
    model, spans = with_embedding(tmp_path, "volcano", 1e8), spans_of(("a cat", "cat"), ("a volcano", "volcano"))
    half, job = Encoder(model, (2,), "fp16", CPU), Job.row_to_a_span("test", spans)
    assert half.encode_unchecked(spans)[0].isfinite().all(dim=1).tolist() == [True, False]
    expected = run_shard(job, half.with_backend("fp32"))["values"]
    np.testing.assert_allclose(run_shard(job, half)["values"], expected, atol=0.02)


def test_a_text_with_no_finite_vector_is_named(tmp_path):
    encoder = Encoder(with_embedding(tmp_path, "volcano", float("nan")), (2,), "fp16", CPU)
    with pytest.raises(InputError, match="not finite for 'a volcano', even in fp32"):
        encoder.encode(spans_of(("a cat", "cat"), ("a volcano", "volcano")))


@pytest.mark.parametrize(("kind", "module"), [("cuda", torch.cuda), ("mps", torch.backends.mps)])
def test_a_gpu_that_torch_sees_and_cannot_use_is_passed_over(kind, module, monkeypatch, capsys):
    if torch.cuda.is_available() or torch.backends.mps.is_available():
        pytest.skip("needs a machine with no GPU")
    with pytest.raises(InputError, match=f"--device {kind}: this install of torch finds no"):
        resolve_device(kind)
    monkeypatch.setattr(module, "is_available", lambda: True)
    assert resolve_device("auto") == CPU
    assert "cannot run on" in capsys.readouterr().err
    with pytest.raises(InputError, match=f"--device {kind}: this install of torch cannot run on"):
        resolve_device(kind)


def test_the_device_and_precision_are_printed(builder, sample_flags, tmp_path, capsys):
    flags = "--levels", "word", "--layers", "1", "--device", "cpu", "--dry-run"
    assert builder("build", tmp_path / "t", *sample_flags, *flags) is None
    assert "all-MiniLM-L6-v2 runs on the CPU in fp32" in capsys.readouterr().err
