from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import staticlookup
from staticlookup import InputError
from staticlookup_builder.runtime.ragged import pack_lines
from staticlookup_builder.train.optimise import sentence_sums
from tests.builder.refine.tables import findings, refined, unit, words
from tests.tables import Part, TableData, noise, table_of, write_table

KEYS = ["ice cream", "the", "not", "do", "Paris", "mouse", "ice", "cream", "well", "known", "U.S."]
CHUNKS = ["The", "ice cream", "(paris),", "mice", "don't", "well-known", "mouse's", "U.S.", "zork", "—", "ice/cream"]


def encoded(folder, data, texts):
    write_table(folder, data)
    return staticlookup.load(folder).encode(texts)


def with_sentences(data, texts, vectors):
    text = pack_lines(texts)
    return replace(data, extras={"sentences": {"vectors": vectors.astype(np.float16), "text": text}})


@settings(max_examples=10)
@given(st.lists(st.lists(st.sampled_from(CHUNKS), max_size=8).map(" ".join), min_size=1, max_size=8))
def test_the_sums_foretell_what_encode_gives_for_other_word_rows(tmp_path_factory, texts):
    vectors = noise(len(KEYS), 8)
    parts = {
        "words": Part(KEYS, vectors, {"frequency": np.arange(len(KEYS), 0, -1) * 50}),
        "pieces": Part(["z", "##ork", "[UNK]"], noise(3, 8, seed=2)),
        "forms": Part(["mice"], None, texts={"lemmas": ["n:mouse"]}),
    }
    data = TableData(parts, {"corpus_words": 100_000})
    weights, rest = sentence_sums(data, texts)
    other = noise(len(KEYS), 8, seed=1)
    wanted = encoded(tmp_path_factory.mktemp("table"), data.with_vectors(words=other), texts)
    np.testing.assert_allclose(unit(weights @ unit(other) + rest), wanted, atol=1e-4)


@pytest.fixture
def lesson(tmp_path):
    """A student whose rows are its teacher's plus noise, and sentences of the first 90 words that it has not seen."""
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{i}" for i in random.integers(90, size=6)) for _ in range(4100)]
    teacher = noise(100, 16)
    vectors = encoded(tmp_path / "teacher", table_of(teacher), texts)
    student = with_sentences(table_of(teacher + noise(100, 16, seed=1)), texts[100:], vectors[100:])
    return student, texts[:100], vectors[:100]


def test_encode_comes_to_predict_the_teacher_on_unseen_sentences(lesson, tmp_path):
    student, texts, wanted = lesson
    result = refined(student, "distil:epochs=10")
    before, after = (np.vecdot(encoded(tmp_path / "t", each, texts), wanted).mean() for each in (student, result))
    assert before < 0.8 < 0.97 < after
    assert findings(result)["held_out_cosine_after"] == pytest.approx(after, abs=0.02)
    np.testing.assert_array_equal(words(result)[90:], words(student)[90:])


def test_the_anchor_limits_the_change(lesson):
    student = lesson[0]
    free, held = (np.vecdot(unit(words(refined(student, f"distil:{a}"))), unit(words(student))) for a in (0, 500))
    assert free.mean() < 0.95 < held.mean()


def test_too_few_sentences_are_refused():
    with pytest.raises(InputError, match="the table kept 2 sentences"):
        refined(with_sentences(table_of(noise(9, 4)), ["w1", "w2"], noise(2, 4)), "distil")
