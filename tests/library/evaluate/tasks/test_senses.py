"""The tasks that need senses, sentences or a second language."""

import numpy as np
import pytest

from staticlookup.evaluate import evaluate
from staticlookup_builder.lexicon.wordnet import find_wordnet, open_folder
from tests.tables import Part

MONEY, RIVER, TILT = "bank%1:14:00::", "bank%1:17:01::", "bank%2:38:00::"


@pytest.fixture(scope="module")
def table(make_table):
    words = {"cash": [1, 0, 0], "shore": [0, 1, 0], "lean": [0, 0, 1], "bank": [1, 0.5, 0.2]}
    return make_table(words, senses=Part([MONEY, RIVER, TILT], np.eye(3, dtype=np.float32)))


def test_wsd_follows_the_context_and_reports_the_first_sense(table, stand_in):
    cases = [("cash", "bank", MONEY), ("shore", "bank", RIVER), ("cash", "zzz", "zzz%1")]
    sentences = "".join(
        f'<sentence><wf>{clue}</wf><instance id="t{i}" lemma="{lemma}" pos="NOUN">{lemma}</instance></sentence>'
        for i, (clue, lemma, _) in enumerate(cases)
    )
    files = {
        "data": f'<corpus source="mine">{sentences}</corpus>',
        "gold": "".join(f"t{i} {gold}\n" for i, (_, _, gold) in enumerate(cases)),
    }
    [result], [strict] = (stand_in(table, "wsd-dev", files, unknown=policy) for policy in ("skip", "zero"))
    assert (result.score, result.beside, result.covered) == (1, {"first sense": 0.5}, 2)
    assert (strict.score, strict.covered) == (pytest.approx(2 / 3), 2)


def test_wic_compares_the_senses_chosen(table, stand_in):
    cases = [
        "bank\tN\t1-0\tcash bank\tbank cash",
        "bank\tN\t1-1\tcash bank\tshore bank",
        "bank\tV\t1-1\tcash bank\tshore bank",  # wrong, since the verb has one sense
    ]
    [result] = stand_in(table, "wic", {"data": "\n".join(cases), "gold": "T\nF\nF\n"})
    assert result.score == pytest.approx(2 / 3)


def test_maxsim_takes_the_closest_senses_within_the_part_of_speech(table, stand_in):
    pairs = "word1,word2,POS,score\nbank,shore,N,1\nbank,lean,N,0\nbank,lean,,1\nbank,zzz,N,5\n"
    [result] = stand_in(table, "simlex-maxsim", {"pairs.csv": pairs})
    assert (result.beside["Pearson"], result.covered, result.total) == (pytest.approx(1), 3, 4)


def test_scws_tells_apart_what_word_vectors_cannot(table, stand_in):
    rows = [
        f"1\tbank\tn\tcash\tn\t{clue} <b> bank </b>\t<b> cash </b>\t{rating}\n"
        for clue, rating in (("cash", 9), ("shore", 1))
    ]
    scores = {result.task: result.score for result in stand_in(table, "scws", {"ratings": "".join(rows)})}
    assert scores == {"scws": 1, "scws-maxsimc": 1, "scws-word": None}


def test_the_first_sense_baseline_is_the_published_one(make_table, task_data, monkeypatch):
    # The baseline needs only the candidates, and ranking them would take most of a minute.
    monkeypatch.setattr("staticlookup.Table.disambiguate", lambda table, word, _, pos, **__: table.senses_of(word, pos))
    lemmas = {instance.lemma for instance in task_data("wsd-all")}
    index = open_folder(find_wordnet(), "wordnet") / "index.sense"
    entries = (line.split() for line in index.read_text().splitlines())
    ranks = {key: int(rank) for key, _, rank, _ in entries if key.partition("%")[0] in lemmas}
    keys = sorted(ranks, key=lambda key: (key.partition("%")[0], ranks[key]))
    table = make_table({"the": [1, 0]}, senses=Part(keys, np.ones((len(keys), 2), np.float32)))
    dev, everything = evaluate(table, ["wsd-dev", "wsd-all"]).results
    assert [(result.covered, result.total) for result in (dev, everything)] == [(455, 455), (7253, 7253)]
    assert [dev.beside["first sense"], everything.beside["first sense"]] == pytest.approx([0.552, 0.652], abs=5e-4)


def test_a_table_without_words_runs_what_needs_none(make_table, task_data):
    evaluation = evaluate(
        make_table({}, senses=Part([MONEY, RIVER, TILT], np.eye(3, dtype=np.float32))), ["senses", "maxsim", "geometry"]
    )
    assert {result.level for result in evaluation.results} == {"sense"}
    assert "simlex-maxsim" in {result.task for result in evaluation.results}
    assert {skip.reason for skip in evaluation.skipped} == {"the table has no words"}


def test_the_public_sets_are_read_whole(task_data):
    sizes = {name: len(task_data(name)) for name in ("wsd", "wic-train", "wic", "stsb-dev", "stsb")}
    assert sizes == {"wsd": 7253 - 455, "wic-train": 5428, "wic": 638, "stsb-dev": 1500, "stsb": 1379}
    scws = task_data("scws")
    assert len(scws.pairs) == 2003
    assert not any("<b>" in use.text for both in scws.uses for use in both)
    assert [use.word for use in scws.uses[0]] == ["Brazil", "nut"]
    assert [use.word for use in task_data("wic")[0].uses] == ["board", "boards"]


def test_sts_rewards_shared_words(make_table, task_data):
    pairs = task_data("stsb")
    words = sorted({word for text in (*pairs.first, *pairs.second) for word in text.lower().split() if word.isalpha()})
    rows = np.random.default_rng(0).normal(size=(len(words), 64))
    [result] = evaluate(make_table(dict(zip(words, rows, strict=True))), "stsb").results
    assert 0.25 < result.score < 0.7


def test_translation_undoes_a_rotation(make_table, task_data):
    dictionary = task_data("en-de")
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
