import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import SkipTestWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from staticlookup import InputError, TableError
from staticlookup.adapters.sklearn import TextVectorizer

TEXTS = ["the cat", "dog", "cats", "a mouse", "money", "the bank", "money on the bank", "cafe"]
LABELS = [0, 0, 0, 0, 1, 1, 1, 1]


class Text(str):
    """Some checks make their labels from the input."""

    def __int__(self):
        return len(self) % 2


def test_the_estimator_checks_for_text():
    """As for its own vectorizers, scikit-learn skips those that feed numbers, and with them all the rest."""
    with pytest.warns(SkipTestWarning, match="requires input"):
        estimator_checks.check_estimator(TextVectorizer())


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
    ],
)
def test_the_skipped_checks_that_need_no_data(check):
    getattr(estimator_checks, check)("TextVectorizer", TextVectorizer())


@pytest.mark.parametrize(
    "check",
    [
        "check_estimators_fit_returns_self",
        "check_estimators_overwrite_params",
        "check_dont_overwrite_parameters",
        "check_fit_score_takes_y",
        "check_pipeline_consistency",
        "check_estimators_pickle",
        "check_transformer_general",
        "check_transformers_unfitted_stateless",
        "check_methods_sample_order_invariance",
        "check_methods_subset_invariance",
        "check_dict_unchanged",
        "check_fit_idempotent",
    ],
)
def test_the_skipped_checks_with_texts_for_their_numbers(check, folder, monkeypatch):
    def as_texts(_, rows, *others, **options):
        return np.array([[Text(TEXTS[int(100 * row[0]) % len(TEXTS)])] for row in rows], object)

    monkeypatch.setattr(estimator_checks, "_enforce_estimator_tags_X", as_texts)
    getattr(estimator_checks, check)("TextVectorizer", TextVectorizer(str(folder)))


def test_a_search_over_tables_in_several_processes(table, folder):
    pipeline = make_pipeline(TextVectorizer(), LogisticRegression(C=100))
    search = GridSearchCV(pipeline, {"textvectorizer__table": [table, folder]}, cv=2, n_jobs=2, error_score="raise")
    search.fit(TEXTS, LABELS)
    assert search.cv_results_["mean_test_score"].tolist() == [1, 1]
    assert pickle.loads(pickle.dumps(search)).predict(["a dog", "banks"]).tolist() == [0, 1]


@pytest.mark.parametrize("columns", ["text", ["text"]])
def test_a_column_of_a_frame(table, columns):
    frame = pd.DataFrame({"text": TEXTS, "stars": LABELS}, index=range(10, 18))
    transformer = ColumnTransformer([("meaning", TextVectorizer(table), columns)]).set_output(transform="pandas")
    found = clone(transformer).fit_transform(frame)
    np.testing.assert_array_equal(found, table.encode(TEXTS))
    assert (found.columns[0], found.index[0]) == ("meaning__textvectorizer0", 10)


@pytest.mark.parametrize("texts", ["the cat", [1.5], ["cat", None], pd.DataFrame({"a": ["cat"], "b": ["dog"]})])
def test_what_is_no_column_of_texts(table, texts):
    with pytest.raises(InputError):
        TextVectorizer(table).fit_transform(texts)


def test_a_stored_pipeline_refuses_a_changed_table(folder, table, tmp_path):
    shutil.copytree(folder, tmp_path / "table")
    stored = pickle.dumps(TextVectorizer(tmp_path / "table").fit(TEXTS))
    table.save(tmp_path / "table", dtype="int8")
    with pytest.raises(TableError, match="fit the pipeline again"):
        pickle.loads(stored).transform(TEXTS)
