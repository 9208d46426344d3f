"""The tasks that need senses, sentences or a second language."""

import numpy as np
import pytest

from staticlookup._files.pairs import Pairs
from staticlookup._sources.opening import open_stored
from staticlookup._store.data import Part
from staticlookup.evaluate import evaluate
from staticlookup.evaluate._evaluated_table import EvaluatedTable, Settings
from staticlookup.evaluate._tasks.catalogue import load_task
from staticlookup.evaluate._tasks.senses import (
    Instance,
    PairsInContext,
    Use,
    WordInContext,
    measure_maxsim,
    measure_scws,
    measure_wic,
    measure_wsd,
)
from staticlookup_builder.lexicon.wordnet import find_wordnet, open_folder

MONEY, RIVER, TILT = "bank%1:14:00::", "bank%1:17:01::", "bank%2:38:00::"


@pytest.fixture(scope="module")
def evaluated(make_table):
    words = {"cash": [1, 0, 0], "shore": [0, 1, 0], "lean": [0, 0, 1], "bank": [1, 0.5, 0.2]}
    senses = Part([MONEY, RIVER, TILT], np.eye(3, dtype=np.float32))
    return EvaluatedTable("", open_stored(make_table(words, senses=senses)), Settings())


def uses(*texts):
    return tuple(Use(text, 0, 0) for text in texts)


def score(measure):
    chosen = np.flatnonzero(measure.scored)
    return measure.statistic(chosen)(np.ones((1, measure.units(chosen))))[0]


def test_wsd_follows_the_context_and_reports_the_first_sense(evaluated):
    def instance(lemma, clue, gold):
        return Instance("corpus", lemma, "n", (clue, lemma), 1, frozenset([gold]))

    instances = [instance("bank", "cash", MONEY), instance("bank", "shore", RIVER), instance("zzz", "cash", "zzz%1")]
    [measure] = measure_wsd(instances, evaluated)
    assert (score(measure), measure.beside, measure.covered.sum()) == (1, {"first sense": 0.5}, 2)
    [strict] = measure_wsd(instances, EvaluatedTable("", evaluated.stored, Settings(unknown="zero")))
    assert (score(strict), strict.covered.sum()) == (pytest.approx(2 / 3), 2)


def test_wic_compares_the_senses_chosen(evaluated):
    cases = [
        WordInContext("bank", "n", uses("cash bank", "bank cash"), True),
        WordInContext("bank", "n", uses("cash bank", "shore bank"), False),
        WordInContext("bank", "v", uses("cash bank", "shore bank"), False),  # wrong, since the verb has one sense
    ]
    [measure] = measure_wic(cases, evaluated)
    assert score(measure) == pytest.approx(2 / 3)


def test_maxsim_takes_the_closest_senses_within_the_part_of_speech(evaluated):
    pairs = Pairs(["bank"] * 4, ["shore", "lean", "lean", "zzz"], np.arange(4.0), ["N", "N", "", "N"])
    [measure] = measure_maxsim(pairs, evaluated)
    assert (measure.details[0].y.tolist(), measure.covered.tolist()) == ([1, 0, 1], [True, True, True, False])


def test_scws_tells_apart_what_word_vectors_cannot(evaluated):
    pairs = Pairs(["bank", "bank"], ["cash", "cash"], np.array([9.0, 1.0]), ())
    data = PairsInContext(pairs, [("n", "n")] * 2, [uses("cash bank", "cash"), uses("shore bank", "cash")])
    average, likeliest, words = measure_scws(data, evaluated)
    assert (score(average), score(likeliest), words.suffix) == (1, 1, "-word")
    with np.errstate(invalid="ignore"):
        assert np.isnan(score(words))


def test_the_first_sense_baseline_is_the_published_one(make_table, data_folder):
    lemmas = {instance.lemma for instance in load_task("wsd-all")}
    index = open_folder(find_wordnet(), "wordnet") / "index.sense"
    entries = (line.split() for line in index.read_text().splitlines())
    ranks = {key: int(rank) for key, _, rank, _ in entries if key.partition("%")[0] in lemmas}
    keys = sorted(ranks, key=lambda key: (key.partition("%")[0], ranks[key]))
    table = make_table({"the": [1, 0]}, senses=Part(keys, np.ones((len(keys), 2), np.float32)))
    dev, everything = evaluate(table, ["wsd-dev", "wsd-all"]).results
    assert [(result.covered, result.total) for result in (dev, everything)] == [(455, 455), (7253, 7253)]
    assert [dev.beside["first sense"], everything.beside["first sense"]] == pytest.approx([0.552, 0.652], abs=5e-4)


def test_a_table_without_words_runs_what_needs_none(make_table, data_folder):
    evaluation = evaluate(
        make_table({}, senses=Part([MONEY, RIVER, TILT], np.eye(3, dtype=np.float32))), ["senses", "maxsim", "geometry"]
    )
    assert {result.level for result in evaluation.results} == {"sense"}
    assert "simlex-maxsim" in {result.task for result in evaluation.results}
    assert {skip.reason for skip in evaluation.skipped} == {"the table has no words"}


def test_the_public_sets_are_read_whole(data_folder):
    sizes = {name: len(load_task(name)) for name in ("wsd", "wic-train", "wic", "stsb-dev", "stsb")}
    assert sizes == {"wsd": 7253 - 455, "wic-train": 5428, "wic": 638, "stsb-dev": 1500, "stsb": 1379}
    scws = load_task("scws")
    assert len(scws.pairs) == 2003
    assert not any("<b>" in use.text for both in scws.uses for use in both)
    assert [use.word for use in scws.uses[0]] == ["Brazil", "nut"]
    assert [use.word for use in load_task("wic")[0].uses] == ["board", "boards"]


def test_sts_rewards_shared_words(make_table, data_folder):
    pairs = load_task("stsb")
    words = sorted({word for text in (*pairs.first, *pairs.second) for word in text.lower().split() if word.isalpha()})
    rows = np.random.default_rng(0).normal(size=(len(words), 64))
    [result] = evaluate(make_table(dict(zip(words, rows, strict=True))), "stsb").results
    assert 0.25 < result.score < 0.7


def test_translation_undoes_a_rotation(make_table, data_folder):
    dictionary = load_task("en-de")
    entries = [*dictionary.train[:200], *((word, answers[0]) for word, answers in list(dictionary.test.items())[:100])]
    one_to_one = {english: german for german, english in {german: english for english, german in entries}.items()}
    random = np.random.default_rng(0)
    rows, rotation = random.normal(size=(len(one_to_one), 16)), np.linalg.qr(random.normal(size=(16, 16)))[0]
    english = make_table(dict(zip(one_to_one, rows, strict=True)))
    german = make_table(dict(zip(one_to_one.values(), rows @ rotation, strict=True)))
    rotated, as_stored = evaluate(english, "en-de", german=german, match="exact").results
    assert (rotated.score, rotated.fitted_to, rotated.total) == (1, ("bilingual-dictionary",), len(dictionary.test))
    assert rotated.covered == len(set(one_to_one) & set(dictionary.test))
    assert as_stored.score < 0.1
    assert "give --german" in evaluate(english, "translation").skipped[0].reason
