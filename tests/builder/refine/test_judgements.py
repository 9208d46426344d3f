import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from staticlookup import InputError
from staticlookup_builder.refine import parse_steps
from staticlookup_builder.refine.judgements import _PENALTIES, choose_penalty, with_views
from staticlookup_builder.train.networks import _batches, _cosines, pair_loss
from staticlookup_builder.train.optimise import RatedPairs
from tests.builder.refine.tables import findings, refined, unit, words, write_lines
from tests.tables import Part, TableData, noise, table_of

SMALL = "neurons=50,dimensions=8,rate=0.01,dropout=0,epochs=4"


@pytest.fixture
def hidden():
    """People heed three of the twelve dimensions."""
    vectors = noise(200, 12)
    return table_of(vectors), unit(vectors)[:, :3]


@pytest.fixture
def rated(hidden, tmp_path):
    """The first 120 words, on a scale of 0 to 10."""
    truth = unit(hidden[1])
    lines = [(f"w{a}", f"w{b}", round(5 + 5 * truth[a] @ truth[b], 2)) for a, b in combinations(range(120), 2)]
    return write_lines(tmp_path / "rated.tsv", lines)


def agreement(vectors, truth):
    upper = np.triu_indices(len(truth), 1)
    return np.corrcoef((unit(vectors) @ unit(vectors).T)[upper], (unit(truth) @ unit(truth).T)[upper])[0, 1]


def test_ridge_finds_the_norms_of_words_that_have_none(hidden, tmp_path):
    data, truth = hidden
    lines = [("Word", "a", "b", "c"), *((f"w{i}", *(truth[i] + 2)) for i in range(100)), ("nope", 1, 2, 3)]
    result = refined(data, f"ridge:{write_lines(tmp_path / 'norms.tsv', lines)}")
    np.testing.assert_allclose(words(result)[100:], truth[100:] + 2, atol=0.01)
    assert (findings(result)["unknown_keys"], findings(result)["trained_on"]) == (1, 90)
    assert result.about["knowledge"] == ["human-judgements"]


def test_the_penalty_is_the_one_that_leaving_out_each_row_picks():
    inputs = noise(30, 10)
    targets = inputs[:, :2] + noise(30, 2, seed=1)
    scale, design = inputs.var(axis=0).mean() * 30, np.c_[inputs, np.ones(30)]

    def error(penalty):
        total = 0
        for i in range(30):
            rest, ridge = np.delete(design, i, 0), np.diag([penalty * scale] * 10 + [0])
            weights = np.linalg.solve(rest.T @ rest + ridge, rest.T @ np.delete(targets, i, 0))
            total += ((design[i] @ weights - targets[i]) ** 2).sum()
        return total

    assert choose_penalty(inputs, targets) == min(_PENALTIES, key=error)


@pytest.mark.parametrize("loss", ["mse", "mae", "contrastive"])
def test_the_siamese_network_generalises_to_words_never_rated(loss, hidden, rated):
    data, truth = hidden
    result = refined(data, f"siamese:{rated},loss={loss},{SMALL}")
    assert agreement(words(data)[120:], truth[120:]) < 0.6 < 0.85 < agreement(words(result)[120:], truth[120:])
    assert findings(result)["held_out_spearman_after"] > findings(result)["held_out_spearman_before"] + 0.2


def test_the_losses_are_the_published_ones():
    cosines, ratings = torch.tensor([0.5, -0.5]), torch.tensor([0.8, 0.25])
    assert pair_loss("mse", cosines, ratings) == pytest.approx((0.3**2 + 0.75**2) / 2)
    assert pair_loss("mae", cosines, ratings) == pytest.approx((0.3 + 0.75) / 2)
    assert pair_loss("contrastive", cosines, ratings) == pytest.approx((0.8 * 0.25 + 0.2 * 0.25 + 0.25 * 2.25) / 2)


def test_the_words_left_out_have_no_say(hidden, rated, tmp_path):
    data, spec = hidden[0], f"siamese:{rated},{SMALL},without={write_lines(tmp_path / 'mine.txt', [['W0'], ['w1']])}"
    first = refined(data, spec)
    second = refined(table_of(np.concatenate([noise(2, 12, seed=7), words(data)[2:]])), spec)
    assert findings(first)["left_out"] == 2
    np.testing.assert_array_equal(words(first)[2:], words(second)[2:])


def test_training_stops_early_on_ratings_that_are_noise(hidden, tmp_path):
    random = np.random.default_rng(0)
    path = write_lines(tmp_path / "r.tsv", [(f"w{a}", f"w{b}", random.random()) for a, b in combinations(range(90), 2)])
    assert findings(refined(hidden[0], f"siamese:{path},neurons=50,dimensions=8,epochs=10000"))["best_epoch"] < 50


def test_a_search_improves_on_poor_settings(hidden, rated):
    spec = f"siamese:{rated},rate=1e-9,neurons=10,dimensions=8,epochs=1"
    poor, searched = (findings(refined(hidden[0], f"{spec},trials={trials}")) for trials in (1, 4))
    assert searched["validation_spearman"] > poor["validation_spearman"] + 0.1
    assert searched["chosen"]["batch"] in (1000, 5000, 10000)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(31, 60)), min_size=1), st.floats(0, 0.5), st.integers(1, 50))
