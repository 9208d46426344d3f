"""Whole builds through the command line, with a real model and real WordNet."""

import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

import staticlookup
from staticlookup_builder.corpus.stream import Corpus
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.model import Model
from tests.builder.samples import MINILM, MONEY, RIVER, SENTENCES, WORDS, overridden, spans_of

pytestmark = pytest.mark.model

WORDS_ONLY = ("--levels", "word")
SHALLOW = ("--set", "layers=1", "--set", "pieces=20")


@pytest.fixture
def build(builder, sample_flags, sample_table, tmp_path):
    """It starts from the sample table's work, so it encodes only what its flags change."""
    shutil.copytree(sample_table.with_name("table.work"), tmp_path / "table.work")

    def run(*flags, name="table"):
        assert builder("build", tmp_path / name, *overridden(sample_flags, flags)) is None
        return staticlookup.load(tmp_path / name)

    return run


def test_every_key_gets_a_row_and_a_count(sample_table):
    table = staticlookup.load(sample_table)
    assert sorted(table) == sorted(WORDS)
    assert table.index_to_key[0] == "bank"
    counts = {word: table.lookup(word).count for word in ("bank", "cat", "ice cream", "aardvark", "u")}
    assert counts == {"bank": 7, "cat": 1, "ice cream": 3, "aardvark": 0, "u": 0}
    for level in (table.words, table.senses, table.concepts, table.synsets):
        assert np.linalg.norm(level.vectors, axis=1).min() > 0.5


def test_neighbours_make_sense_at_every_level(sample_table):
    table = staticlookup.load(sample_table)
    assert table.most_similar("dog")[0].key == "puppy"
    assert table.most_similar("car")[0].key == "truck"
    assert table.most_similar("river", level="synset")[0].key == "river.n.01"
    assert table.disambiguate("bank", "she sat on the river bank", pos="n")[0].synset == "bank.n.01"
    assert [table.lookup(text).how for text in ("Cat", "icecream", "mice", "zebra")] == [
        "case",
        "variant",
        "lemma",
        "composed",
    ]


def test_occurrences_go_to_their_senses(sample_table, contexts_of):
    given = contexts_of("bank", sample_table)
    assert {given[text] for text in MONEY} == {"bank%1:14:00::"}
    assert {given[text] for text in RIVER if text in given} == {"bank%1:17:01::"}
    table = staticlookup.load(sample_table)
    assert table.synsets.lookup("bank.n.01").count == 4, "with the inflection 'banks'"
    assert {table.senses.lookup(sense.key).count for sense in table.senses_of("u")} == {0}


def test_concepts_pool_strict_synonyms(sample_table):
    concepts = staticlookup.load(sample_table).concepts
    assert (concepts.lookup("car.n.01").count, concepts.lookup("aardvark.n.01").count) == (2, 0)


def test_uncertain_occurrences_count_for_the_word_alone(build):
    table = build("--levels", "word,sense", "--set", "sense_confidence=1")
    assert table.lookup("bank").count == 7
    assert {table.senses.lookup(sense.key).count for sense in table.senses_of("bank")} == {0}
    assert table.senses_of("bank")[0].gloss.startswith("sloping land")


def test_the_contexts_command_shows_sentences_under_their_senses(builder, sample_table, capsys):
    assert builder("contexts", "Bank", "--table", sample_table) is None
    shown = capsys.readouterr().out
    assert "sloping land" in shown
    assert "The [bank] approved the loan" in shown
    assert "not among the words" in builder("contexts", "zebra", "--table", sample_table)


def test_the_manifest_records_sources_and_no_local_path(sample_table):
    text = (sample_table / "manifest.json").read_text()
    about = json.loads(text)["about"]
    assert (about["model"]["id"], len(about["model"]["revision"]), about["wordnet"]["version"]) == (MINILM, 40, "3.0")
    assert [entry["name"] for entry in about["corpus"]] == ["corpus.txt"]
    assert str(sample_table.parents[1]) not in text


@pytest.mark.parametrize("aggregation", ["mean", "max"])
def test_the_thesis_recipe_is_the_plain_aggregate_of_contexts(build, aggregation):
    table = build("--recipe", "thesis", *WORDS_ONLY, "--layers", "2", "--set", f"aggregation={aggregation}")
    pairs = [(text, "river") for text in SENTENCES if " river" in text]
    vectors, _ = Encoder(Model(MINILM), (2,), "fp32", torch.device("cpu")).encode(spans_of(*pairs))
    np.testing.assert_allclose(table["river"], getattr(np, aggregation)(vectors.numpy(), axis=0), atol=1e-4)
    assert np.linalg.norm(table["aardvark"]) > 0


