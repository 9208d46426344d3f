import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from staticlookup import InputError
from staticlookup_builder.refine import entailment_distance
from staticlookup_builder.refine.lexical.constraints import link_matrix
from staticlookup_builder.refine.lexical.smoothing import smooth
from tests.builder.refine.tables import cosine, findings, refined, row, unit, words, write_lines
from tests.tables import Part, TableData, noise, table_of

ENGLISH = [
    *["hot", "cold", "car", "automobile", "motor vehicle", "dog", "canine", "carnivore", "old", "new"],
    *["scalding", "in", "inch", "are", "ar", "cars", "zzz"],
]


@pytest.fixture
def english():
    return table_of(noise(len(ENGLISH), 64), ENGLISH)


@pytest.fixture
def twins():
    """Rows 2i and 2i + 1 are close, as antonyms are in a corpus."""
    return table_of(np.repeat(noise(100, 64), 2, axis=0) + 0.4 * noise(200, 64, seed=1))


def pair_file(path, pairs):
    return write_lines(path, [(f"w{a}", f"w{b}") for a, b in pairs])


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, unique=True), st.floats(0.1, 1))
def test_smoothing_solves_the_retrofitting_equations(pairs, weight):
    vectors, links = noise(10, 4), link_matrix(np.array(pairs), (10, 10))
    dense = weight * links.toarray()
    exact = np.linalg.solve(np.diag(1 + dense.sum(axis=1)) - dense, unit(vectors))
    np.testing.assert_allclose(smooth(vectors, links, weight), exact, atol=3e-3)


@pytest.mark.parametrize("step", ["retrofit", "counter-fit", "attract-repel"])
def test_synonyms_meet_and_other_rows_do_not_move(step, tmp_path):
    data = table_of(noise(200, 64))
    pairs = [(i, i + 20) for i in range(20)]
    result = refined(data, f"{step}:synonyms={pair_file(tmp_path / 'p', pairs)}")
    assert all(cosine(result, f"w{a}", f"w{b}") > cosine(data, f"w{a}", f"w{b}") + 0.2 for a, b in pairs)
    np.testing.assert_array_equal(words(result)[40:], words(data)[40:])
    np.testing.assert_allclose(*(np.linalg.norm(words(each), axis=1) for each in (result, data)), rtol=1e-5)
    assert result.about["knowledge"] == ["pair-files"]


@pytest.mark.parametrize("step", ["counter-fit", "attract-repel"])
@pytest.mark.parametrize("count", [1, 40])
def test_antonyms_part_while_unrelated_pairs_hold(step, count, twins, tmp_path):
    pairs = [(2 * i, 2 * i + 1) for i in range(count)]
    result = refined(twins, f"{step}:antonyms={pair_file(tmp_path / 'p', pairs)}")
    before, after = (unit(words(each)) @ unit(words(each)).T for each in (twins, result))
    first, second = np.array(pairs).T
    assert (before[first, second] - after[first, second]).min() > 0.3
    assert np.abs(before - after)[0 : 2 * count : 2, 100:].mean() < 0.06


def test_counter_fitting_brings_a_words_neighbours_along(twins, tmp_path):
    path = pair_file(tmp_path / "p", [(0, 100)])
    alone, preserved = (refined(twins, f"counter-fit:synonyms={path},rho={rho},epochs=20") for rho in (0, 0.2))
    assert cosine(preserved, "w0", "w1") > cosine(alone, "w0", "w1") + 0.05


def test_an_anchor_holds_words_back(twins, tmp_path):
    path = pair_file(tmp_path / "p", [(0, 100)])
    free, held = (refined(twins, f"attract-repel:synonyms={path},anchor={anchor}") for anchor in (0, 5))
    assert cosine(twins, "w0", "w100") < cosine(held, "w0", "w100") < cosine(free, "w0", "w100")


def test_a_pair_given_as_both_is_taken_for_antonyms(twins, tmp_path):
    both = pair_file(tmp_path / "a", [(0, 1)])
    result = refined(twins, f"counter-fit:antonyms={both},synonyms={pair_file(tmp_path / 's', [(1, 0), (4, 9)])}")
    assert (findings(result)["antonyms"], findings(result)["synonyms"]) == (1, 1)


