"""Decoders, encoder-decoders, prompted models, and those that cannot be used."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers
from sklearn.preprocessing import normalize

import staticlookup_builder
from staticlookup import InputError
from staticlookup_builder.recipe import parse_setting
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.model import Model
from staticlookup_builder.teacher.tokenizer import PLAIN, WHOLE, Spans, own_prompt
from tests.builder.samples import MINILM, SENTENCES, spans_of, tiny_model
from tests.library.sources.stand_in_hub import StandInHub, refusal

pytestmark = pytest.mark.model

CPU = torch.device("cpu")
GPT2 = "openai-community/gpt2"
T5 = "google-t5/t5-small"
E5 = "intfloat/e5-small-v2"
TEXT = "bank rates rose"
WORD_AND_TEXT = Spans.of([TEXT], [(0, 0, 4), (0, WHOLE, WHOLE)])
SMALL = {"vocab": ["bank", "river"], "pieces": 30, "semcor": False, "layers": [2]}
# A sense is then its lemma as the model reads it beside the definition.
ONLY_LEMMAS = {"gloss_weight": 0, "example_weight": 0}


def states_of(name, text, layer):
    inputs = transformers.AutoTokenizer.from_pretrained(name)(text, return_tensors="pt")
    network = transformers.AutoModel.from_pretrained(name, num_hidden_layers=layer + 1)
    with torch.no_grad():
        return network(**inputs, output_hidden_states=True).hidden_states[layer][0]


def encoded(model, layer, spans=WORD_AND_TEXT):
    return Encoder(model, (layer,), "fp32", CPU).encode(spans)[0]


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("name", [GPT2, T5])
def test_a_table_of_four_levels_tells_senses_apart(name, tmp_path):
    table = staticlookup_builder.build(tmp_path / "t", model=name, contexts=0, **SMALL | ONLY_LEMMAS)
    assert all(np.isfinite(level.vectors).all() for level in (table.words, table.concepts, table.synsets))
    senses = normalize(table.senses.vectors[[key.startswith("bank%") for key in table.senses.index_to_key]])
    assert len(senses) == 18
    assert (senses @ senses.T)[np.triu_indices(18, 1)].max() < 0.999


def test_a_decoders_first_position_is_never_pooled():
    model = Model(GPT2)
    words = [" bank", " cloud", " seven"]
    alone = encoded(model, 4, Spans.of(words, [(i, start, len(words[i])) for i in range(3) for start in (0, WHOLE)]))
    pieces = encoded(model, 4, Spans.of([str(ids[0]) for ids in model.tokenizer.ids(words)], [(0, WHOLE, 1)], "piece"))
    assert torch.cat([alone, pieces]).norm(dim=1).max() < 200  # at the first position it is 3,000


@pytest.mark.parametrize(
    ("kind", "settings", "is_decoder"),
    [("llama", {}, True), ("llama", {"is_causal": False}, False), ("t5", {}, False), ("bert", {}, False),
     ("bert", {"is_decoder": True}, True)],
)  # fmt: skip
def test_a_decoder_is_a_model_whose_tokens_cannot_see_ahead(kind, settings, is_decoder, tmp_path):
    model = Model(tiny_model(tmp_path, kind, **settings))
    first, second = encoded(model, 3, spans_of(("bank of a river", "bank"), ("bank with my money", "bank")))
    assert model.is_decoder == is_decoder == torch.allclose(first, second, atol=1e-5)


@pytest.mark.parametrize("kind", ["llama", "gpt2", "t5", "distilbert", "albert"])
def test_each_layer_is_the_one_that_transformers_gives_and_no_later_one_runs(kind, tmp_path):
    model = Model(tiny_model(tmp_path, kind))
    ids = torch.tensor([[101, 2924, 6165, 102]])
    expected = model.load()(input_ids=ids, output_hidden_states=True).hidden_states
    for layers in [(0,), (1, 2), (0, 3)]:
        run, blocks = Encoder(model, layers, "fp32", CPU).loaded.run, []
        with torch.nn.modules.module.register_module_forward_hook(lambda module, *_, seen=blocks: seen.append(module)):
            torch.testing.assert_close(run(ids, ids > 0), [expected[layer] for layer in layers])
        if kind != "albert":
            assert sum(block in run._blocks for block in blocks) == max(layers)


def test_half_precision_keeps_exact_rotary_frequencies(tmp_path):
    network = Encoder(Model(tiny_model(tmp_path, "llama")), (2,), "bf16", CPU).loaded.run._network
    assert {weights.dtype for weights in network.parameters()} == {torch.bfloat16}
    assert network.rotary_emb.inv_freq.dtype == torch.float32


@pytest.mark.parametrize(("name", "prompt", "start"), [(E5, None, ""), (GPT2, "Words: ", "<|endoftext|>")])
def test_a_prompt_is_read_and_not_pooled(name, prompt, start):
    model = Model(name, prompt=prompt)
    states = states_of(name, start + (prompt or "query: ") + TEXT, 2)
    torch.testing.assert_close(encoded(model, 2), torch.stack([states[3], states[3:].mean(0)]), atol=1e-3, rtol=1e-3)


def test_a_recipe_overrides_the_prompt():
    assert Model(E5, prompt="").reading == PLAIN
    assert parse_setting("prompt=[x] passage: ") == ("prompt", "[x] passage: ")
    with pytest.raises(InputError, match=r"the prompt takes 481 of the 510 tokens"):
        Model(E5, prompt="." * 480)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"prompts": {"a": "A: ", "STS": "S: "}, "default_prompt_name": "a"}, "A: "),
        ({"prompts": {"query": "Q: ", "document": "D: ", "STS": "S: "}, "default_prompt_name": None}, "S: "),
        ({"prompts": {"query": "Q: ", "passage": "P: "}}, "Q: "),
        ({"prompts": {"query": "Represent this question: ", "document": ""}}, ""),
    ],
)
def test_the_prompt_for_comparing_like_with_like_is_taken(settings, expected):
    assert own_prompt(lambda _: settings, "model") == expected


@pytest.mark.parametrize(("mode", "position"), [("cls", 0), ("lasttoken", -1)])
def test_what_sentence_transformers_saved_is_read_as_it_reads_it(mode, position, tmp_path):
    import sentence_transformers

    peer = sentence_transformers.SentenceTransformer(MINILM, prompts={"p": "topic: "}, default_prompt_name="p")
    peer[1] = type(peer[1])(384, pooling_mode=mode)
    peer.save(str(tmp_path), create_model_card=False)
    ours = encoded(Model(str(tmp_path)), 6)[1].numpy()
    np.testing.assert_allclose(normalize([ours])[0], peer.encode(TEXT), atol=1e-5)
    assert Model(str(tmp_path), "", "", "mean").reading == PLAIN
    (tmp_path / "modules.json").write_text("[{")
    with pytest.raises(InputError, match="sentence-transformers files cannot be read"):
        Model(str(tmp_path))


def test_a_table_is_extended_with_the_prompt_that_built_it(tmp_path):
    settings = SMALL | {"model": E5, "levels": "word", "texts": SENTENCES}
    prompted = staticlookup_builder.build(tmp_path / "prompted", **settings)
    assert prompted.about["recipe"]["prompt"] == "query: "
    staticlookup_builder.build(tmp_path / "bare", prompt="", **settings)
    added = staticlookup_builder.extend(tmp_path / "bare", tmp_path / "added", ["cat"])["cat"]
    manifest = json.loads((tmp_path / "bare" / "manifest.json").read_text())
    del manifest["about"]["recipe"]["prompt"], manifest["about"]["recipe"]["text_pooling"]  # as 0.1 wrote it
    (tmp_path / "bare" / "manifest.json").write_text(json.dumps(manifest))
    np.testing.assert_array_equal(
        staticlookup_builder.extend(tmp_path / "bare", tmp_path / "old", ["cat"])["cat"], added
    )
    with pytest.raises(InputError, match="a map into its space must be learned"):
        staticlookup_builder.extend(prompted, tmp_path / "other", ["cat"], prompt="")


@pytest.mark.parametrize("kind", ["llama", "unheard-of"])
def test_a_model_with_code_of_its_own_is_refused(kind, tmp_path):
    tiny_model(tmp_path, "llama")
    edit_json(tmp_path / "config.json", model_type=kind, auto_map={"AutoModel": "modeling.Bidirectional"})
    with pytest.raises(InputError, match=r"needs code of its own \(modeling.Bidirectional\)"):
        Model(str(tmp_path))


def test_a_tokenizer_is_made_from_a_sentencepiece_file(tmp_path):
    for name in ("config.json", "spiece.model"):
        shutil.copy(huggingface_hub.hf_hub_download(T5, name), tmp_path)
    assert Model(str(tmp_path)).tokenizer.ids([TEXT]) == Model(T5).tokenizer.ids([TEXT])


def test_a_missing_tokenizer_package_is_named(tmp_path):
    tiny_model(tmp_path, "bert")
    (tmp_path / "vocab.txt").write_text("[UNK]\na\n")
    (tmp_path / "tokenizer.json").unlink()
    edit_json(tmp_path / "tokenizer_config.json", tokenizer_class="BertJapaneseTokenizer", word_tokenizer_type="mecab")
    with pytest.raises(InputError, match=r"needs a package that is not installed: .*fugashi"):
        Model(str(tmp_path))


@pytest.mark.parametrize(
    ("header", "licence"), [("license: mit", "mit"), ("license: mit\ntitle: a: b", None), ("- a list", None)]
)
def test_a_card_that_cannot_be_read_gives_no_licence(header, licence, tmp_path):
    tiny_model(tmp_path, "bert")
    (tmp_path / "README.md").write_text(f"---\n{header}\n---\n")
    assert Model(str(tmp_path)).licence == licence


def test_a_gated_model_says_how_to_get_it(monkeypatch, tmp_path):
    def gated(method, path):
        raise refusal(401, "Access to this model is restricted.", "GatedRepo")

    hub = StandInHub()
    hub.busy = gated
    template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    try:
        with pytest.raises(InputError, match="is gated; accept its terms on the Hub, and sign in"):
            Model("owner/gated")
    finally:
        hub.stop()


def test_threads_that_load_at_once_all_get_their_tied_weights(tmp_path):
    model = Model(tiny_model(tmp_path, "t5"))
    expected = model.load().get_input_embeddings().weight
    with ThreadPoolExecutor(4) as threads:
        networks = list(threads.map(lambda _: model.load(), range(24)))
    assert all(network.get_input_embeddings().weight.equal(expected) for network in [*networks, model.load()])


@pytest.mark.parametrize(
    ("name", "layers"),
    [(GPT2, (10,)), ("FacebookAI/roberta-base", (1, 11)), ("google-bert/bert-base-uncased", (1, 11)), (T5, (-1,)),
     (MINILM, (-1,)), (E5, (-1,))],
)  # fmt: skip
def test_a_published_model_has_the_layers_that_the_manual_gives(name, layers):
    assert Model(name).default_layers == layers


@pytest.mark.parametrize(
    ("kind", "layers"), [("llama", (5,)), ("xlm-roberta", (1, 5)), ("albert", (1, 5)), ("t5", (-1,)), ("bert", (-1,))]
)
def test_any_model_gets_layers_by_its_kind_and_a_sentence_encoder_its_last(kind, layers, tmp_path):
    assert Model(tiny_model(tmp_path, kind, num_hidden_layers=6)).default_layers == layers
    (tmp_path / "modules.json").write_text("[]")
    assert Model(str(tmp_path)).default_layers == (-1,)


def test_a_default_build_with_gpt2_knows_related_words(tmp_path):
    pairs = [("cat", "dog"), ("river", "lake"), ("loan", "debt"), ("king", "queen"), ("anteater", "aardvark"),
             ("car", "truck"), ("bread", "cheese"), ("violin", "piano"), ("rain", "snow"), ("red", "blue")]  # fmt: skip
    words = [word for pair in pairs for word in pair]
    table = staticlookup_builder.build(tmp_path / "t", model=GPT2, vocab=words, contexts=0, levels="word", pieces=30)
    assert sum(table.most_similar(first, topn=1)[0][0] == second for first, second in pairs) >= 9


@pytest.mark.parametrize(("named", "recorded"), [({}, [2]), ({"layers": [-1]}, [-1])], ids=["default", "as 0.2.0"])
def test_a_table_records_its_layers_and_is_extended_at_them(named, recorded, tmp_path):
    model = tiny_model(tmp_path / "model", "gpt2")
    settings = {"model": model, "contexts": 0, "levels": "word", "pieces": 30, "centre": False, **named}
    work = tmp_path / "work"
    staticlookup_builder.build(tmp_path / "other", vocab=["bank"], work=work, **settings | {"layers": [1]})
    table = staticlookup_builder.build(tmp_path / "t", vocab=["bank"], work=work, **settings)
    assert table.about["recipe"]["layers"] == recorded
    both = staticlookup_builder.build(tmp_path / "both", vocab=["bank", "cat"], **settings | {"layers": recorded})
    renamed = shutil.copytree(model, tmp_path / "renamed")
    for out, folder in (("same", model), ("moved", renamed)):
        extended = staticlookup_builder.extend(table, tmp_path / out, ["cat"], model=folder)
        np.testing.assert_allclose(extended[["bank", "cat"]], both[["bank", "cat"]], atol=1e-5)
