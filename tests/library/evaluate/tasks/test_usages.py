import numpy as np
import pytest
from scipy.stats import spearmanr

from staticlookup._sources.opening import open_stored
from staticlookup._store.data import Part
from staticlookup.evaluate import evaluate
from staticlookup.evaluate._evaluated_table import EvaluatedTable, Settings
from staticlookup.evaluate._tasks.catalogue import load_task
from staticlookup.evaluate._tasks.pairs import measure_entailment, read_hyperlex
from staticlookup.evaluate._tasks.senses import measure_cosimlex, measure_usim, read_cosimlex, read_usim
from tests.library.evaluate.tasks.test_senses import MONEY, RIVER, score

WORDS = {"cash": [1, 0, 0], "shore": [0, 1, 0], "bank": [1, 1, 1], "coin": [1, 0.1, 0]}


@pytest.fixture(scope="module")
def with_senses(make_table):
    senses = Part([MONEY, RIVER], np.eye(3, dtype=np.float32)[:2])
    return EvaluatedTable("", open_stored(make_table(WORDS, senses=senses)), Settings())


def test_usim_tells_two_uses_of_a_word_apart_with_senses_or_without(with_senses, make_table, tmp_path):
    pairs = [
        ("cash bank", "coin bank", 5, "bank"),
        ("cash bank", "shore bank", 1, "bank"),
        ("a zzz", "a zzz", 3, "zzz"),
    ]
    lines = [f"{text}\t1\t{rating}\t{lemma}.n 1" for *texts, rating, lemma in pairs for text in texts]
    (tmp_path / "usim").write_text("\n".join(lines))
    data = read_usim(tmp_path / "usim")
    by_senses, by_contexts = measure_usim(data, with_senses)
    [only] = measure_usim(data, EvaluatedTable("", open_stored(make_table(WORDS)), Settings()))
    assert [(score(each), each.suffix) for each in (by_senses, by_contexts, only)] == [
        (1, ""),
        (1, "-context"),
        (1, ""),
    ]
    assert by_senses.covered.tolist() == only.covered.tolist() == [True, True, False]
    assert by_senses.units(np.arange(3)) == 2  # lemmas are resampled


@pytest.mark.parametrize(("ratings", "expected"), [("9\t1", 1), ("1\t9", -1)])
def test_cosimlex_scores_the_ratings_and_the_sign_of_their_change(with_senses, tmp_path, ratings, expected):
    near = "cash cash <strong>bank</strong> of of of of of <strong>coins</strong>"
    far = "<strong>Coin</strong> of of of of of of of of shore shore <strong>banks</strong> shore shore"
    (tmp_path / "set").write_text(f"header\nbank\tcoin\t{near}\t{far}\t{ratings}\t0\t0\t0\n")
    data = read_cosimlex(tmp_path / "set")
    assert [[use.word for use in both] for both in data.uses] == [["bank", "coins"], ["banks", "Coin"]]
    rated, change, *by_contexts = measure_cosimlex(data, with_senses)
    assert (score(rated), score(change)) == pytest.approx((expected, expected))
    assert [each.suffix for each in (rated, change, *by_contexts)] == ["", "-change", "-context", "-change-context"]


@pytest.mark.parametrize(("unknown", "scored"), [("skip", 3), ("zero", 4)])
def test_entailment_heeds_the_order_where_the_cosine_cannot(make_table, tmp_path, unknown, scored):
    rows = [
        "cat animal N hyp-1 6 10 0 6 6",
        "animal cat N r-hyp-1 2 3 0 2",
        "car cat N no-rel 0.5 1 0",
        "zzz cat N syn 0",
    ]
    (tmp_path / "set").write_text("\n".join(["WORD1 WORD2", *rows]))
    table = make_table({"cat": [1, 0], "animal": [3, 1], "car": [0.2, 1]})
    evaluated = EvaluatedTable("", open_stored(table), Settings(unknown))
    directed, cosine = measure_entailment(read_hyperlex(tmp_path / "set"), evaluated)
    assert score(cosine) < score(directed) == pytest.approx(1)
    assert (directed.covered.sum(), directed.scored.sum()) == (3, scored)


def test_the_sets_are_read_whole(data_folder):
    usim, cosimlex = load_task("usim"), load_task("cosimlex")
    assert (len(usim.pairs), len(set(usim.pairs.first)), len(cosimlex.pairs)) == (1133, 26, 680)
    for data, irregular in ((usim, {"held"}), (cosimlex, {"men"})):
        marked = [
            each
            for pair, uses in zip(data.pairs.word_pairs, data.uses, strict=True)
            for each in zip(pair, uses, strict=True)
        ]
        assert {use.word.lower() for word, use in marked if use.word.lower()[:2] != word[:2]} == irregular
    whole, dev, test = map(load_task, ("hyperlex", "hyperlex-dev", "hyperlex-test"))
    assert (len(whole), len(dev), len(test)) == (2616, 1218, 269)
    assert set(dev.words).isdisjoint(test.words)


def test_hyperlex_agrees_with_a_plain_computation(make_table, data_folder):
    pairs = load_task("hyperlex")
    vectors = dict(zip(pairs.words, np.random.default_rng(0).normal(size=(len(pairs.words), 4)), strict=True))
    plain = []
    for narrow, broad in ((vectors[a], vectors[b]) for a, b in pairs.word_pairs):
        x, y = np.linalg.norm(narrow), np.linalg.norm(broad)
        plain.append(narrow @ broad / x / y - (x - y) / (x + y))
    result, _ = evaluate(make_table(vectors), "hyperlex").results
    assert result.low < result.score == pytest.approx(spearmanr(plain, pairs.ratings).statistic, abs=1e-4)
