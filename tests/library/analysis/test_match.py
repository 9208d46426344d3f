import json
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind
from wordfreq import zipf_frequency

from staticlookup import InputError
from staticlookup.analysis import match, methods

pytestmark = pytest.mark.usefixtures("in_folder")

HOMONYMS = ["bark", "calf", "pupil", "organ", "mole", "cricket", "ruler", "toast", "trunk", "crane"]
NORMS_ALONE = {"ignore": ["length", "zipf", "pos"]}


@pytest.fixture(scope="module")
def matching(english):
    return match(HOMONYMS, table=english, where="dominance>=0.8", unrelated=True, within={"length": 0})


def test_controls_meet_every_condition(matching, english):
    assert [stimulus for stimulus, _ in matching.pairs] == HOMONYMS
    assert len({word for pair in matching.pairs for word in pair}) == 2 * len(HOMONYMS)

    def main_pos(word):
        return pd.DataFrame(english.meanings(word)).groupby("pos").share.sum().idxmax()

    for (stimulus, control), row in zip(matching.pairs, matching.words[1::2], strict=True):
        assert len(control) == len(stimulus)
        assert main_pos(control) == main_pos(stimulus)
        assert abs(zipf_frequency(control, "en") - zipf_frequency(stimulus, "en")) < 0.5
        assert english.meanings(control)[0].share >= 0.8 - 1e-6
        assert row.cosine == pytest.approx(english.similarity(stimulus, control), abs=1e-5)
        near = [stimulus, *(each for each in english.meanings(stimulus) if each.share >= 0.05)]
        assert max(english.similarity(each, control) for each in near) <= matching.settings["max_cosine"] + 1e-6 < 0.25


def test_the_balance_is_what_scipy_gives(matching, english):
    measures = {
        "zipf": lambda word: zipf_frequency(word, "en"),
        "log corpus_count": lambda word: np.log10(1 + english.get_vecattr(word, "count")),
        "dominance": lambda word: english.meanings(word)[0].share,
    }
    balance = {each.name: each for each in matching.balance}
    for name, measure in measures.items():
        first, second = ([measure(word) for word in side] for side in zip(*matching.pairs, strict=True))
        sds = np.std(first, ddof=1), np.std(second, ddof=1)
        difference = (np.mean(first) - np.mean(second)) / np.sqrt(np.mean(np.square(sds)))
        p = ttest_ind(first, second, equal_var=False).pvalue
        expected = [name != "dominance", np.mean(first), sds[0], np.mean(second), sds[1], difference, p]
        assert list(vars(balance[name]).values())[1:] == pytest.approx(expected, abs=1e-4)
    assert abs(balance["zipf"].difference) <= 0.1
    assert "Rosenbaum 1989, for the method" in methods(matching, table=english).sources


@pytest.mark.parametrize("seed", range(12))
def test_no_other_assignment_is_nearer(animals, seed):
    random = np.random.default_rng(seed)
    words = list(animals)[:11]
    norms = pd.DataFrame(random.normal(size=(11, 2)) * [1, 100], words, ["a", "b"])
    stimuli, pool, scaled = words[:3], words[3:], norms / norms.std(ddof=0)
    kinds = dict(zip(words, ["x", "y", "x", *random.permutation(list("xxxxyyyy"))], strict=True))
    cost = {(s, c): ((scaled.loc[s] - scaled.loc[c]) ** 2).sum() for s in stimuli for c in pool if kinds[s] == kinds[c]}
    best = min(permutations(pool, 3), key=lambda cs: sum(cost.get(pair, 1e6) for pair in zip(stimuli, cs, strict=True)))
    frames = [pd.DataFrame({"word": each, "kind": list(map(kinds.get, each))}) for each in (stimuli, pool)]
    result = match(frames[0], table=animals, norms=norms, on="kind", pool=frames[1], **NORMS_ALONE)
    assert result.pairs == list(zip(stimuli, best, strict=True))


