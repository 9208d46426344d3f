"""The step `sentence-rows` with a real teacher, and what becomes of its rows as the table is changed."""

import itertools
import json
import sys
from importlib.metadata import entry_points

import numpy as np
import pytest

import staticlookup
import staticlookup_builder
from staticlookup import InputError, TableError
from staticlookup_builder.refine import parse_steps, refine_table
from staticlookup_builder.refine.sentence_rows import with_rows_for_new_words
from tests.builder.refine.tables import unit
from tests.builder.samples import MINILM
from tests.tables import Part, noise, read_table, table_of, write_table

pytestmark = pytest.mark.model

WHO = ["the cat", "the kitten", "the dog", "a puppy", "the banker", "an investor", "the doctor", "a nurse"]
DOES = ["sleeps", "naps", "eats", "does not run", "can not sing", "talks", "speaks", "tries to do it"]
WHERE = ["by the river", "near a stream", "in the car", "in an automobile", "at 12", "with ice cream"]
TEXTS = [" ".join(parts) for parts in itertools.product(WHO, DOES, WHERE)]
KEYS = [*sorted({word for text in TEXTS for word in text.split()}), "unseen", "Cat", *(f"word{i}" for i in range(200))]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The word rows are noise, so whatever the sentence rows know is the teacher's."""
    folder = tmp_path_factory.mktemp("sentence-rows")
    (folder / "corpus.txt").write_text("\n".join(TEXTS))
    write_table(folder / "words", table_of(noise(len(KEYS), 48), KEYS))
    step = f"sentence-rows:{folder / 'corpus.txt'},model={MINILM},epochs=60,word-share=0.2,work={folder / 'work'}"
    refine_table(folder / "words", folder / "trained", [step])
    return folder


@pytest.fixture(scope="module")
def trained(folder):
    return staticlookup.load(folder / "trained")


def cosine(table, first, second):
    return float(np.vecdot(*table.encode([first, second])))


def test_encode_learns_from_the_teacher_and_the_words_stay(folder, trained):
    before, step = staticlookup.load(folder / "words"), trained.about["steps"][-1]
    assert step["findings"]["held_out_cosine_after"] > max(0.85, step["findings"]["held_out_cosine_before"] + 0.1)
    alike, unlike = (
        cosine(trained, "kitten naps in an automobile", text)
        for text in ("cat sleeps in the car", "nurse talks by the river")
    )
    assert alike > unlike + 0.3
    assert np.array_equal(before.vectors, trained.vectors) and before.digest != trained.digest
    assert str(folder) not in str(trained.about) and len(step["settings"]["revision"]) == 40


@pytest.mark.parametrize("word", ["river", "nurse", "unseen"])
def test_a_texts_vector_is_comparable_with_the_word_rows(trained, word):
    assert word in [key for key, _ in trained.most_similar(trained.encode(word), topn=3)]


def test_tied_keys_stay_equal(trained):
    assert cosine(trained, "doesn't run", "does not run") == pytest.approx(1, abs=1e-3)
    assert cosine(trained, "at twelve", "at 12") == pytest.approx(1, abs=1e-3)


def test_a_batch_in_threads_is_its_texts_one_by_one(trained):
    texts = [*TEXTS, "", "é <b>x</b>"] * 6
    assert np.array_equal(trained.encode(texts), [trained.encode(text) for text in texts])


def test_the_rows_move_with_the_table_and_a_subset_drops_them(trained, tmp_path):
    turned = trained.save(tmp_path / "turned", dimensions=48)
    first, second = (table.encode(TEXTS[::40]) for table in (trained, turned))
    np.testing.assert_allclose(first @ first.T, second @ second.T, atol=0.02)
    assert turned.most_similar(turned.encode("unseen"))[0].key == "unseen"
    staticlookup_builder.compact(trained, tmp_path / "compact")
    assert "encoder" in read_table(tmp_path / "compact").extras
    subset = trained.save(tmp_path / "subset", words=["cat", "dog"])
    np.testing.assert_allclose(subset.encode("cat"), unit(subset["cat"]), atol=1e-6)


