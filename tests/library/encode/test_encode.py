import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import staticlookup
from tests.library.conftest import WORDS

SMOOTHING, WORD_SHARE = 3e-4, 0.5


def unit(vector):
    return vector / (np.linalg.norm(vector) or 1)


def weighted(table, key):
    share = WORDS[key][1] / sum(frequency for _, frequency, _ in WORDS.values())
    return unit(table[key]) * SMOOTHING / (SMOOTHING + share)


def plain_encoding(table, words):
    """The slow twin, for words that all have rows."""
    total, covered = np.zeros(table.vector_size), 0
    for start in range(len(words)):
        end = max(end for end in range(start + 1, len(words) + 1) if " ".join(words[start:end]) in WORDS)
        if start >= covered:
            apart = sum(weighted(table, word) for word in words[start:end] if word in WORDS)
            whole = weighted(table, " ".join(words[start:end]))
            total += whole if end == start + 1 else whole + WORD_SHARE * apart
            covered = end
    return unit(total)


def both_ways(table, texts):
    """Each text alone, having checked that it gets the same in a batch large enough for whole-array operations."""
    alone = np.array([table.encode(text) for text in texts]).reshape(-1, table.vector_size)
    np.testing.assert_allclose(table.encode([*texts, "the cat " * 400])[:-1], alone, atol=2e-5)
    return alone


@given(st.lists(st.lists(st.sampled_from(["the", "cat", "ice", "cream", "ice cream", "москва", "u.s.", "river"]))))
def test_agrees_with_the_plain_formula(table, sentences):
    texts = [" ".join(words) for words in sentences]
    for vector, text in zip(both_ways(table, texts), texts, strict=True):
        np.testing.assert_allclose(vector, plain_encoding(table, text.split()), atol=1e-5)


@given(st.lists(st.text(st.characters(exclude_categories=[])) | st.text("icerm -,.'\n\0")))
def test_any_text_gives_a_unit_vector_or_zeros(table, imported, texts):
    for source in (table, imported):
        lengths = np.linalg.norm(source.encode([*texts, "cat " * 600]), axis=1)
        assert np.isin(lengths.round(3), [0, 1]).all()


@given(st.lists(st.lists(st.sampled_from(["a", "b", "c", "B", "a,", "(b", "\n"]), max_size=12).map(" ".join)))
def test_overlapping_phrases_are_found_alike_in_a_batch(tangled, texts):
    both_ways(tangled, texts)


@pytest.fixture(scope="module")
def tangled(words_table):
    keys = ["a", "b", "c", "a b", "b_c", "a b c", "c-a", "a a a a", "b b b b b", "c c c c c c"]
    return words_table(dict(zip(keys, np.eye(len(keys)), strict=True)))


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("a b", ["a b"]),
        ("b a", []),
        ("(A B),", ["a b"]),
        ("a, b", []),
        ("a (b", []),
        ("a b c", ["a b c"]),
        ("a b b c", ["a b", "b_c"]),
        ("b c a", ["b_c"]),
        ("c a", ["c-a"]),
        ("a a a", []),
        ("b b b b b", ["b b b b b"]),
    ],
)
def test_which_phrases_count(tangled, text, phrases):
    vector = both_ways(tangled, [text])[0]
    assert [key for key, value in zip(tangled, vector, strict=True) if value and len(key) > 1] == phrases


def test_a_phrase_does_not_run_into_the_next_text(tangled):
    assert not both_ways(tangled, ["", "a", "", "b"])[:, 3:].any()


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("The CAT!", "the cat"),
        ("“cat”—river", "cat river"),
        ("cat\0river\tdog\n", "cat river dog"),
        ("the cat’s river", "the cat river"),
        ("don't", "do not"),
        ("mice swam", "mouse swim"),
        ("cat/dog river-bank", "cat dog river bank"),
        ("the U.S., cat", "the u.s. cat"),
        ("पानी। cat", "पानी cat"),
        ("elephant/river/cat/dog elephant/river/cat/mouse", "elephant river cat " * 2 + "dog mouse"),
    ],
)
def test_texts_that_mean_the_same(table, text, same):
    np.testing.assert_allclose(*both_ways(table, [text, same]), atol=1e-5)