def test_means_agree_where_the_nearest_controls_all_lie_on_one_side(words_table):
    stimuli, below, above = ([f"{letter}{other}x" for other in "abcdefghij"] for letter in "sbt")
    table = words_table(dict(zip(stimuli + below + above, np.eye(30), strict=True)))
    values = np.r_[np.arange(10) / 10, np.arange(10) / 10 - 0.45, np.arange(10) / 10 + 1.2]
    norms = {"size": dict(zip(table, values, strict=True))}
    [size, *_] = match(stimuli, table=table, norms=norms, **NORMS_ALONE).balance
    assert abs(size.difference) <= 0.1


def test_raw_counts_are_matched_by_their_logs(animals):
    counts = dict(zip(animals, [1000, 400, 1700, 3, 5, 8, 2, 90_000], strict=False))
    result = match(["ant"], table=animals, norms={"count": counts}, **NORMS_ALONE)
    assert (result.pairs, result.balance[0].name) == ([("ant", "cat")], "log count")


def test_a_shortage_is_shared_and_named(animals):
    norms = {"size": {"ant": 1, "bee": 2, "cat": 50, "dog": 1.1, "eel": 1.2, "fox": 3}}
    stimuli = ["ANT", "BEE", "CAT", "OWL", "ANT"]
    result = match(stimuli, table=animals, norms=norms, within={"size": 1}, controls=2, **NORMS_ALONE)
    assert {stimulus for stimulus, _ in result.pairs} == {"ANT", "BEE"}
    assert sorted(control for _, control in result.pairs) == ["DOG", "EEL", "FOX"]
    assert "1 with no size, and so no control: OWL" in result.notes
    assert any(note.startswith("2 for which too few") and note.endswith("CAT") for note in result.notes)


def test_the_studys_part_of_speech_counts_and_no_inflection_is_a_control(table):
    pool = pd.DataFrame({"word": ["banks", "deal", "recover"]})
    for pos, control in (("noun", "deal"), ("VERB", "recover")):
        stimuli = pd.DataFrame({"word": ["bank"], "PoS": [pos]})
        assert match(stimuli, table=table, pool=pool, ignore="zipf").pairs == [("bank", control)]
    [stimulus, control] = match([("bank", "bank.v.01")], table=table, pool=pool, ignore="zipf").words
    assert (stimulus.columns, control.word) == ({"sense": "bank.v.01"}, "recover")


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"on": "size"}, "no measure or norm 'size'"),
        ({"ignore": "size"}, "cannot ignore 'size'"),
        (NORMS_ALONE, "nothing is left"),
        ({"within": {"length": -1}}, "0 or more"),
        ({"controls": 1001}, "the limit is 1,000"),
        ({"max_cosine": 2}, "from -1 to 1"),
        ({"where": "length>20"}, "no stimulus has a control"),
        ({"norms": {name: {"cat": 1} for name in "abcde"}}, "choose the norms to match with --on"),
    ],
)
def test_what_is_refused(table, choices, message):
    with pytest.raises(InputError, match=message):
        match(["bank"], table=table, **choices)


def test_the_command_writes_the_pairs_and_their_balance(cli, folder):
    Path("s.csv").write_text("item,word\n01,dog\n02,river\n")
    Path("n.csv").write_text("Word;Size;Age\ndog;2,5;3\nriver;7;5\nmouse;2;9\nplay;2,4;2\nmoney;6,5;1\n")
    command = ["match", "s.csv", "m.csv", "--norms", "n.csv", "--on", "size", "--ignore", "pos,zipf", "--table", folder]
    for _ in range(2):
        printed = cli(*command, "--pool", "n.csv", "--within", "Size=0.5", "--balance", "b.csv")
    saved = pd.read_csv("m.csv", dtype={"item": str}).fillna({"item": ""})
    assert saved[["word", "role", "pair", "item", "Size"]].to_numpy().tolist() == [
        ["dog", "stimulus", 1, "01", 2.5],
        ["play", "control", 1, "", 2.4],
        ["river", "stimulus", 2, "02", 7],
        ["money", "control", 2, "", 6.5],
    ]
    assert pd.read_csv("b.csv").set_index("name").controls_mean["Size"] == 4.45
    assert "4.450" in printed.out
    assert json.loads(Path("m.csv.json").read_bytes())["settings"]["within"] == {"Size": 0.5}
    assert "as length=0" in cli(*command, "--within", "length").error
    assert "is an input" in cli(*command, "--balance", "n.csv").error
