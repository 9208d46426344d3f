import numpy as np
import pytest
from scipy.stats import spearmanr

from staticlookup.evaluate import evaluate
from tests.library.evaluate.tasks.test_senses import MONEY, RIVER
from tests.tables import Part

WORDS = {"cash": [1, 0, 0], "shore": [0, 1, 0], "bank": [1, 1, 1], "coin": [1, 0.1, 0]}


@pytest.fixture(scope="module")
def with_senses(make_table):
    senses = Part([MONEY, RIVER], np.eye(3, dtype=np.float32)[:2])
    return make_table(WORDS, senses=senses)


def test_usim_tells_two_uses_of_a_word_apart_with_senses_or_without(with_senses, make_table, stand_in):
    pairs = [
        ("cash bank", "coin bank", 5, "bank"),
        ("cash bank", "shore bank", 1, "bank"),
        ("a zzz", "a zzz", 3, "zzz"),
    ]
    lines = [f"{text}\t1\t{rating}\t{lemma}.n 1" for *texts, rating, lemma in pairs for text in texts]
    files = {"usim": "\n".join(lines)}
    results = [*stand_in(with_senses, "usim", files), *stand_in(make_table(WORDS), "usim", files)]
    assert [each.task for each in results] == ["usim", "usim-context", "usim"]
    assert {(each.score, each.covered, each.total) for each in results} == {(1, 2, 3)}


def test_usim_resamples_lemmas(with_senses, stand_in):
    clues = [("coin", 5), ("shore", 1), ("cash", 2), ("coin shore", 4)]
    lines = [f"bank {text}\t0\t{rating}\tbank.n 1" for clue, rating in clues for text in ("cash", clue)]
    result = stand_in(with_senses, "usim", {"usim": "\n".join(lines)})[1]
    assert result.low == result.score == result.high < 1


@pytest.mark.parametrize(("ratings", "expected"), [("9\t1", 1), ("1\t9", -1)])
def test_cosimlex_scores_the_ratings_and_the_sign_of_their_change(with_senses, stand_in, ratings, expected):
    near = "cash cash <strong>bank</strong> of of of of of <strong>coins</strong>"
    far = "<strong>Coin</strong> of of of of of of of of shore shore <strong>banks</strong> shore shore"
    results = stand_in(with_senses, "cosimlex", {"set": f"header\nbank\tcoin\t{near}\t{far}\t{ratings}\t0\t0\t0\n"})
    assert [each.score for each in results[:2]] == pytest.approx([expected, expected])
    assert [each.task.removeprefix("cosimlex") for each in results] == ["", "-change", "-context", "-change-context"]


@pytest.mark.parametrize(("unknown", "scored"), [("skip", 3), ("zero", 4)])
def test_entailment_heeds_the_order_where_the_cosine_cannot(make_table, stand_in, unknown, scored):
    rows = [
        "cat animal N hyp-1 6 10 0 6 6",
        "animal cat N r-hyp-1 2 3 0 2",
        "car cat N no-rel 0.5 1 0",
        "zzz cat N syn 0",
    ]
    table = make_table({"cat": [1, 0], "animal": [3, 1], "car": [0.2, 1]})
    directed, cosine = stand_in(table, "hyperlex", {"set": "\n".join(["WORD1 WORD2", *rows])}, unknown=unknown)
    assert cosine.score < directed.score == pytest.approx(1)
    assert (directed.covered, directed.scored) == (3, scored)


def test_the_sets_are_read_whole(task_data):
    usim, cosimlex = task_data("usim"), task_data("cosimlex")
    assert (len(usim.pairs), len(set(usim.pairs.first)), len(cosimlex.pairs)) == (1133, 26, 680)
    for data, irregular in ((usim, {"held"}), (cosimlex, {"men"})):
        marked = [
            each
            for pair, uses in zip(data.pairs.word_pairs, data.uses, strict=True)
            for each in zip(pair, uses, strict=True)
        ]
        assert {use.word.lower() for word, use in marked if use.word.lower()[:2] != word[:2]} == irregular
    whole, dev, test = map(task_data, ("hyperlex", "hyperlex-dev", "hyperlex-test"))
    assert (len(whole), len(dev), len(test)) == (2616, 1218, 269)
    assert set(dev.words).isdisjoint(test.words)


def test_hyperlex_agrees_with_a_plain_computation(make_table, task_data):
    pairs = task_data("hyperlex")
    vectors = dict(zip(pairs.words, np.random.default_rng(0).normal(size=(len(pairs.words), 4)), strict=True))
    plain = []
    for narrow, broad in ((vectors[a], vectors[b]) for a, b in pairs.word_pairs):
        x, y = np.linalg.norm(narrow), np.linalg.norm(broad)
        plain.append(narrow @ broad / x / y - (x - y) / (x + y))
    result, _ = evaluate(make_table(vectors), "hyperlex").results
    assert result.low < result.score == pytest.approx(spearmanr(plain, pairs.ratings).statistic, abs=1e-4)


def test_raw_c_is_scored_by_the_words_in_their_contexts(with_senses, make_table, stand_in):
    rows = [
        f"bank,bank,A cash bank.,A {cue} bank.,{rating}" for cue, rating in (("cash", 4), ("coin", 3), ("shore", 0))
    ]
    files = {"set": "\n".join(["word,string,sentence1,sentence2,mean_relatedness", *rows, "zzz,zzz,A zzz,A zzz,1"])}
    for table in (with_senses, make_table(WORDS)):
        [result] = stand_in(table, "raw-c", files)
        assert (result.score, result.covered, result.total) == (pytest.approx(1), 3, 4)


def test_wic_takes_its_threshold_from_the_training_pairs(with_senses, stand_in):
    data = "bank\tN\t1-1\tcash bank\tcoin bank\nbank\tN\t1-1\tcash bank\tshore bank\n"
    files = {"train": data, "train gold": "T\nF", "dev": data * 2, "dev gold": "T\nF\nT\nT"}
    assert stand_in(with_senses, "wic-in-context", files)[0].score == 0.75
