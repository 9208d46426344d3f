import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from staticlookup import InputError, TableError
from tests.library.conftest import WORDS


def keys(neighbours):
    return [neighbour.key for neighbour in neighbours]


def test_scores_are_cosines_and_nothing_pads_a_short_answer(words_table):
    found = words_table({"cat": [1, 0], "dog": [0.8, 0.6], "big": [10, 10]}).most_similar("cat", topn=10)
    assert found == [("dog", pytest.approx(0.8)), ("big", pytest.approx(0.7071, abs=1e-4))]


def test_the_query_is_dropped_by_key(words_table):
    found = words_table({"a": [1, 1], "b": [1, 1], "c": [1, 0]}).most_similar("b")
    assert keys(found) == ["a", "c"]
    assert found[0].score <= 1


def test_a_zero_row_has_cosine_zero(words_table):
    table = words_table({"pad": [0, 0], "cat": [1, 0], "dog": [-1, 1]})
    assert table.similarity("pad", "cat") == 0
    assert keys(table.most_similar("cat")) == ["pad", "dog"]
    assert table.most_similar("pad") == [("cat", 0), ("dog", 0)]
    assert table.similarity_matrix(["pad", "cat"]).tolist() == [[0, 0], [0, 1]]


def test_a_table_of_one_word(words_table):
    table = words_table({"cat": [1, 0]})
    assert table.most_similar("cat") == table.most_similar_cosmul("cat") == []


@given(
    word=st.sampled_from(list(WORDS)),
    topn=st.integers(1, 35),
    among=st.none() | st.lists(st.sampled_from([*WORDS, " "])),
    pos=st.none() | st.sampled_from("nvar"),
    first=st.none() | st.integers(1, 35),
)
def test_conditions_agree_with_sorting_everything(table, word, topn, among, pos, first):
    allowed = [key for key in list(WORDS)[:first] if key != word and (among is None or key in among)]
    allowed = [key for key in allowed if pos is None or WORDS[key][2] & 1 << "nvar".index(pos)]
    expected = sorted(allowed, key=lambda key: -table.similarity(word, key))[:topn]
    conditions = {"topn": topn, "among": among, "pos": pos, "restrict_vocab": first}
    assert keys(table.most_similar(word, **conditions)) == expected
    assert keys(table.most_similar_batch(["cat", word], **conditions)[1]) == expected


def test_every_listed_text_is_ranked(bundled):
    table, texts = bundled, ["money back", "reimbursement", "return label", "webhook", "Invoices!"]
    wanted = {
        found.key or text: table.similarity("refund", found.vector)
        for text in texts
        for found in [table.lookup(text, correct=False)]
    }
    ranked = table.most_similar("refund", among=iter(texts))
    assert dict(ranked) == pytest.approx(wanted, abs=1e-5) and len(ranked) == 5
    assert keys(ranked) == sorted(wanted, key=wanted.get, reverse=True)
    assert keys(table.most_similar_batch(["cat", "refund"], 2, among=texts)[1]) == keys(ranked)[:2]
    assert keys(table.most_similar("refund", among=["return label"])) == ["return label"]


def test_a_listed_synset_that_is_unknown_is_an_error(table):
    with pytest.raises(KeyError, match="unicorn"):
        table.most_similar("cat", level="synset", among=["cat.n.01", "unicorn.n.01"])


def test_a_batch_takes_every_kind_of_query(table):
    queries = ["cat", 7, table["dog"], ["cat", ("river", -0.5)]]
    assert list(map(keys, table.most_similar_batch(queries, 3))) == [
        keys(table.most_similar(q, topn=3)) for q in queries
    ]
    assert [found[0].key for found in table.most_similar_batch(table[["bank", "dog"]])] == ["bank", "dog"]
    assert table.most_similar_batch([]) == []


def test_another_level(table):
    assert set(keys(table.most_similar("bank", topn=2, level="synset"))) == {
        "bank.n.01",
        "depository_financial_institution.n.01",
    }
    assert keys(table.most_similar("bank", topn=1, level="sense", pos="verb")) == ["bank%2:40:00::"]
    assert keys(table.most_similar("elephant", topn=1, level="synset", pos="a")) == ["first.s.02"]
    assert keys(table.concepts.most_similar("cat.n.01", topn=1, level="synset")) == ["cat.n.01"]
    assert keys(table.senses.most_similar("bank%1:14:00::", topn=1, level="word")) == ["money"]
    with pytest.raises(InputError, match="unknown level 'forms'"):
        table.most_similar("cat", level="forms")


@pytest.mark.parametrize(
    ("word", "variant"), [("cat", "cats"), ("cats", "cat"), ("color", "colour"), ("colour", "color"), ("see", "saw")]
)
def test_variants_can_be_left_out(table, word, variant):
    everything, found = (keys(table.most_similar(word, topn=n, exclude_variants=n == 5)) for n in (12, 5))
    assert (everything[0], len(found), found[0]) == (variant, 5, everything[1])
    assert found == [key for key in everything[1:] if key in found]