@pytest.mark.parametrize(
    "settings",
    [
        ["special_tokens=none"],
        ["special_tokens=input"],
        ["embedding_weight=1"],
        ["context=window", "window=2"],
        ["pooling=last"],
    ],
    ids=" ".join,
)
def test_each_source_and_setting_changes_the_rows(build, settings):
    plain = build(*WORDS_ONLY)["ice cream"]
    changed = build(*WORDS_ONLY, *(flag for setting in settings for flag in ("--set", setting)))
    assert np.abs(changed["ice cream"] - plain).max() > 1e-3
    assert changed.similarity("dog", "puppy") > changed.similarity("dog", "loan")


def test_post_processing_reruns_with_no_model_and_moves_every_level(build, monkeypatch):
    plain = build()
    monkeypatch.setattr(Model, "load", None)
    reduced = build("--set", "remove_top=1", "--set", "dimensions=8", "--set", "power=0")
    spread = np.linalg.svd(reduced.vectors, compute_uv=False)
    np.testing.assert_allclose(spread, spread[0], rtol=1e-3)
    mean = plain.vectors.mean(axis=0)
    fitted_on_words = np.linalg.lstsq(plain.vectors - mean, reduced.vectors, rcond=1e-4)[0]
    for level in ("senses", "concepts", "synsets"):
        expected = (getattr(plain, level).vectors - mean) @ fitted_on_words
        np.testing.assert_allclose(getattr(reduced, level).vectors, expected, atol=1e-3)


def test_nothing_after_encoding_causes_a_scan_or_an_encoding(build, monkeypatch):
    common = ("--common-words", "3", *SHALLOW)
    plain = build(*common)
    monkeypatch.setattr(Corpus, "scan", None)
    monkeypatch.setattr(Model, "load", None)
    later = ["centre=false", "power=2", "unspell=1", "gloss_weight=3", "example_weight=0", "half_weight_contexts=5"]
    later += ["minor_below=2", "dtype=int8", 'steps=["abtt:1"]']
    changed = build(*common, *(part for setting in later for part in ("--set", setting)))
    assert not np.allclose(changed["bank"], plain["bank"], atol=0.01)


def test_a_recipe_may_end_in_steps(build):
    table = build(*WORDS_ONLY, "--set", "steps=pca:4", "--set", "dtype=int8")
    assert (table.vector_size, [step["name"] for step in table.about["steps"]]) == (4, ["pca"])