def test_lear_ranks_a_tree_by_length_and_scores_one_way(tmp_path):
    tree = [(child, (child - 1) // 3) for child in range(1, 40)]
    result = refined(table_of(noise(100, 64)), f"lear:hypernyms={pair_file(tmp_path / 'p', tree)}")
    narrow, broad = (words(result)[side] for side in np.array(tree).T)
    assert (entailment_distance(narrow, broad) < entailment_distance(broad, narrow)).all()
    assert (entailment_distance(narrow, broad) < entailment_distance(narrow, words(result)[60:99])).all()


@pytest.mark.parametrize("post", ["linear", "network"])
def test_post_specialisation_reaches_pairs_that_had_no_constraint(post, tmp_path):
    # Every pair differs along one axis, which the map must learn to stretch.
    vectors = np.repeat(noise(1000, 16), 2, axis=0)
    vectors[:, 0] = np.tile([0.8, -0.8], 1000)
    data, path = table_of(vectors), pair_file(tmp_path / "p", [(2 * i, 2 * i + 1) for i in range(950)])
    result = refined(data, f"counter-fit:antonyms={path},rho=0,post={post}")
    unseen = [(f"w{2 * i}", f"w{2 * i + 1}") for i in range(950, 1000)]
    assert np.mean([cosine(data, *pair) - cosine(result, *pair) for pair in unseen]) > 0.3


def test_the_same_seed_gives_the_same_table(twins, tmp_path):
    spec = f"attract-repel:synonyms={pair_file(tmp_path / 'p', [(i, i + 70) for i in range(70)])},post=network"
    first, again, other = (words(refined(twins, f"{spec},seed={seed}")) for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_wordnet_gives_synonyms_and_antonyms_but_spares_function_words(english):
    result = refined(english, "counter-fit:delta=2")
    assert cosine(result, "car", "automobile") > cosine(english, "car", "automobile") + 0.2
    assert cosine(result, "hot", "cold") < cosine(english, "hot", "cold") - 0.2
    for word in ("in", "are", "zzz"):
        np.testing.assert_array_equal(row(result, word), row(english, word))
    assert result.about["knowledge"] == ["wordnet-relations"]


def test_an_inflection_follows_its_lemma(english):
    vectors = words(english).copy()
    vectors[ENGLISH.index("cars")] = row(english, "car")
    forms = Part(["cars"], None, texts={"lemmas": ["n:car"]})
    result = refined(TableData({**table_of(vectors, ENGLISH).parts, "forms": forms}), "retrofit")
    assert cosine(result, "cars", "car") == pytest.approx(1, abs=1e-5)
    assert cosine(result, "cars", "automobile") > 0.5


def test_hypernym_smoothing_moves_every_level_upwards_only(english):
    names = ["dog.n.01", "canine.n.02", "entity.n.01"]
    vectors = noise(3, 64, seed=3)
    levels = {
        "synsets": Part(names, vectors),
        "concepts": Part(names[:1], vectors[:1]),
        "senses": Part(["dog%1:05:00::", "dog%own"], vectors[[0, 0]], texts={"synset": [names[0], ""]}),
    }
    data = TableData({**english.parts, **levels})
    result = refined(data, "hypernyms:1")
    dog = row(result, "dog.n.01", "synsets")
    assert cosine(result, *names[:2], "synsets") > cosine(data, *names[:2], "synsets") + 0.1
    np.testing.assert_allclose(row(result, "dog.n.01", "concepts"), dog, atol=1e-6)
    np.testing.assert_allclose(row(result, "dog%1:05:00::", "senses"), dog, atol=1e-6)
    np.testing.assert_array_equal(row(result, "entity.n.01", "synsets"), vectors[2])
    np.testing.assert_array_equal(row(result, "dog%own", "senses"), vectors[0])
    assert unit(row(result, "dog")) @ unit(vectors[1]) > unit(row(data, "dog")) @ unit(vectors[1]) + 0.1


def test_hypernym_smoothing_of_a_table_without_synsets_uses_their_lemmas(english):
    result = refined(english, "hypernyms:1")
    assert cosine(result, "automobile", "motor vehicle") > cosine(english, "automobile", "motor vehicle") + 0.2


def test_another_version_of_wordnet_is_reported(english):
    data, lines = replace(english, about={"wordnet": {"version": "1.6"}}), []
    refined(data, "retrofit", lines=lines)
    assert "built on WordNet 1.6" in lines[-1]
    with pytest.raises(InputError, match=r"built on WordNet 1\.6, but the one found is 3"):
        refined(data, "hypernyms")


def test_a_benchmarks_pairs_are_left_out(english, data_folder):
    result = refined(english, "counter-fit:synonyms=none,delta=2,without=simlex+ws353")
    assert findings(result)["left_out"] == 1
    assert cosine(result, "old", "new") == cosine(english, "old", "new")
    assert cosine(result, "hot", "cold") < cosine(english, "hot", "cold") - 0.2
    assert result.about["steps"][0]["settings"]["without"] == ["simlex", "ws353"]


def test_a_files_pairs_are_left_out_in_either_order_and_any_case(english, tmp_path):
    path = write_lines(tmp_path / "test.tsv", [("Motor_Vehicle", "AUTOMOBILE", 7.5)])
    result = refined(english, f"hypernyms:without={path}")
    assert findings(result)["left_out"] == 1
    assert cosine(result, "automobile", "motor vehicle") < cosine(english, "automobile", "motor vehicle") + 0.05


def test_unknown_keys_are_counted_and_reported(english, tmp_path):
    path, lines = write_lines(tmp_path / "p.tsv", [("Hot", "cold"), ("hot", "qqq"), ("qqq", "xxx")]), []
    result = refined(english, f"retrofit:{path}", lines=lines)
    assert findings(result) == {"unknown_keys": 2, "synonyms": 1, "words_with_constraints": 2}
    assert lines[1] == "retrofit: p.tsv: skipped 2 of 3 pairs for 2 unknown keys: 'qqq', 'xxx'"


@pytest.mark.parametrize(
    ("pairs", "settings", "message"),
    [
        ([("qqq", "hot")], "", "none of the 1 pairs of p is in the table; unknown: 'qqq'"),
        ([("hot", "Hot")], "", "no constraint is left"),
        ([("hot", "cold")], ",post=linear", "post=linear needs 10 changed words to learn from, found 2"),
        ([("hot", "cold"), ("dog",), ("old", "new")], "", "line 2: expected a second word in column 2"),
    ],
)
def test_constraints_that_cannot_be_used_are_refused(pairs, settings, message, english, tmp_path):
    with pytest.raises(InputError, match=re.escape(message)):
        refined(english, f"retrofit:{write_lines(tmp_path / 'p', pairs)}{settings}")


def test_opposites_are_antonyms_less_people_and_animals():
    data = table_of(np.repeat(noise(2, 64), 2, axis=0) + 0.3 * noise(4, 64, seed=1), ["hot", "cold", "king", "queen"])
    result = refined(data, "counter-fit:synonyms=none,antonyms=wordnet-opposites,rho=0")
    assert cosine(result, "hot", "cold") < cosine(data, "hot", "cold") - 0.3
    np.testing.assert_array_equal(words(result)[2:], words(data)[2:])


def with_synsets(keys, names):
    axes = np.eye(len(keys) + len(names), dtype=np.float32)
    return TableData({"words": Part(keys, axes[: len(keys)]), "synsets": Part(names, axes[len(keys) :])})


def test_relatives_adds_a_words_own_related_and_narrower_synsets(tmp_path):
    data = with_synsets(["violin", "yyy", "zzz"], ["violin.n.01", "violinist.n.01", "amati.n.02", "dog.n.01"])
    step = "relatives:0.7,own=0.5,narrower=0.4"
    expected = unit(np.array([[1, 0, 0, 0.5, 0.7, 0.4, 0], *np.eye(7)[1:3]]))
    np.testing.assert_allclose(words(refined(data, step)), expected, 1e-5)
    path = write_lines(tmp_path / "pairs", [("Violinist", "fiddle")])
    assert (row(refined(data, f"{step},without={path}"), "violin")[3:6] > 0).tolist() == [True, False, True]


def test_relatives_adds_the_synsets_whose_definitions_mention_a_word(tmp_path):
    """They say 'of the violin family', 'who plays the violin', 'or violins' and 'eastern United States grackle'."""
    keys = ["violin", "United States", "united"]
    names = [
        "violin.n.01",
        "violinist.n.01",
        "luthier.n.01",
        "purple_grackle.n.01",
        "united_states.n.01",
        "united.a.01",
    ]
    data = with_synsets(keys, names)
    data.parts["forms"] = Part(["violins"], None, texts={"lemmas": ["n:violin"]})

    def added(word, settings=""):
        moved = row(refined(data, f"relatives:0,own=0,narrower=0,mentions=8{settings}"), word)
        return {name: share for name, share in zip(names, moved[len(keys) :] / moved.max(), strict=True) if share}

    assert added("violin") == pytest.approx(dict.fromkeys(names[:3], 1))
    assert list(added("United States")) == ["purple_grackle.n.01"] and not added("united")
    path = write_lines(tmp_path / "pairs", [("Violins", "fiddler")])
    assert list(added("violin", f",without={path}")) == ["violin.n.01", "luthier.n.01"]


def test_mentions_count_only_as_far_as_a_word_is_no_verb():
    data = with_synsets(["play", "yyy", "zzz"], ["play.v.01", "violinist.n.01", "play.n.01"])
    data.parts["forms"] = Part(["plays"], None, texts={"lemmas": ["v:play"]})
    step = "relatives:0,narrower=0,mentions=1"
    assert 0 < row(refined(data, step), "play")[4] < 0.1
    data.parts["synsets"] = data.parts["synsets"].select([0, 1])
    assert row(refined(data, step), "play")[4] == 0


def test_hypernyms_can_leave_the_words_where_they_are():
    data = with_synsets(["dog", "cat", "zzz"], ["dog.n.01", "canine.n.02"])
    result = refined(data, "hypernyms:word-weight=0")
    np.testing.assert_allclose(words(result), words(data))
    assert result.parts["synsets"].matrix[0, 4] > 0.1


@pytest.mark.parametrize(
    "text",
    ["id,item1,item2,score\n1,w0,w1,9\n2,w2,w3,7", "1,w0,w1,9\n2,w2,w3,7", "9,w0,w1\n7,w2,w3", "W1!,w0\nw-2,W3"],
)
def test_a_file_is_left_out_as_eval_reads_it(twins, tmp_path, text):
    (tmp_path / "rated.csv").write_text(text)
    synonyms = pair_file(tmp_path / "synonyms", [(0, 1), (2, 3), (4, 5)])
    result = refined(twins, f"retrofit:{synonyms},without={tmp_path / 'rated.csv'}")
    assert (findings(result)["left_out"], findings(result)["synonyms"]) == (2, 1)
    np.testing.assert_array_equal(words(result)[:4], words(twins)[:4])


def test_a_pair_is_left_out_in_any_spelling_that_lookup_finds(tmp_path):
    data = table_of(noise(6, 8), ["color", "hue", "ice cream", "cafe", "sun", "moon"])
    synonyms = write_lines(tmp_path / "synonyms", [("color", "hue"), ("ice cream", "cafe"), ("sun", "moon")])
    rated = write_lines(tmp_path / "rated", [("colour", "hue", 9), ("icecream", "café", 3)])
    assert findings(refined(data, f"retrofit:{synonyms},without={rated}"))["left_out"] == 2


@pytest.mark.parametrize(
    "step", ["relatives:0,narrower=0", "relatives:1,own=0", "hypernyms:1", "retrofit:weight=1", "counter-fit:rho=0"]
)
def test_no_shared_synset_draws_a_left_out_pair_together(step, tmp_path):
    """`auto` is a third lemma of their synset, and `cab` is a kind of it."""
    keys = ["car", "automobile", "auto", "sofa", "couch"]
    data = with_synsets(keys, ["car.n.01", "cab.n.03", "motor_vehicle.n.01", "sofa.n.01", "seat.n.03", "divan.n.01"])
    path = write_lines(tmp_path / "rated", [("car", "automobile", 9)])
    with_pair, without = refined(data, step), refined(data, f"{step},without={path}")
    assert cosine(with_pair, "car", "automobile") > 0.01
    assert cosine(without, "car", "automobile") == 0
    assert cosine(without, "sofa", "couch") == pytest.approx(cosine(with_pair, "sofa", "couch"), abs=0.05)
    assert findings(without)["left_out"] >= 2


def test_a_word_rated_with_itself_keeps_its_synsets(tmp_path):
    data = with_synsets(["tiger", "yyy", "zzz"], ["tiger.n.02"])
    path = write_lines(tmp_path / "rated", [("tiger", "tiger", 10)])
    assert (
        row(refined(data, f"relatives:without={path}"), "tiger")[3] == row(refined(data, "relatives"), "tiger")[3] > 0
    )
