import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import staticlookup
from staticlookup import InputError, UnknownKeyError
from tests.tables import Part, TableData


@pytest.mark.parametrize(
    ("text", "key", "how"),
    [
        ("cats", "cats", "exact"),
        ("Cats", "cats", "case"),
        ("МОСКВА", "москва", "case"),
        ("U.S.", "u.s.", "case"),
        ("Ice-Cream", "ice cream", "variant"),
        ("ice_cream", "ice cream", "variant"),
        ("icecream", "ice cream", "variant"),
        ("ice\u00a0\tcream", "ice cream", "variant"),
        ("ice\u2011cream", "ice cream", "variant"),
        (" cat\n", "cat", "variant"),
        ('"cat!"', "cat", "variant"),
        ("ｃａｔ", "cat", "variant"),
        ("café", "cafe", "variant"),
        ("cafe\u0301", "cafe", "variant"),
        ("flavour", "flavor", "variant"),
        ("पानी।", "पानी", "variant"),
        ("mice", "mouse", "lemma"),
        ("Mice.", "mouse", "lemma"),
        ("ice-creams", "ice cream", "lemma"),
        ("swam", "swim", "lemma"),
    ],
)
def test_the_row_and_how_it_was_found(table, text, key, how):
    match = table.lookup(text)
    assert (match.key, match.how, match.parts) == (key, how, ())
    np.testing.assert_array_equal(match.vector, table[key])


def test_each_casing_finds_its_own_row_and_any_other_the_commonest(words_table):
    table = words_table({"Apple": [1, 0], "apple": [0, 1], "Émile": [1, 1]})
    assert [table.lookup(text).key for text in ("Apple", "apple", "APPLE")] == ["Apple", "apple", "Apple"]
    assert table.lookup("émile").key == "Émile"


def test_case_comes_before_spelling(words_table):
    table = words_table({"recover": [1, 0], "re-cover": [0, 1], "New_York": [1, 1], "new_york": [2, 1]})
    found = [table.lookup(text).key for text in ("Re-cover", "re cover", "RECOVER", "new york", "New York")]
    assert found == ["re-cover", "re-cover", "recover", "new_york", "New_York"]


@pytest.mark.parametrize(("text", "key"), [("four", "for"), ("prise", "prize"), ("us", "u"), ("news", "new")])
def test_look_alikes_are_not_passed_off_as_variants(words_table, text, key):
    assert words_table({key: [1, 0]}).lookup(text).how == "composed"


def test_count_is_known_only_where_the_table_has_it(table, imported):
    assert table.lookup("Swam").count == 140
    assert table.lookup("aquatic").count is None
    assert imported.lookup("cat").count is None


@pytest.mark.parametrize("source", ["table", "imported"])
@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("elephnat", "elephant"),
        ("elefant", "elephant"),
        ("Rivr", "river"),
        ("масква", "москва"),
        ("playfulness", "play"),
        ("the elephant's", "elephant"),
        ("the elephnat", "elephant"),
    ],
)
def test_composed_text_lands_near_its_word(request, source, text, meant):
    table = request.getfixturevalue(source)
    match = table.lookup(text)
    assert (match.how, match.key) == ("composed", None)
    assert meant in match.parts
    assert table.most_similar(match.vector)[0].key == meant


def test_a_word_that_is_a_piece_and_a_number_are_not_typos(store, table_data, words_table):
    words = Part(["aquas"], table_data.parts["words"].matrix[:1])
    table = staticlookup.load(store(TableData({"words": words, "pieces": table_data.parts["pieces"]})))
    assert table.lookup("aqua").parts == ("aqua",)
    assert table.lookup("aquaz").parts[0] == "aquas"
    assert words_table({"1990": [1, 0]}).lookup("1890").parts == ()


def test_pieces_are_the_longest_that_fit(table):
    match = table.lookup("Aquatic")
    assert match.parts == ("aqua", "##tic")
    assert table.similarity(match.vector, "river") > 0.9


@pytest.mark.parametrize("source", ["table", "imported"])
def test_words_it_knows_nothing_of_are_not_synonyms(request, source):
    table = request.getfixturevalue(source)
    assert table.similarity(table.lookup("中文").vector, table.lookup("日本").vector) < 0.8


@given(st.text(st.characters(exclude_categories=[])), st.characters(categories=["L", "N"]), st.text(max_size=5))
def test_any_text_with_a_letter_or_digit_is_answered(table, imported, before, letter, after):
    for source in (table, imported):
        vector = source.lookup(before + letter + after).vector
        assert vector.dtype == np.float32
        assert 0.5 < np.linalg.norm(vector) < 3
        np.testing.assert_array_equal(vector, source.lookup(before + letter + after).vector)


@pytest.mark.parametrize("text", ["x" * 200_000, "zq7 " * 50_000, "a'" * 50_000], ids=["word", "words", "apostrophes"])
def test_very_long_text(table, text):
    assert table.lookup(text).how == "composed"


@pytest.mark.parametrize("text", ["", " ", "?!", "--"])
def test_text_with_no_letter_or_digit_is_unknown(table, text):
    with pytest.raises(UnknownKeyError):
        table.lookup(text)


def test_other_levels_match_but_do_not_compose(table):
    assert table.synsets.lookup("Cat.n.01").count == 5
    match = table.senses.lookup("bank")
    assert (match.key, match.how) == ("bank%1:17:01::", "lemma")
    for level, text in ((table.synsets, "cat.n.02"), (table.senses, "bank%1:99:00::")):
        with pytest.raises(UnknownKeyError):
            level.lookup(text)


@given(st.lists(st.sampled_from(["cat", "Cats", "mice", "ice_cream", "zzqx", "big cat"])))
def test_a_batch_agrees_with_looking_each_up(table, texts):
    found, each = table.lookup_batch(iter(texts)), list(map(table.lookup, texts))
    assert (found.keys, found.how) == ([match.key for match in each], [match.how for match in each])
    assert found.vectors.shape == (len(texts), table.vector_size)
    assert found.vectors.tolist() == [match.vector.tolist() for match in each]


def test_a_batch_marks_what_has_no_vector(table):
    found = table.lookup_batch(["?!", "cat"])
    assert (found.keys, found.how, found.vectors.any(axis=1).tolist()) == ([None, "cat"], ["missing", "exact"], [0, 1])
    assert table.synsets.lookup_batch(["dog.n.01"]).how == ["missing"]
    for bad, message in (("cat", "should be a list"), (["cat", None], "position 1")):
        with pytest.raises(InputError, match=message):
            table.lookup_batch(bad)
