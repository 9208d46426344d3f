"""The benchmark suite: `evaluate(table, ["simlex", "my_pairs.csv"]).results`."""

from staticlookup.evaluate._report import save_csv, save_html
from staticlookup.evaluate._results import Comparison, Evaluation, Result, Skipped
from staticlookup.evaluate._run import evaluate

__all__ = ["Comparison", "Evaluation", "Result", "Skipped", "evaluate", "save_csv", "save_html"]
