"""The encoder against its slow twin: plain transformers, one sentence at a time."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from staticlookup import InputError
from staticlookup_builder.teacher import backends, choose
from staticlookup_builder.teacher.backends import EMBEDDINGS, VARIANTS, Backend
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.model import Model, choose_pieces
from staticlookup_builder.teacher.tokenizer import WHOLE, Spans, Tokenizer
from tests.builder.samples import MINILM, SENTENCES, spans_of

pytestmark = pytest.mark.model

CPU = torch.device("cpu")
MPNET = "sentence-transformers/all-mpnet-base-v2"
GPT2 = "openai-community/gpt2"
MODELS = [
    MINILM,
    MPNET,
    GPT2,
    "google-bert/bert-base-uncased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
]
model_of = cache(Model)


def pieces_of(name, spans):
    tokenizer, found = model_of(name).tokenizer, {}
    for batch in tokenizer.batches(spans, 512):
        assert batch.ids.shape[1] <= tokenizer.longest
        for span, row, first, stop in zip(batch.spans, batch.row, batch.first, batch.stop, strict=True):
            found[span] = tokenizer.backend.decode(batch.ids[row, first:stop].tolist()).strip()
    return found


def plain_states(name, text, word):
    """The states of the word's pieces, and of the whole text but for a decoder's start, at every layer."""
    text = "<|endoftext|>" * (name == GPT2) + text
    inputs = transformers.AutoTokenizer.from_pretrained(name)(text, return_tensors="pt")
    with torch.no_grad():
        states = torch.cat(
            transformers.AutoModel.from_pretrained(name)(**inputs, output_hidden_states=True).hidden_states
        )
    start = text.rindex(word)
    pieces = states[:, inputs.char_to_token(start) : inputs.char_to_token(start + len(word) - 1) + 1]
    return pieces, states[:, int(name == GPT2) :]


def sentence_spans(texts=SENTENCES[:6]):
    starts = [(i, text.index(word), word) for i, text in enumerate(texts) for word in text.split()]
    return Spans.of(texts, [(i, start, start + len(word)) for i, start, word in starts])


@pytest.mark.parametrize("name", MODELS)
def test_a_span_gets_exactly_its_own_pieces(name):
    cases = [
        ("the bank closed", "bank"),
        ("bank", "bank"),
        ("(unhappily), he left", "unhappily"),
        ("😀 naïve  ice cream.", "ice cream"),
        ("a \u200b bank", "bank"),
        ("[SEP] </s> <|endoftext|> bank", "bank"),
        ("word " * 600 + "bank", "bank"),
        ("word " * 700 + "bank" + " word" * 700, "bank"),
    ]
    assert pieces_of(name, spans_of(*cases)) == {i: word for i, (_, word) in enumerate(cases)}


@given(st.lists(st.sampled_from(["a", "bank", "unhappily", "x9z", "rivers"]), min_size=1, max_size=400), st.data())
def test_every_word_of_any_text_is_found_in_some_window(words, data):
    chosen = data.draw(st.lists(st.integers(0, len(words) - 1), min_size=1, max_size=5))
    starts = np.cumsum([0, *(len(word) + 1 for word in words)])
    spans = Spans.of([" ".join(words * 3)], [(0, starts[i], starts[i + 1] - 1) for i in chosen])
    assert pieces_of(MINILM, spans) == {span: words[i] for span, i in enumerate(chosen)}


@pytest.mark.parametrize("name", MODELS)
def test_vectors_equal_plain_transformers_whatever_their_batch(name):
    model, text = model_of(name), "a bank failed unhappily"
    pieces, _ = plain_states(name, text, "unhappily")
    layers = (0, 2, model.depth)
    encoder = Encoder(model, layers, "fp32", CPU, each_layer=True)
    vectors, _ = encoder.encode(spans_of((text, "unhappily"), ("word " * 12, "word")))
    torch.testing.assert_close(vectors[0], pieces[list(layers)].mean(dim=1).flatten(), atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("name", [MINILM, GPT2])
def test_stopping_early_and_each_pooling(name):
    text = "a bank failed zorblatically"
    pieces, states = plain_states(name, text, "zorblatically")
    pieces = pieces[1:3].mean(dim=0)
    encoder = Encoder(model_of(name), (1, 2), "fp32", CPU, ["mean", "min", "max", "first", "last"])
    vectors, _ = encoder.encode(Spans.of([text], [(0, 14, len(text)), (0, WHOLE, WHOLE)]))
    expected = torch.cat([pieces.mean(dim=0), pieces.amin(dim=0), pieces.amax(dim=0), pieces[0], pieces[-1]])
    torch.testing.assert_close(vectors[0], expected, atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(vectors[1], states[1:3].mean(dim=(0, 1)).repeat(5), atol=1e-3, rtol=1e-3)


def test_the_embedding_layer_is_the_embedding_matrix():
    model = model_of(MINILM)
    vectors, _ = Encoder(model, (0,), EMBEDDINGS, CPU).encode(Spans.of(["bank"], [(0, 0, 4)], "bare"))
    matrix = model.load(1).get_input_embeddings().weight
    torch.testing.assert_close(vectors[0], matrix[model.tokenizer.backend.token_to_id("bank")])


def test_a_span_with_no_pieces_is_skipped():
    _, found = Encoder(model_of(MINILM), (1,), "fp32", CPU).encode(Spans.of(["a \u200b bank"], [(0, 2, 3), (0, 4, 8)]))
    assert found.tolist() == [False, True]


def test_a_tokenizer_with_empty_offsets_is_refused():
    real = Model(MINILM).tokenizer.backend

    def encode(text):
        encoding = real.encode(text)
        return SimpleNamespace(
            ids=encoding.ids, special_tokens_mask=encoding.special_tokens_mask, offsets=[(0, 0)] * len(encoding)
        )

    broken = SimpleNamespace(encode=encode, decode=real.decode)
    with pytest.raises(InputError, match="wrong character offsets"):
        Tokenizer(broken, 512, 0, "broken")


def test_running_out_of_memory_halves_the_batch():
    encoder = Encoder(model_of(MINILM), (1,), "fp32", CPU)
    expected, _ = encoder.encode(sentence_spans())
    run, failures = encoder.loaded.run, []

    def cramped(ids, mask):
        if ids.numel() > 60:
            failures.append(ids.numel())
            raise torch.OutOfMemoryError
        return run(ids, mask)

    encoder.loaded = Backend(cramped)
    torch.testing.assert_close(encoder.encode(sentence_spans())[0], expected, atol=1e-4, rtol=1e-4)
    assert failures
    failures.clear()
    encoder.encode(sentence_spans())
    assert not failures, "the smaller size should be remembered"


@pytest.mark.parametrize("name", [MINILM, MPNET])
def test_some_int8_graph_agrees_with_fp32(name):
    model = model_of(name)
    best, _ = choose.choose_backend(
        lambda backend: Encoder(model, (0, model.depth), backend, CPU, each_layer=False), "int8", [sentence_spans()]
    )
    assert best.backend in VARIANTS
    assert 0.99 <= best.agreement < 1


def test_int8_gives_the_same_vectors_on_any_number_of_cores():
    threads, results = torch.get_num_threads(), []
    spans = Spans.of(SENTENCES * 8, [(i, 0, 8) for i in range(8 * len(SENTENCES))])
    try:
        for cores in (1, 3):
            torch.set_num_threads(cores)
            results.append(Encoder(model_of(MINILM), (1,), "int8", CPU).encode(spans)[0])
            assert torch.get_num_threads() == cores
    finally:
        torch.set_num_threads(threads)
    torch.testing.assert_close(*results, atol=1e-5, rtol=0)


def test_a_processor_without_vnni_gives_the_same_int8_vectors_and_chooses_a_faster_graph(monkeypatch):
    def encoder_for(backend):
        return Encoder(model_of(MINILM), (1,), backend, CPU)

    expected, _ = encoder_for("int8").encode(sentence_spans())
    monkeypatch.setattr(backends, "signed_weights_overflow", lambda: True)
    torch.testing.assert_close(encoder_for("int8").encode(sentence_spans())[0], expected, atol=1e-5, rtol=0)
    assert choose.choose_backend(encoder_for, "int8", [sentence_spans()])[0].backend == "int8-reduced"


def test_a_back_end_that_disagrees_is_never_chosen(monkeypatch):
    monkeypatch.setattr(choose, "MIN_AGREEMENT", 1.0)

    def encoder_for(backend):
        return Encoder(model_of(MINILM), (2,), backend, CPU)

    best, trials = choose.choose_backend(encoder_for, "auto", [sentence_spans()])
    assert best.backend == "fp32"
    assert [trial.backend for trial in trials] == ["fp32", *backends.fast_variants(), "bf16"]
    assert min(trial.agreement for trial in trials) > 0.9
    with pytest.raises(InputError, match="agrees with fp32 only at"):
        choose.choose_backend(encoder_for, "bf16", [sentence_spans()])


@pytest.mark.parametrize("name", [MINILM, GPT2, "FacebookAI/xlm-roberta-base"])
def test_pieces_are_named_alike_for_every_kind_of_tokenizer(name):
    tokenizer = model_of(name).tokenizer
    pieces = choose_pieces(tokenizer, ["bank"], 2000)
    assert len(pieces) == 2000
    assert pieces["bank"] == tokenizer.ids([tokenizer.word_prefix + "bank"])[0][0]
    assert {"[UNK]", "a", "##q", "##7", "##ing"} <= set(pieces)