@pytest.mark.parametrize(
    "forms",
    [
        "app apps App",
        "hashtags hashtag hash-tag",
        "proxy proxies",
        "inbox inboxes",
        "PC PCs",
        "smart_watch smartwatches",
        "tweeted tweeting tweets",
        "google googled googling",
        "vlog vlogging",
        "colours color",
    ],
)
def test_a_list_has_one_answer_to_a_lemma_that_no_list_of_forms_has(words_table, forms):
    rows = {form: [1, 0.1 * place] for place, form in enumerate(forms.split(), 1)}
    table = words_table({"query": [1, 0], **rows, "far": [0, 1], "farthest": [-1, 0]})
    expected = [forms.split()[0], "far"]
    assert keys(table.most_similar("query", topn=2, exclude_variants=True)) == expected
    assert list(map(keys, table.most_similar_batch(["query"] * 2, 2, exclude_variants=True))) == [expected] * 2


def test_variants_at_another_level(table):
    assert "cat.n.01" not in keys(table.most_similar("cats", topn=12, level="synset", exclude_variants=True))


def test_more_variants_than_the_first_search_allows_for(words_table):
    casings = {"".join(c.upper() if n >> i & 1 else c for i, c in enumerate("kitten")): [1, 0] for n in range(64)}
    table = words_table({**casings, "dog": [1, 1], "car": [0, 1]})
    assert keys(table.most_similar("kitten", topn=1, exclude_variants=True)) == ["dog"]
    assert [key.lower() for key, _ in table.most_similar(np.array([1.0, 0]), topn=3, exclude_variants=True)] == [
        "kitten",
        "dog",
        "car",
    ]


def test_conditions_that_cannot_be_met(table, imported):
    with pytest.raises(TableError, match="parts of speech"):
        imported.most_similar("cat", pos="n")
    with pytest.raises(InputError, match="among should be a list"):
        table.most_similar("cat", among="dog")
    with pytest.raises(InputError, match="topn=None"):
        table.most_similar("cat", topn=None, pos="n")


def test_the_similarity_matrix_holds_each_pair(table):
    terms = ["cat", "dog", table.synset("bank.n.01").vector, "cat"]
    expected = [[table.similarity(a, b) for b in terms] for a in terms]
    np.testing.assert_allclose(table.similarity_matrix(terms), expected, atol=1e-6)
    assert table.similarity_matrix([]).shape == (0, 0)


@pytest.mark.parametrize("power", [0.5, 1, 2])
def test_the_spectrum_power_agrees_with_a_plain_svd(table, power):
    rows = table.get_normed_vectors().astype(float)
    left, values, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    raised = left * values**power
    raised /= np.linalg.norm(raised, axis=1, keepdims=True)
    np.testing.assert_allclose(table.similarity_matrix(table, power=power), raised @ raised.T, atol=1e-4)


@pytest.mark.parametrize(("count", "power"), [(5, -1), (5, float("nan")), (2, 2)])
def test_a_power_that_cannot_be_used(table, count, power):
    with pytest.raises(InputError, match="power"):
        table.similarity_matrix(range(count), power=power)


@pytest.mark.parametrize("kind", [np.uint8, np.int8, np.uint32, np.uint64])
@pytest.mark.parametrize("number", [5, 127])
def test_any_numpy_integer_acts_as_the_int(words_table, kind, number):
    table = words_table({f"w{i}": row for i, row in enumerate(np.random.default_rng(0).normal(size=(300, 8)))})
    for ask in (
        lambda n: table.most_similar("w0", topn=n),
        lambda n: table.most_similar("w0", topn=n, exclude_variants=True, restrict_vocab=n),
        lambda n: table.most_similar("w0", clip_start=n),
        lambda n: table.most_similar_batch(["w0", "w1"], n),
        lambda n: table.most_similar_cosmul(["w0", "w1"], ["w2"], n),
    ):
        assert ask(kind(number)) == ask(number)


@pytest.mark.parametrize(
    ("first", "second", "are_variants"),
    [
        ("canceled", "cancelled", True),
        ("judgment", "judgement", True),
        ("gray", "grey", True),
        ("anemia", "anaemia", True),
        ("defense", "defence", True),
        ("enrol", "enroll", True),
        ("filed", "filled", False),
        ("desert", "dessert", False),
    ],
)
def test_an_imported_table_knows_other_spellings_by_rule(words_table, first, second, are_variants):
    table = words_table({first: [1, 0], second: [1, 0.1], "other": [0, 1]})
    for word in (first, second):
        assert (table.most_similar(word, exclude_variants=True)[0].key == "other") == are_variants


def test_a_level_keeps_what_it_made_and_a_missing_one_is_an_error(table, imported):
    assert table.words is table and table.senses.index_to_key is table.senses.index_to_key
    with pytest.raises(TableError, match="has no synsets"):
        imported.most_similar("cat", level="synset")


def test_the_command_ranks_a_listed_phrase(cli, tmp_path):
    (path := tmp_path / "list.txt").write_text("river\nmoney returned\n")
    assert cli("similar", "refund", "--among", path).out.startswith("money returned")
