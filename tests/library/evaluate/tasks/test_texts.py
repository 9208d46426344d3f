"""The tasks on whole texts: yearly STS, classification and retrieval."""

import numpy as np
import pytest
from sklearn.metrics import ndcg_score

from staticlookup.evaluate import evaluate, save_html
from staticlookup.evaluate._results import Task
from staticlookup.evaluate._tasks.catalogue import load_task
from staticlookup.evaluate._tasks.texts import Collection, Labelled, Split, ndcg, read_sts_year


def score(name, data, table, **settings):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Task, "load", lambda task, folder: data)
        [result] = evaluate(table, name, **settings).results
    return result


def test_a_year_pools_its_rated_pairs(small_table, tmp_path):
    (tmp_path / "a.test.tsv").write_text('5\t"cat\tdog\n\tcat\tcat\n4\tdog\tcar\n')
    (tmp_path / "b.test.tsv").write_text("1\tcat\tcar\n2\tcat\tbus\n")
    result = score("sts14", read_sts_year(*sorted(tmp_path.iterdir())), small_table)
    assert (result.total, result.score) == (4, pytest.approx(0.8))
    assert result.beside["mean of sources"] == pytest.approx(0)


@pytest.mark.parametrize(("unknown", "accuracy"), [("skip", 2 / 3), ("zero", 2 / 4)])
def test_a_text_takes_its_nearest_examples_label(small_table, unknown, accuracy):
    examples = [Labelled("cat", "pet"), Labelled("car", "vehicle")]
    questions = [Labelled("dog", "pet"), Labelled("bus", "vehicle"), Labelled("cat", "vehicle"), Labelled("", "pet")]
    result = score("banking77", Split(examples, questions), small_table, unknown=unknown)
    assert (result.score, result.covered, result.total) == (pytest.approx(accuracy), 3, 4)


def test_retrieval_is_scored_beside_bm25(small_table):
    gains = np.array([[0, 0, 3.0], [1, 0, 0]])
    result = score("cranfield", Collection(["bus", "car", "cat"], ["dog", ""], gains), small_table)
    assert (result.metric, result.score, result.covered) == ("nDCG@10", 1, 1)
    assert result.beside == {"BM25": pytest.approx(0.5)}  # no word is shared, so `cat` stays third


def test_ndcg_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    scores, gains = random.normal(size=(20, 50)), random.integers(5, size=(20, 50))
    assert ndcg(scores, gains).mean() == pytest.approx(ndcg_score(gains, scores, k=10))


def test_the_public_sets_are_read_whole(data_folder):
    sizes = [len(load_task(f"sts{year}").pairs) for year in (12, 13, 14, 15)]
    assert sizes == [750 + 459 + 399, 189 + 750, 3000, 3000]
    test, dev = load_task("banking77"), load_task("banking77-dev")
    assert [len(side) for side in (*test, *dev)] == [10_003, 3080, 8002, 2001]
    assert sorted(dev.examples + dev.questions) == sorted(test.examples)
    assert len({each.label for each in dev.questions}) == 77
    documents, queries, gains = load_task("cranfield")
    assert (len(documents), len(queries), np.count_nonzero(gains), (gains == 4).sum()) == (1400, 225, 1612, 128)
    assert [i + 1 for i, text in enumerate(documents) if not text] == [471, 995]


def test_a_table_that_knows_few_words_is_reported(small_table, data_folder, tmp_path):
    evaluation = evaluate(small_table, ["sts13", "banking77-dev"])
    assert [result.total for result in evaluation.results] == [939, 2001]
    save_html(evaluation, tmp_path / "report.html")
    assert "Casanueva" in (tmp_path / "report.html").read_text()