def test_any_language_builds_without_wordnet(builder, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    (tmp_path / "c.txt").write_text("Die Katze schläft. Die Кошка \u200b schläft auch.", encoding="utf-8")
    (tmp_path / "v.txt").write_text("\u200b\nKatze", encoding="utf-8")
    flags = ["--model", MINILM, "--corpus", tmp_path / "c.txt", "--vocab", tmp_path / "v.txt", "--set", "pieces=0"]
    assert builder("build", tmp_path / "t", *flags, "--common-words", 2, *WORDS_ONLY) is None
    assert list(staticlookup.load(tmp_path / "t")) == ["die", "schläft", "Katze"]
    assert r"no pieces: ['\u200b']" in capsys.readouterr().err
    assert "no WordNet" in builder("build", tmp_path / "u", *flags)


def test_published_sense_vectors_decide_through_their_own_model(build, tmp_path, contexts_of):
    examples = spans_of((RIVER[0], "bank"), (MONEY[0], "bank"))
    vectors, _ = Encoder(Model(MINILM), (3, 4, 5, 6), "fp32", torch.device("cpu")).encode(examples)
    # Two rare senses stand in for the two meanings, so that only this file can have chosen them.
    keys = ["bank%1:04:00::", "bank%2:40:00::"]
    rows = [" ".join([key, *map(str, vector.tolist() * 2)]) for key, vector in zip(keys, vectors, strict=True)]
    (tmp_path / "ares.txt").write_text("\n".join(["2 768", *rows]))
    settings = f"sense_vectors={tmp_path / 'ares.txt'}", f"sense_model={MINILM}", "sense_prior=0"
    build(*SHALLOW, *(part for setting in settings for part in ("--set", setting)))
    given = contexts_of("bank", tmp_path / "table")
    assert [{given[text] for text in texts if text in given} for texts in (RIVER, MONEY)] == [{key} for key in keys]


@pytest.mark.parametrize("flags", [("--layers", "2"), ("--contexts", "1"), ("--set", "aggregation=min")], ids=" ".join)
def test_a_changed_setting_reuses_no_stale_shard(build, flags):
    build(*(usual := (*WORDS_ONLY, *SHALLOW)))
    np.testing.assert_array_equal(build(*usual, *flags).vectors, build(*usual, *flags, name="fresh").vectors)


def test_a_changed_corpus_and_a_damaged_shard_are_redone(build, tmp_path):
    (extra := tmp_path / "extra.txt").write_text("The aardvark digs.")
    expected = build(*WORDS_ONLY, *SHALLOW, "--corpus", extra).vectors
    for path in tmp_path.glob("table.work/*/*"):
        path.write_bytes(path.read_bytes()[:-40] + b"\x01" * 40)
    np.testing.assert_array_equal(build(*WORDS_ONLY, *SHALLOW, "--corpus", extra).vectors, expected)
    extra.write_text("The aardwolf digs.")
    assert build(*WORDS_ONLY, *SHALLOW, "--corpus", extra).lookup("aardvark").count == 0


def test_a_dry_run_counts_tokens_and_writes_nothing(builder, sample_flags, tmp_path, capsys):
    assert builder("build", tmp_path / "t", *sample_flags, *WORDS_ONLY, "--layers", "1", "--dry-run") is None
    shown = capsys.readouterr().out
    assert all(part in shown for part in ("12 words", "pieces 900", "time:", "disk:"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--corpus", "nowhere.txt"], "nowhere.txt: no such file"),
        (["--vocab", "nowhere.txt"], "nowhere.txt: No such file"),
        (["--model", "./no/such/model"], "'./no/such/model' is not a model"),
        (["--layers", "7"], "layer 7 is out of range"),
        (["--set", "layer=1"], "unknown recipe key 'layer'"),
        (["--recipe", "theses"], "neither a file nor one of"),
        (["--levels", "words"], "levels = 'words'"),
        (["--set", "dimensions=385"], "do not fit the 384 dimensions"),
        (["--set", "steps=abbt"], "unknown step"),
        (["--precision", "int8", "--layers", "0"], "int8 needs"),
    ],
    ids=str,
)
def test_bad_input_is_refused_before_any_work(builder, sample_flags, tmp_path, flags, message):
    assert message in builder("build", tmp_path / "t", *overridden(sample_flags, flags))
    assert not list(tmp_path.iterdir())


def test_a_model_with_no_weights_is_refused_before_the_scan(builder, sample_flags, tmp_path):
    shutil.copytree(Model(MINILM).folder, tmp_path / "model", ignore=shutil.ignore_patterns("*.safetensors", "*.bin"))
    assert "weights cannot be loaded" in builder(
        "build", tmp_path / "t", *overridden(sample_flags, ["--model", tmp_path / "model"])
    )
    save_file({"other.weight": np.zeros(1)}, tmp_path / "model" / "model.safetensors")
    assert "its files lack" in builder(
        "build", tmp_path / "t", *overridden(sample_flags, ["--model", tmp_path / "model"])
    )
    assert not (tmp_path / "t.work").exists()


def test_a_model_of_several_towers_is_refused(builder, sample_flags, tmp_path):
    shutil.copytree(Model(MINILM).folder, tmp_path / "model", ignore=shutil.ignore_patterns("*.safetensors", "*.bin"))
    (tmp_path / "model" / "config.json").write_text('{"model_type": "clip"}')
    assert "is a clip, not one stack" in builder(
        "build", tmp_path / "t", *overridden(sample_flags, ["--model", tmp_path / "model"])
    )


@pytest.mark.parametrize("occupied", ["t", "t.work"])
def test_other_files_are_never_overwritten(builder, sample_flags, tmp_path, occupied):
    (tmp_path / occupied).mkdir()
    (notes := tmp_path / occupied / "README.md").write_text("mine")
    assert occupied in builder("build", tmp_path / "t", *sample_flags)
    assert sorted(tmp_path.rglob("*")) == [notes.parent, notes]
    assert notes.read_text() == "mine"
