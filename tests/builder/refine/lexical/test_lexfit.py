import math

import numpy as np
import pytest
import torch

import staticlookup
import staticlookup_builder
from staticlookup.evaluate import evaluate
from staticlookup_builder.refine.chain import parse_settings
from staticlookup_builder.refine.lexical.lexfit import LexFit, WordEncoder, ranking_loss, save_tuned
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.model import Model
from staticlookup_builder.teacher.tokenizer import WHOLE, Spans
from tests.builder.refine.tables import write_lines
from tests.builder.samples import MINILM, tiny_model


def test_a_word_is_no_rival_of_itself_or_its_other_synonyms():
    vectors = torch.ones(3, 2, 1)
    assert ranking_loss(vectors, np.array([[0, 1], [2, 3], [4, 5]])) == pytest.approx(math.log(5))
    # Word 0 has three synonyms and so no rival; each of those has the other two.
    assert ranking_loss(vectors, np.array([[0, 1], [0, 2], [0, 3]])) == pytest.approx(math.log(3) / 2)


@pytest.fixture(scope="module")
def model():
    return Model(MINILM)


@pytest.mark.model
@pytest.mark.parametrize(
    ("kind", "prompt", "pooling"),
    [("bert", "", "mean"), ("bert", "query: ", "first"), ("llama", "", "last"), ("t5", "", "mean")],
)
def test_a_build_reads_the_saved_model_as_the_tuning_read_it(tmp_path, kind, prompt, pooling):
    source = tiny_model(tmp_path / "source", kind)
    (tmp_path / "source/README.md").write_text("---\nlicense: mit\n---\n", encoding="utf-8")
    model, cpu = Model(source, "", prompt, pooling), torch.device("cpu")
    words, rows = ["cat", "unhappiness", "ice cream", "dog"], np.array([[1, 0], [3, 2], [0, 0]])
    encoder = WordEncoder(model, 2, words, cpu)
    with torch.no_grad():
        encoder.network.get_input_embeddings().weight.neg_()
    save_tuned(encoder.network, model, {"name": "lexfit"}, tmp_path / "tuned")
    tuned = Model(str(tmp_path / "tuned"))
    built, _ = Encoder(tuned, (2,), "fp32", cpu).encode(Spans.of(words, [(i, WHOLE, WHOLE) for i in range(4)]))
    np.testing.assert_allclose(encoder(rows).detach(), torch.nn.functional.normalize(built)[rows], atol=1e-5)
    assert (tuned.depth, tuned.licence, tuned.config.staticlookup_steps) == (2, "mit", [{"name": "lexfit"}])


@pytest.mark.model
def test_wordnet_gives_its_short_words(model):
    lexfit = parse_settings(LexFit, "pieces=1")
    words = set(lexfit.vocabulary(model))
    assert {"car", "automobile"} <= words and not {"motorcar", "ice cream"} & words
    assert lexfit.supervision == {"wordnet-relations"}


@pytest.mark.model
def test_a_table_from_the_tuned_model_knows_the_pairs_and_says_so(builder, model, tmp_path):
    words = [model.tokenizer.backend.id_to_token(i) for i in range(3000, 3200)]
    words = [word for word in words if word.isalpha()][:90]
    pairs = list(zip(words[::2], words[1::2], strict=True))
    files = {"synonyms": pairs, "antonyms": [("hot", "cold")], "without": [pairs[0][::-1]]}
    settings = [f"{name}={write_lines(tmp_path / f'{name}.tsv', rows)}" for name, rows in files.items()]
    flags = [item for setting in (*settings, "layers=1", "epochs=8", "rate=0.002") for item in ("--set", setting)]
    assert builder("lexfit", MINILM, tmp_path / "tuned", *flags) is None

    def cosines(name, source, **more):
        table = staticlookup_builder.build(
            tmp_path / name,
            model=str(source),
            vocab=[*words, "hot", "cold"],
            levels=["word"],
            contexts=0,
            pieces=0,
            **more,
        )
        return np.array([table.similarity(*pair) for pair in [*pairs, ("hot", "cold")]])

    before, after = cosines("before", MINILM, layers=[1]), cosines("after", tmp_path / "tuned")
    assert np.median(after[1:-1]) > np.median(before[1:-1]) + 0.25
    assert after[0] < np.median(after[1:-1]) - 0.2 and after[-1] < before[-1] - 0.1
    rated = write_lines(tmp_path / "rated.tsv", [(*pair, i) for i, pair in enumerate(pairs)])
    [result] = evaluate(staticlookup.load(tmp_path / "after"), rated).results
    assert result.knowledge == ("pair-files",)
    assert any("lexfit used word relations" in note and "without.tsv" in note for note in result.notes)


@pytest.mark.model
@pytest.mark.parametrize(
    ("out", "setting", "message"),
    [
        (".", "seed=1", "needs a new or empty folder"),
        ("new", "layers=40", "layer 40 is out of range"),
        ("new", "layer=2", "no setting 'layer'"),
        ("new", "synonyms={pairs}", "needs 40 pairs of synonyms that the model can read, found 1"),
    ],
)
def test_mistakes_are_refused_and_leave_nothing(builder, tmp_path, out, setting, message):
    pairs = write_lines(tmp_path / "pairs.tsv", [("car", "auto")])
    assert message in builder("lexfit", MINILM, tmp_path / out, "--set", setting.format(pairs=pairs))
    assert list(tmp_path.iterdir()) == [pairs]
