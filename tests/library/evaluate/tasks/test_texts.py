"""The tasks on whole texts: yearly STS and classification."""

import pytest

from staticlookup.evaluate import evaluate, save_html


def test_a_year_pools_its_rated_pairs(small_table, stand_in):
    files = {"a.test.tsv": '5\t"cat\tdog\n\tcat\tcat\n4\tdog\tcar\n', "b.test.tsv": "1\tcat\tcar\n2\tcat\tbus\n"}
    [result] = stand_in(small_table, "sts14", files)
    assert (result.total, result.score) == (4, pytest.approx(0.8))
    assert result.beside["mean of sources"] == pytest.approx(0)


@pytest.mark.parametrize(("unknown", "accuracy"), [("skip", 2 / 3), ("zero", 2 / 4)])
def test_a_text_takes_its_nearest_examples_label(small_table, stand_in, unknown, accuracy):
    files = {
        "train": "text,category\ncat,pet\ncar,vehicle\n",
        "test": "text,category\ndog,pet\nbus,vehicle\ncat,vehicle\n,pet\n",
    }
    [result] = stand_in(small_table, "banking77", files, unknown=unknown)
    assert (result.score, result.covered, result.total) == (pytest.approx(accuracy), 3, 4)


def test_the_public_sets_are_read_whole(task_data):
    sizes = [len(task_data(f"sts{year}").pairs) for year in (12, 13, 14, 15)]
    assert sizes == [750 + 459 + 399, 189 + 750, 3000, 3000]
    test, dev = task_data("banking77"), task_data("banking77-dev")
    assert [len(side) for side in (*test, *dev)] == [10_003, 3080, 8002, 2001]
    assert sorted(dev.examples + dev.questions) == sorted(test.examples)
    assert len({each.label for each in dev.questions}) == 77


def test_a_table_that_knows_few_words_is_reported(small_table, data_folder, tmp_path):
    evaluation = evaluate(small_table, ["sts13", "banking77-dev"])
    assert [result.total for result in evaluation.results] == [939, 2001]
    save_html(evaluation, tmp_path / "report.html")
    assert "Casanueva" in (tmp_path / "report.html").read_text()
