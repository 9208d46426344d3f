"""Steps that turn one table into another. `chain` parses and runs them; each family of steps has its own module."""

from staticlookup._maths.linalg import entailment_distance
from staticlookup_builder.refine.chain import apply_steps, check_steps, parse_steps, refine_table
from staticlookup_builder.refine.step import Outline, Step
from staticlookup_builder.refine.two_tables import shifted_words, translate

__all__ = [
    "Outline",
    "Step",
    "apply_steps",
    "check_steps",
    "entailment_distance",
    "parse_steps",
    "refine_table",
    "shifted_words",
    "translate",
]