def test_unknown_words_count_by_their_pieces(table):
    assert table.similarity(table.encode("the aquatic"), "river") > 0.9


@pytest.fixture(scope="module")
def counting(words_table):
    """Every number has the same row."""
    number, other = np.eye(2, 512)
    return words_table({**dict.fromkeys(["4", "43", "four", "one"], number), "killed": other})


@pytest.mark.parametrize(("first", "second"), [("4", "43"), ("four", "43"), ("2012", "2013"), ("0.39%", "2.47%")])
def test_different_numbers_make_different_texts(counting, first, second):
    first, second = both_ways(counting, [f"{first} killed", f"{second} killed"])
    assert first @ second < 0.5


def test_a_number_is_the_same_however_it_is_written(counting):
    digits, *others = both_ways(counting, ["4 killed", "(4) killed", "4-killed", "Four killed"])
    assert (np.array(others) @ digits > 0.99).all()
    np.testing.assert_allclose(counting.encode("one"), counting["one"], atol=1e-6)


def test_a_cased_table_keeps_its_cases_apart(words_table):
    table = words_table({"Apple": [1, 0], "apple": [0, 1]})
    np.testing.assert_allclose(both_ways(table, ["Apple.", "apple", "APPLE"]), [[1, 0], [0, 1], [1, 0]], atol=1e-6)


@pytest.mark.parametrize("place", [0, 1500])
def test_without_frequencies_a_common_word_still_counts_for_little(words_table, place):
    """Found by its early row where the rows are in order of frequency, and by its shortness where they are not."""
    keys = [f"{i:06}" if place else str(i) for i in range(2000)]
    keys.insert(place, "of")
    table = words_table({**dict.fromkeys(keys, (1, 0)), "elephant": (0, 1)})
    common, rare = table.encode("of elephant")
    assert 0 < common / rare < (0.2 if place else 0.05)


def test_what_was_encoded_before_makes_no_difference(table, folder):
    fresh = staticlookup.load(folder)
    fresh.encode("ice\0")
    np.testing.assert_allclose(both_ways(fresh, ["ice cream"]), both_ways(table, ["ice cream"]))


def test_shapes(table):
    assert table.encode("cat").shape == (32,)
    assert table.encode([]).shape == (0, 32)
    assert table.encode(np.array(["cat", "dog"])).shape == table.encode(iter(["cat", "dog"])).shape == (2, 32)
    assert not table.encode(["", "?!"] * 100).any()


def test_small_batches_and_a_full_cache_change_nothing(table, folder, monkeypatch):
    texts = [f"The cat{i % 70} on an ice cream, {i} river" for i in range(600)]
    expected = both_ways(table, texts)
    monkeypatch.setattr("staticlookup._encode.word_rows._BATCH_CHARACTERS", 3000)
    monkeypatch.setattr("staticlookup._encode.word_rows._MOST_BYTES", 60_000)
    np.testing.assert_allclose(staticlookup.load(folder).encode(texts), expected, atol=1e-5)


def test_a_phrase_counts_at_any_row(words_table, monkeypatch):
    monkeypatch.setattr("staticlookup._lookup.typos.SEARCHED_KEYS", 5)
    fillers = {f"filler{i}": [1, 1, 0] for i in range(10)}
    table = words_table({"hot": [1, 0, 0], "dog": [0, 1, 0], **fillers, "hot_dog": [0, 0, 1]})
    assert table.encode("hot dog")[2] > 0.9
    assert (table.encode(["a hot dog"] * 200)[:, 2] > 0.9).all()
