import numpy as np
import pytest
import torch

import staticlookup
from staticlookup import InputError
from staticlookup_builder.refine import Outline, check_steps, parse_steps
from staticlookup_builder.refine.lexical.autoextend import Autoencoder, Graph
from tests.builder.refine.tables import findings, refined, row, unit, words, write_lines
from tests.tables import noise, table_of, write_table

KEYS = ["car", "auto", "railcar", "train", "zzqx"]


def test_the_gradients_are_those_of_the_three_errors():
    graph = Graph(np.array([0, 0, 1, 2, 2, 2]), np.array([0, 1, 0, 1, 2, 3]), np.array([[0, 2], [1, 3], [2, 3]]))
    autoencoder, rows = Autoencoder(graph, (0.2, 0.5, 0.3)), noise(3, 4)
    shares = [torch.tensor(noise(6, 4, seed), requires_grad=True) for seed in (1, 2)]
    to_words, to_synsets = (torch.eye(len(set(each)))[each].T for each in graph[:2])
    encoded = shares[0] * torch.tensor(rows)[graph.word]
    synsets = to_synsets @ encoded
    decoded = shares[1] * synsets[graph.synset]
    errors = to_words @ decoded - torch.tensor(rows), decoded - encoded, synsets[graph.related].diff(dim=1)[:, 0]
    sum(
        weight * 3 * (error**2).sum(dim=1).mean() for weight, error in zip((0.2, 0.5, 0.3), errors, strict=True)
    ).backward()
    found = autoencoder.gradients(rows, *(each.detach().numpy() for each in shares))
    for gradient, each, adder in zip(found, shares, (to_words, to_synsets), strict=True):
        expected = each.grad - adder.T @ (adder @ each.grad / adder.sum(dim=1, keepdim=True))
        np.testing.assert_allclose(gradient, expected, atol=1e-4)


def test_a_word_that_is_the_sum_of_two_meanings_is_taken_apart():
    """The middle word has two synsets, each related to that of a word with just that meaning."""
    meanings = noise(2, 64)
    graph = Graph(np.array([0, 1, 1, 2]), np.arange(4), np.array([[0, 1], [2, 3]]))
    rows = np.stack([meanings[0], meanings.sum(axis=0), meanings[1]])
    autoencoder = Autoencoder(graph, (0.2, 0.5, 0.3))
    (start, _), (senses, synsets) = (autoencoder.fit(rows, rounds, 0.1) for rounds in (0, 200))
    np.testing.assert_allclose(synsets.sum(axis=0), rows.sum(axis=0), atol=1e-4)
    before, after = (np.vecdot(unit(each[1:3]), unit(meanings)).min() for each in (start, senses))
    assert before < 0.75 and after > 0.95


def test_a_table_of_words_gets_senses_that_it_can_choose_between(tmp_path):
    rows = np.eye(8, dtype=np.float32)[:5] * 2
    rows[0] = rows[1] + rows[2]
    result = refined(table_of(rows, KEYS), "autoextend")
    np.testing.assert_array_equal(words(result), rows)
    assert (findings(result)["words_in_wordnet"], result.about["knowledge"]) == (4, ["wordnet-relations"])
    write_table(tmp_path / "table", result)
    table = staticlookup.load(tmp_path / "table")
    assert [table.disambiguate("cars", clue, "n")[0].synset for clue in ("auto", "railcar")] == ["car.n.01", "car.n.02"]
    assert "motor vehicle" in table.synset("car.n.01").gloss


def test_the_baseline_is_the_mean_of_the_lemmas():
    data = table_of(noise(5, 8), KEYS)
    result, expected = refined(data, "autoextend:mean"), unit(unit(words(data)[:2]).mean(axis=0))
    for key, part in (("car.n.01", "synsets"), ("auto%1:06:00::", "senses")):
        np.testing.assert_allclose(unit(row(result, key, part)), expected, atol=1e-6)


def test_a_left_out_pair_does_not_move_each_others_senses(tmp_path):
    left_out, rows = write_lines(tmp_path / "pairs.tsv", [("auto", "car")]), noise(5, 8)

    def sense(more):
        return row(refined(table_of(rows, KEYS), f"autoextend:rounds=0{more}"), "auto%1:06:00::", "senses")

    assert unit(sense(f",without={left_out}")) @ unit(rows[1]) == pytest.approx(1)
    assert unit(sense("")) @ unit(rows[1]) < 0.999


def test_later_steps_may_count_on_the_synsets():
    assert check_steps(parse_steps(["autoextend", "relatives"]), Outline(8, {"words": 5})) == 8


def test_a_table_in_another_language_is_refused():
    with pytest.raises(InputError, match="none of the table's 3 words is in WordNet"):
        refined(table_of(noise(3, 4), ["perro", "gato", "coche"]), "autoextend")
