"""The tasks: a module to each family, and `catalogue` to name them all."""

from staticlookup.evaluate._datasets import MCRAE, DataFolder
from staticlookup.evaluate._results import Task
from staticlookup.evaluate._tasks.bias_words import TESTS
from staticlookup.evaluate._tasks.catalogue import GROUPS, TASKS, choose, load_task
from staticlookup.evaluate._tasks.pairs import measure_pairs, worst_pairs
from staticlookup.evaluate._tasks.things.data import Things
from staticlookup.evaluate._tasks.things.fitting import assign_folds, fold_rsa_statistic, reweighted_similarity
from staticlookup.evaluate._tasks.things.thesis import category_hits, dimension_scores, has_category, reweighted_pearson

__all__ = [
    "GROUPS",
    "MCRAE",
    "TASKS",
    "TESTS",
    "DataFolder",
    "Task",
    "Things",
    "assign_folds",
    "category_hits",
    "choose",
    "dimension_scores",
    "fold_rsa_statistic",
    "has_category",
    "load_task",
    "measure_pairs",
    "reweighted_pearson",
    "reweighted_similarity",
    "worst_pairs",
]
