import numpy as np
import pytest

import staticlookup
from staticlookup_builder.pipeline.evidence import contexts_of
from staticlookup_builder.teacher.model import Model, choose_pieces
from tests.builder.samples import MINILM, WORDS
from tests.tables import Part, TableData, noise, write_table, write_words

pytestmark = pytest.mark.model


@pytest.fixture
def extend(builder, tmp_path):
    def run(table, words, *flags):
        (tmp_path / "new.txt").write_text("\n".join(words))
        flags = ("--vocab", tmp_path / "new.txt", "--set", "semcor=false", *flags)
        return builder("extend", table, tmp_path / "out", *flags) or staticlookup.load(tmp_path / "out")

    return run


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_old_rows_stay_and_new_ones_join_every_level(builder, extend, sample_table, tmp_path, dtype):
    assert builder("refine", sample_table, tmp_path / "small", "--step", "pca:11", "--dtype", dtype) is None
    before, after = staticlookup.load(tmp_path / "small"), extend(tmp_path / "small", ["cat", "kitten", "pickup truck"])
    for level in ("words", "senses", "concepts", "synsets"):
        old, new = getattr(before, level), getattr(after, level)
        assert new.index_to_key[: len(old)] == old.index_to_key
        np.testing.assert_array_equal(new.vectors[: len(old)], old.vectors)
    assert after.index_to_key[len(before) :] == ["kitten", "pickup truck"]
    assert [after.most_similar(word)[0].key for word in ("kitten", "pickup truck")] == ["cat", "truck"]
    assert after.senses_of("kittens")[0].gloss == "young domestic cat"
    assert after.about["steps"][-1]["name"] == "extend"


def test_a_word_added_later_gets_the_row_that_the_build_gave_it(extend, sample_table, sample_flags, tmp_path):
    whole = staticlookup.load(sample_table)
    whole.save(tmp_path / "part", words=[word for word in WORDS if word != "river"])
    after = extend(tmp_path / "part", ["river"], "--corpus", sample_flags[sample_flags.index("--corpus") + 1])
    np.testing.assert_allclose(after["river"], whole["river"], atol=1e-4)
    assert after.lookup("river").count == len(contexts_of("river", tmp_path / "out")) == 3


def test_an_imported_table_is_joined_through_a_learned_map(extend, tmp_path, capsys):
    model = Model(MINILM)
    ids = {
        piece: number for piece, number in choose_pieces(model.tokenizer, ["x"] * 900, 3600).items() if piece.isalpha()
    }
    vectors = model.load(1).get_input_embeddings().weight[list(ids.values())].numpy()
    vectors = vectors - vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    everything = Part(list(ids), vectors[:, :200])
    write_table(
        tmp_path / "foreign",
        TableData({"words": everything.select([i for i, key in enumerate(ids) if key != "father"])}),
    )
    after = extend(tmp_path / "foreign", ["father"], "--model", MINILM, "--precision", "fp32")
    assert {"mother", "son", "brother", "parents"} & {key for key, _ in after.most_similar("father", topn=3)}
    assert (after.lookup("father").count, after.lookup("mother").count) == (0, None)
    assert "learned map" in capsys.readouterr().out


def test_a_name_in_lower_case_gets_no_second_row(extend, tmp_path):
    words = Part(["Paris", "cat"], np.eye(2, dtype=np.float32))
    write_table(tmp_path / "names", TableData({"words": words}, {"names": True}))
    assert "already" in extend(tmp_path / "names", ["paris", "cat"], "--model", MINILM)


def test_what_cannot_be_extended_is_refused(builder, extend, sample_table, tmp_path):
    assert "already" in extend(sample_table, ["cat"])
    assert "must be learned" in extend(sample_table, ["kitten"], "--set", "layers=2")
    assert "never changed" in builder("extend", sample_table, sample_table, "--vocab", tmp_path / "new.txt")
    assert not (tmp_path / "out").exists()


def test_a_word_is_named_if_skipped_and_replaced_if_asked(extend, sample_table, tmp_path, capsys):
    before = staticlookup.load(sample_table)
    extend(sample_table, ["cat", "kitten"])
    assert "new rows): cat" in capsys.readouterr().err
    (tmp_path / "corpus.txt").write_text("The cat towed a trailer of gravel down the motorway on its six wheels.\n")
    after = extend(sample_table, ["cat"], "--replace", "--corpus", tmp_path / "corpus.txt")
    assert list(after) == list(before) and after.lookup("cat").count == 1
    assert 0.3 < after.similarity("cat", before["cat"]) < 0.95
    np.testing.assert_array_equal(after["truck"], before["truck"])


def test_a_dry_run_shows_neighbours_and_writes_nothing(builder, sample_table, tmp_path, capsys):
    (tmp_path / "new.txt").write_text("kitten")
    flags = ("--vocab", tmp_path / "new.txt", "--set", "semcor=false", "--dry-run")
    assert builder("extend", sample_table, tmp_path / "out", *flags) is None
    assert "kitten: cat" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["new.txt"]


def test_poor_rows_are_never_written(extend, tmp_path, capsys):
    bundled, flags = staticlookup.load(), ("--model", MINILM, "--precision", "fp32")
    keys = [key for key in bundled.index_to_key[300:2000] if key.isalpha() and key.islower()][:900]
    write_words(tmp_path / "noise", noise(300, 32), keys[:300])
    assert "held-out words" in extend(tmp_path / "noise", ["sailor"], *flags)
    write_words(tmp_path / "foreign", bundled[keys], keys)
    after = extend(tmp_path / "foreign", ["sailor", "qzxvkj"], *flags)
    assert "sailor" in after and "qzxvkj" not in after
    assert "poor rows" in capsys.readouterr().err
