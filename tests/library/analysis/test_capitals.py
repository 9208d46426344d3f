import json
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from staticlookup.analysis import divergent_association, fluency, project, vectors

pytestmark = pytest.mark.usefixtures("in_folder")

THINGS = ["apple", "pear", "banana", "orange", "dog", "cat", "ice cream"]


def keys(words, table, **options):
    return [each.key for each in vectors(words, table=table, **options).stimuli]


@pytest.mark.parametrize("case", [str.title, str.capitalize, str.upper])
@pytest.mark.parametrize(
    "meant",
    [
        " ".join(THINGS[:-1]),
        "robin jay eagle swift cardinal",
        "turkey python jaguar fox dog",
        "mercury iron gold lead",
        "Mercury Venus Earth Mars",
        "Turkey China Japan Chile",
        "Apple Microsoft Google Amazon Shell",
        "Bill Mark Rose Grace",
        "dog cat Paris China Japan apple pear",
        "Paris London Rome Berlin apple pear",
    ],
)
def test_a_list_in_capitals_keeps_only_its_names(english, meant, case):
    result = vectors(list(map(case, meant.split())), table=english)
    assert [each.key for each in result.stimuli] == meant.split()
    assert [each.label for each in result.stimuli] == list(map(case, meant.split()))


@pytest.mark.parametrize("words", [["Apple", "pear", "dog"], ["Apple"], ["Apple", "apple"], ["RAM", "WHO", "NATO"]])
def test_capitals_that_are_meant_stay(english, words):
    assert keys(words, english) == words


def test_an_acronym_stands_out_from_capitalised_words(english):
    assert keys(["Dog", "Pear", "Banana", "RAM"], english) == ["dog", "pear", "banana", "RAM"]


def test_other_languages(english):
    assert keys(["Essen", "Leben", "Recht"], english.language("de")) == ["Essen", "Leben", "Recht"]
    spanish = ["rosa", "margarita", "tulipán", "clavel"]
    assert keys([word.title() for word in spanish], english.language("es")) == spanish


@pytest.mark.parametrize("case", [str.title, str.upper])
def test_every_analysis_gives_the_lower_case_result(english, cli, case):
    typed = list(map(case, THINGS))
    assert fluency(typed, table=english).lists == fluency(THINGS, table=english).lists
    assert keys(typed, english, level="sense") == keys(THINGS, english, level="sense")
    np.testing.assert_array_equal(
        project(typed, case("small"), case("big"), table=english).scores,
        project(THINGS, "small", "big", table=english).scores,
    )
    for name, words in (("typed", typed), ("lower", THINGS)):
        pairs = pd.DataFrame(combinations(words, 2)).assign(rating=np.random.default_rng(0).random(21))
        pairs.to_csv(f"{name}.csv", index=False, header=False)
    typed_score, lower_score = (json.loads(cli("eval", f"{name}.csv", "--json").out) for name in ("typed", "lower"))
    assert re.findall(r"'score': [-\d.]+", str(typed_score)) == re.findall(r"'score': [-\d.]+", str(lower_score)) != []


def test_a_participants_capitals_say_nothing(english):
    lists = divergent_association([["Apple", *THINGS[1:5], "CAT", "Cat", "ice cream"], THINGS], table=english).lists
    assert lists[0].score == lists[1].score


def test_senses_fit_the_list(english):
    steps = fluency(["dog", "turtle", "bear", "seal", "fly", "horse", "duck"], table=english, level="sense").steps
    assert {step.key.partition("%")[2][:4] for step in steps} == {"1:05"}  # WordNet's nouns for animals
    assert all("%2" in key for key in keys(["eat", "swim", "fly", "duck", "sing", "bear"], english, level="sense"))


def test_the_matrix_of_a_capitalised_list(cli):
    Path("s.txt").write_text("\n".join(THINGS).title())
    assert [each["key"] for each in json.loads(cli("matrix", "s.txt", "--json").out)["stimuli"]] == THINGS
