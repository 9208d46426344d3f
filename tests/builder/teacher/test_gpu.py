"""Each GPU at hand against the CPU. benchmarks/gpu_trial.py runs these."""

import gc

import numpy as np
import pytest
import torch
import transformers
from sklearn.preprocessing import normalize

import staticlookup_builder
from staticlookup_builder.teacher.choose import MIN_AGREEMENT, choose_backend
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.model import Model
from staticlookup_builder.teacher.shard import Job, run_shard
from staticlookup_builder.teacher.tokenizer import WHOLE, Spans
from tests.builder.samples import MINILM, SENTENCES, WORDS, tiny_model

CPU = torch.device("cpu")
PRESENT = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
pytestmark = pytest.mark.model


@pytest.fixture(params=PRESENT)
def gpu(request):
    if not PRESENT[request.param]:
        pytest.skip(f"needs {request.param}")
    return torch.device(request.param)


@pytest.fixture
def limit_memory():
    if not PRESENT["cuda"]:
        pytest.skip("needs cuda")

    def limit(megabytes):
        gc.collect()
        torch.cuda.empty_cache()
        allowed = torch.cuda.memory_reserved() + megabytes * 2**20
        torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])

    yield limit
    torch.cuda.set_per_process_memory_fraction(1.0)


def spans(copies=1):
    texts = [f"{text} {copy}" for copy in range(copies) for text in [*SENTENCES, " ".join(SENTENCES * 3), "a"]]
    return Spans.of(texts, [(i, *span) for i in range(len(texts)) for span in ((WHOLE, WHOLE), (0, 3), (2, 9))])


def cosines(vectors, expected):
    centre = expected.mean(axis=0)
    return (normalize(vectors - centre) * normalize(expected - centre)).sum(axis=1)


@pytest.mark.parametrize("kind", ["real", "mpnet", "gpt2", "llama", "t5"])
@pytest.mark.parametrize(("backend", "least"), [("fp32", 0.9999), ("fp16", 0.999), ("bf16", 0.99)])
def test_vectors_agree_with_the_cpu(gpu, kind, backend, least, tmp_path):
    model = Model(MINILM if kind == "real" else tiny_model(tmp_path, kind))
    settings = ["mean", "min", "max", "first", "last"], True
    expected, found = Encoder(model, (1, model.depth), "fp32", CPU, *settings).encode(spans())
    vectors, also_found = Encoder(model, (1, model.depth), backend, gpu, *settings).encode(spans())
    assert also_found.tolist() == found.tolist()
    assert cosines(vectors.cpu().numpy()[found], expected.numpy()[found]).min() > least


def test_a_build_agrees_with_the_cpu_and_with_itself(gpu, tmp_path, capsys):
    def built(name, device, precision):
        settings = {"model": MINILM, "vocab": WORDS, "pieces": 300, "semcor": False, "precision": precision}
        return staticlookup_builder.build(tmp_path / name, texts=SENTENCES, device=device, **settings)

    first, again = built("first", gpu.type, "fp16"), built("again", "auto", "fp16")
    assert "runs on the CPU" not in capsys.readouterr().err
    expected = built("cpu", "cpu", "fp32")
    for level in ("words", "senses", "concepts", "synsets"):
        ours, same, theirs = (getattr(table, level).vectors for table in (first, again, expected))
        np.testing.assert_array_equal(ours, same)
        assert (normalize(ours) * normalize(theirs)).sum(axis=1).min() > 0.999


def test_a_shard_is_made_in_little_memory(limit_memory):
    job = Job.row_to_a_span("test", spans(500))
    expected = run_shard(job, Encoder(Model(MINILM), (2,), "fp32", torch.device("cuda")))
    encoder = Encoder(Model(MINILM), (2,), "fp32", torch.device("cuda"))
    encoder.encode(spans())
    limit_memory(60)
    failures = torch.cuda.memory_stats()["num_ooms"]
    result = run_shard(job, encoder)
    assert torch.cuda.memory_stats()["num_ooms"] > failures
    np.testing.assert_array_equal(result["rows"], expected["rows"])
    np.testing.assert_allclose(result["values"], expected["values"], atol=1e-3)


def test_a_model_that_fits_only_in_half_precision_is_tried_against_the_cpu(limit_memory, tmp_path, capsys):
    model = Model(tiny_model(tmp_path, "llama", hidden_size=1024, intermediate_size=4096, num_hidden_layers=4))
    weights = transformers.AutoModel.from_pretrained(model.source).get_memory_footprint() / 2**20
    Encoder(model, (1,), "bf16", torch.device("cuda")).encode(spans())  # cuBLAS takes its own memory at first use
    limit_memory(0.85 * weights)
    best, _ = choose_backend(lambda backend: Encoder(model, (4,), backend, torch.device("cuda")), "auto", [spans()])
    assert best.backend != "fp32"
    assert best.agreement >= MIN_AGREEMENT
    assert "the CPU makes the vectors to compare with" in capsys.readouterr().err
