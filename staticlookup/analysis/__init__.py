"""Analyses of a researcher's own data: `rsa("judgements.csv").score`. Each takes files, or the same in memory.

Most share three arguments. `table` is a `Table` or anything that `load` takes. `level` is `word`, `sense`, `concept` or
`synset`; by default a stimulus is taken as it is given. `compose` makes up a vector for a word that has no row.
"""

from staticlookup.analysis._ambiguity import Ambiguity, ambiguity
from staticlookup.analysis._compare import ComparedWord, Comparison, compare
from staticlookup.analysis._divergent import DivergentAssociation, DivergentScore, divergent_association
from staticlookup.analysis._figure import Drawing, figure
from staticlookup.analysis._finding import Found
from staticlookup.analysis._fluency import Fluency, FluencyScore, FluencyStep, fluency
from staticlookup.analysis._inputs import File
from staticlookup.analysis._match import Balance, MatchedWord, Matching, match
from staticlookup.analysis._measures import WordMeasures
from staticlookup.analysis._methods import Methods, methods
from staticlookup.analysis._predict import HeldOut, Prediction, predict
from staticlookup.analysis._project import Projection, project
from staticlookup.analysis._result import Result
from staticlookup.analysis._rsa import Rsa, RsaComparison, rsa
from staticlookup.analysis._vectors import StimulusVectors, vectors
from staticlookup.analysis._weat import Association, Weat, weat

__all__ = [
    "Ambiguity",
    "Association",
    "Balance",
    "ComparedWord",
    "Comparison",
    "DivergentAssociation",
    "DivergentScore",
    "Drawing",
    "File",
    "Fluency",
    "FluencyScore",
    "FluencyStep",
    "Found",
    "HeldOut",
    "MatchedWord",
    "Matching",
    "Methods",
    "Prediction",
    "Projection",
    "Result",
    "Rsa",
    "RsaComparison",
    "StimulusVectors",
    "Weat",
    "WordMeasures",
    "ambiguity",
    "compare",
    "divergent_association",
    "figure",
    "fluency",
    "match",
    "methods",
    "predict",
    "project",
    "rsa",
    "vectors",
    "weat",
]