def test_added_words_and_phrases_count(folder, trained, tmp_path):
    data = read_table(folder / "trained")
    new = Part(["kubelet", "River", "cat nurse stream"], noise(3, 48, seed=1))
    write_table(tmp_path / "out", with_rows_for_new_words(data.with_rows({"words": new}), len(KEYS)))
    table = staticlookup.load(tmp_path / "out")
    assert [table.most_similar(table.encode(key))[0].key for key in new.keys] == new.keys
    np.testing.assert_allclose(table.encode(TEXTS), trained.encode(TEXTS), atol=1e-5)


def test_model2vec_and_sentence_transformers_load_the_export(folder, trained, tmp_path, monkeypatch):
    from model2vec import StaticModel
    from sentence_transformers import SentenceTransformer

    def export(table, out):
        monkeypatch.setattr(sys, "argv", ["staticlookup", "convert", str(table), str(out), "--to", "model2vec"])
        with pytest.raises(SystemExit) as stop:
            entry_points(group="console_scripts")["staticlookup"].load()()
        return stop.value.code

    assert not export(folder / "trained", tmp_path / "model")
    texts = ["The kitten doesn’t run!", "nurse, at 12", "unseen"]
    for model in (StaticModel.from_pretrained(tmp_path / "model"), SentenceTransformer(str(tmp_path / "model"))):
        np.testing.assert_allclose(model.encode(texts), trained.encode(texts), atol=1e-4)
    assert "new or empty folder" in export(folder / "trained", tmp_path / "model")
    assert "no sentence rows" in export(folder / "words", tmp_path / "other")


@pytest.mark.parametrize("name", ["keys", "codes", "scales"])
def test_damaged_rows_are_refused(folder, tmp_path, name):
    data = read_table(folder / "trained")
    data.extras["encoder"][name] = data.extras["encoder"][name][:-1]
    write_table(tmp_path / "damaged", data)
    with pytest.raises(TableError, match=r"encoder\.safetensors is damaged"):
        staticlookup.load(tmp_path / "damaged").encode("cat")


def test_a_missing_or_tiny_corpus_is_refused(folder, tmp_path):
    with pytest.raises(InputError, match=r"step sentence-rows: .*nowhere"):
        parse_steps([f"sentence-rows:{tmp_path / 'nowhere'}"])
    (tmp_path / "tiny.txt").write_text("The cat sleeps.\n" * 200)
    with pytest.raises(InputError, match="1 distinct sentences, and it takes 100"):
        refine_table(folder / "words", tmp_path / "out", [f"sentence-rows:{tmp_path / 'tiny.txt'}"])


def test_added_senses_give_their_terms_a_meaning_in_rows_of_four_bits(folder, trained, tmp_path):
    (tmp_path / "senses.tsv").write_text("lemma\tdefinition\nzorp|word1 word2\ta kitten or cat that sleeps and naps\n")
    settings = f"senses={tmp_path / 'senses.tsv'},dtype=int4,model={MINILM},epochs=60,work={folder / 'work'}"
    refine_table(folder / "words", tmp_path / "out", [f"sentence-rows:{folder / 'corpus.txt'},{settings}"])
    table = staticlookup.load(tmp_path / "out")
    for term in ("zorp", "word1 word2"):
        assert cosine(table, term, "the cat sleeps") > cosine(table, term, "the banker talks") + 0.2
    assert table.guessed_words("zorp") == []
    sizes = [(each / "encoder.safetensors").stat().st_size for each in (tmp_path / "out", folder / "trained")]
    assert sizes[0] < 0.65 * sizes[1]
    assert json.loads((tmp_path / "out" / "manifest.json").read_text())["format_version"] == 4
    copy = table.save(tmp_path / "copy")
    np.testing.assert_allclose(copy.encode(TEXTS), table.encode(TEXTS), atol=1e-5)