def test_no_pair_crosses_a_split_and_batches_hold_every_pair(pairs, share, size):
    random = np.random.default_rng(0)
    pairs = RatedPairs(np.array(pairs), np.arange(len(pairs), dtype=np.float32))
    training, held = pairs.split(pairs.draw_items(share, random))
    assert not set(training.items.ravel()) & set(held.items.ravel())
    seen = np.bincount(np.concatenate([batch.ratings for batch in _batches(pairs, size, random)]).astype(int))
    assert len(seen) == len(pairs.items)
    assert seen.min() == seen.max() > 0


@pytest.mark.parametrize("count", [2, 500])
def test_cosines_agree_for_sparse_and_dense_pairs(count):
    rows, pairs = noise(30, 5), np.random.default_rng(0).integers(30, size=(count, 2))
    wanted = RatedPairs(pairs, np.zeros(count)).cosines(rows)
    np.testing.assert_allclose(_cosines(torch.tensor(rows), pairs).numpy(), wanted, atol=1e-5)


def test_an_item_is_shown_as_its_row_its_word_and_its_contexts():
    kept = {"vectors": noise(5, 4, seed=1), "words": np.array([2, 0, 2, 2, 1])}
    data, own = replace(table_of(noise(3, 4)), extras={"contexts": kept}), noise(2, 4, seed=2)
    items = with_views(data, own, [None, 2], contexts=2)
    np.testing.assert_array_equal(items.views, [own[0], own[1], words(data)[2], *kept["vectors"][[0, 2]]])
    assert set(items.draw(np.ones(200, int), np.random.default_rng(0))) == {1, 2, 3, 4}


def test_things_objects_are_found_by_synset_and_then_by_word(data_folder):
    things = parse_steps(["ridge"])[0].source
    synsets = {name: i for i, name in enumerate(things.synsets) if name and things.synsets.count(name) == 1}
    loose = {things.words[i]: i for i, name in enumerate(things.synsets) if not name}
    vectors = things.dimensions @ noise(49, 64)
    levels = {"words": loose, "synsets": synsets}
    data = TableData({name: Part(list(keys), vectors[list(keys.values())]) for name, keys in levels.items()})
    result = refined(data, "ridge:holdout=0")
    assert findings(result)["trained_on"] >= len(synsets) + len(loose)
    assert np.vecdot(unit(words(result)), unit(things.dimensions[list(loose.values())])).mean() > 0.95


@pytest.mark.parametrize(
    ("lines", "step", "message"),
    [
        ([("w1", "w2", 3), ("w3", "w4", 3)], "siamese", "has the same rating"),
        ([(f"w{i}", f"w{i + 9}", i) for i in range(9)], "siamese", "split by word, the ratings leave"),
        ([("a", "b", 1), ("c", "d", 2)], "siamese", "none of the 4 words of f is in the table"),
        ([("w1", 1, 2), ("w2", "n/a", 3)], "ridge", "line 2: expected a number in column 2, found 'n/a'"),
        ([("w1", 1, 2), ("w2", 1, 2, 3)], "ridge", "line 2: expected 3 cells, found 4"),
        (
            [("w1", 1), ("w2", 2)],
            "ridge",
            "no direction; to predict one norm for every word, run `staticlookup predict ",
        ),
        ([("w1", 1, 2), ("w2", 2, 1)], "ridge", "only 2 words of f are there to train on"),
    ],
)
def test_judgements_that_cannot_be_used_are_refused(lines, step, message, hidden, tmp_path):
    with pytest.raises(InputError, match=re.escape(message)):
        refined(hidden[0], f"{step}:{write_lines(tmp_path / 'f', lines)}")


@pytest.mark.parametrize(
    "text",
    [
        "cat 0.5 1\ndog 2 3\n",
        "\ufeffNorms, 2024\r\nWord;Size;Speed\r\ncat;0,5;1\r\n;;\r\ndog;2;3\r\n",
        ",size,speed,word,note\n0,0.5,1,cat,checked\n1,2,3,dog,\n",
        "0,1,2\ncat,0.5,1\ndog,2,3\n",
        ",0,1,2\n0,cat,0.5,1\n1,dog,2,3\n",
        "id,Wort,size,speed\n7,cat,0.5,1\n3,dog,2,3\n",
        ",0,1\ncat,0.5,1\ndog,2,3\n",
        "size\tspeed\ncat\t0.5\t1\ndog\t2\t3\n",
    ],
)
def test_norms_are_read_as_people_save_them(text, tmp_path):
    (tmp_path / "f").write_bytes(text.encode())
    norms = parse_steps([f"ridge:{tmp_path / 'f'}"])[0].source
    assert (norms.words, norms.values.tolist()) == (["cat", "dog"], [[0.5, 1], [2, 3]])


def test_a_step_that_lowers_its_held_out_score_says_so(hidden, rated, tmp_path):
    data, truth = hidden
    refined(data, f"siamese:{rated},{SMALL}", lines=(helped := []))
    # Rows that are the truth already can only lose by a random map.
    refined(table_of(truth), f"siamese:{rated},neurons=4,dimensions=2,epochs=1", lines=(harmed := []))
    assert not any("warning" in line for line in helped)
    assert harmed[-1].startswith("siamese: warning: this step lowered its own held-out Spearman from 1.000 to 0.")


def test_a_steps_columns_are_said_and_can_be_chosen(hidden, tmp_path):
    data, truth = hidden
    path = write_lines(tmp_path / "f", [("Wort", "a", "b", "c"), *((f"w{i}", *truth[i]) for i in range(100))])
    assert words(refined(data, f"ridge:{path},columns=Wort,c,2", lines=(lines := []))).shape[1] == 2
    assert "ridge: f: took the words from column 1 ('Wort'); the norms from column 4 ('c') and column 2 ('a')" in lines
