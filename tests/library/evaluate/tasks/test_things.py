import sys

import numpy as np
import pytest

from staticlookup import StaticLookupError
from staticlookup.evaluate import evaluate
from staticlookup_builder.lexicon.wordnet import load_wordnet
from tests.tables import Part


@pytest.fixture(scope="module")
def things(task_data):
    return task_data("things-rsa")


@pytest.fixture(scope="module")
def human_table(things, make_table):
    """The human dimensions as synset vectors for 300 objects, and noise for their words and for one word more."""
    chosen = [i for i, name in enumerate(things.synsets) if name and things.synsets.count(name) == 1]
    chosen = [i for i in chosen if things.words.count(things.words[i]) == 1][:300]
    words = [things.words[i] for i in [*chosen, things.synsets.index("")]]
    noise = np.random.default_rng(0).normal(size=(len(words), 49))
    return make_table(
        dict(zip(words, noise, strict=True)),
        synsets=Part([things.synsets[i] for i in chosen], things.dimensions[chosen]),
        senses=Part([things.sense_keys[i] for i in chosen[:50]], things.dimensions[chosen[:50]]),
    )


def test_each_objects_synset_is_that_of_its_sense_key(things):
    senses = load_wordnet().senses
    assert things.synsets == [senses[key].synset if key else "" for key in things.sense_keys]


def test_each_level_is_scored_by_its_own_keys(human_table):
    results = {result.task: result for result in evaluate(human_table, "things-rsa").results}
    assert {task: (result.level, result.covered) for task, result in results.items()} == {
        "things-rsa": ("mixed", 301),
        "things-rsa-word": ("word", 301),
        "things-rsa-sense": ("sense", 50),
        "things-rsa-synset": ("synset", 300),
    }
    assert abs(results["things-rsa-word"].score) < 0.05
    assert results["things-rsa-synset"].score > results["things-rsa"].score > 0.8


def test_the_spectrum_option_changes_the_score_and_says_so(human_table):
    plain, whitened = (evaluate(human_table, "things-rsa", level="synset", spectrum=p).results[0] for p in (1, 0))
    assert whitened.score < plain.score - 0.3
    assert (plain.notes, whitened.notes) == ((), ("spectrum power 0, fitted on the objects",))


def test_the_spectrum_task_is_rsa_at_power_2_and_the_first_level_whatever_the_option(human_table):
    [task] = evaluate(human_table, "things-spectrum", spectrum=0).results
    [option] = evaluate(human_table, "things-rsa", level="mixed", spectrum=2).results
    assert (task.score, task.level, task.notes) == (option.score, "mixed", option.notes)


def test_every_measure_runs_on_a_table(human_table):
    results = {result.task: result for result in evaluate(human_table, "things", level="synset").results}
    for name in ("reweighted", "dimensions", "dimensions-c1", "dimensions-c2", "dimensions-c3", "categories"):
        assert results[f"things-{name}"].score > 0.6
        assert results[f"things-{name}"].fitted_to == ("human-judgements",)
    assert results["things-categories"].total == 992 + 303
    assert (results["things-odd-one-out"].total, results["things-48"].total) == (20_000, 48)


def test_what_cannot_be_fitted_says_why(human_table, monkeypatch):
    with pytest.raises(StaticLookupError, match="covers 50 of the objects, and fitting takes 100"):
        evaluate(human_table, "things-reweighted", level="sense")
    monkeypatch.setitem(sys.modules, "sklearn.svm", None)
    with pytest.raises(StaticLookupError, match=r"pip install 'staticlookup\[eval\]'"):
        evaluate(human_table, "things-categories")
