import numpy as np
import pytest
from typer.testing import CliRunner

from staticlookup import InputError
from staticlookup_builder.cli import app
from staticlookup_builder.refine import refine_table, shifted_words, translate
from tests.builder.refine.tables import findings, refined, unit, words, write_lines
from tests.tables import Part, TableData, noise, rotation, table_of, write_table, write_words


def stored(folder, data):
    write_table(folder, data)
    return folder


@pytest.mark.parametrize("width", [2, 5, 12])
def test_a_known_rotation_is_recovered_whatever_the_lengths(width, tmp_path):
    source, turn = noise(60, width), rotation(width, 1)
    target = write_words(tmp_path / "t", 3 * source @ turn)
    np.testing.assert_allclose(
        refined(table_of(source), f"align:{target}").extras["transform"]["matrix"], turn, atol=1e-4
    )


@pytest.mark.parametrize("count", [1, 9, 40])
def test_translations_are_ranked_by_the_formula_of_csls(count, tmp_path):
    source, target = noise(25, 6, count), noise(30, 6, 100)
    cosines = unit(source) @ unit(target).T
    slow = 2 * cosines - np.sort(cosines, 1)[:, -10:].mean(1)[:, None] - np.sort(cosines, 0)[-10:].mean(0)
    tables = write_words(tmp_path / "a", source), write_words(tmp_path / "b", target)
    for found, scores in zip(translate(*tables, [f"w{i}" for i in range(7)], count), slow[:7], strict=True):
        best = np.argsort(-scores)[:count]
        assert found.candidates == [(f"w{i}", pytest.approx(scores[i], abs=1e-5)) for i in best]


@pytest.mark.parametrize("width", [8, 12])
def test_aligning_on_shared_keys_brings_the_other_rows_along(width, tmp_path):
    vectors = noise(100, 8)
    turned = vectors @ rotation(width)[:8]
    target = stored(tmp_path / "t", table_of(turned[49::-1], [f"w{i}" for i in range(49, -1, -1)]))
    result = refined(table_of(vectors), f"align:{target}")
    np.testing.assert_allclose(words(result), turned, atol=1e-4)
    assert findings(result) == {"pairs": 50, "mean_cosine": pytest.approx(1)}


def test_a_dictionary_teaches_translations_that_it_does_not_hold(tmp_path):
    vectors = noise(100, 16)
    english = stored(tmp_path / "en", table_of(vectors))
    german = table_of(vectors @ rotation(16) + 0.1 * noise(100, 16, seed=9), [f"Wort{i}" for i in range(100)])
    german = stored(tmp_path / "de", german)
    entries = write_lines(tmp_path / "d.tsv", [*((f"w{i}", f"wort{i}") for i in range(60)), ("w1", "fehlt")])
    manifest = refine_table(english, tmp_path / "out", [f"align:{german},dictionary={entries}"])
    assert manifest.about["knowledge"] == ["bilingual-dictionary"]
    assert manifest.about["steps"][0]["findings"]["unknown_keys"] == 1
    found = translate(tmp_path / "out", german, [f"w{i}" for i in range(60, 100)], topn=1)
    assert [each.candidates[0][0] for each in found] == [f"Wort{i}" for i in range(60, 100)]
    assert (
        CliRunner().invoke(app, ["translate", str(tmp_path / "out"), str(german), "W70"]).output[:11] == "W70: Wort70"
    )
    with pytest.raises(InputError, match="no row for 'nope'"):
        translate(english, german, ["w1", "nope"])
    with pytest.raises(InputError, match="share no word"):
        refine_table(english, tmp_path / "out", [f"align:{german}"])


def test_too_few_pairs_are_reported(tmp_path):
    lines = []
    refined(table_of(noise(20, 8)), f"align:{stored(tmp_path / 't', table_of(noise(3, 8)))}", lines=lines)
    assert "3 pairs cannot fix all 8 dimensions" in lines[-1]


def test_the_word_that_changed_its_meaning_comes_first(tmp_path):
    vectors, keys = noise(200, 16), [f"w{i}" for i in range(200)]
    later, counts = vectors.copy(), np.full(200, 9)
    later[7], later[8], counts[8] = vectors[50], -vectors[8], 1
    first = stored(tmp_path / "a", TableData({"words": Part(keys, vectors, {"count": counts})}))
    second = stored(tmp_path / "b", TableData({"words": Part(keys, later @ rotation(16), {"count": counts})}))
    assert [shift.word for shift in shifted_words(first, second, topn=2)] == ["w8", "w7"]
    [shift] = shifted_words(first, second, topn=1, min_count=5)
    assert (shift.word, shift.second_neighbours[0]) == ("w7", "w50")
    assert CliRunner().invoke(app, ["shift", str(first), str(second)]).output.startswith("w8 -1.00\n")
    with pytest.raises(InputError, match="share 0 usable words"):
        shifted_words(first, second, min_count=10)
