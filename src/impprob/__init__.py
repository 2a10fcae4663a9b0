"""Imprecise probability: models that answer with a lower and an upper value."""

from impprob import plot
from impprob._credal import *  # noqa: F403
from impprob._errors import (
    DependenceError,
    ImpprobError,
    InvalidTypeError,
    InvalidValueError,
    TooLargeError,
    UnsupportedError,
)
from impprob._events._base import Event
from impprob._events._intervals import (
    Interval,
    IntervalSet,
    above,
    at_least,
    at_most,
    below,
    between,
    equal_to,
)
from impprob._events._labels import LabelSet, one_of
from impprob._events._tuples import TupleEvent, both, each, first_larger, second_larger
from impprob._finite import FiniteModel
from impprob._gambles._base import Gamble
from impprob._gambles._linear import piecewise_linear
from impprob._gambles._monotone import decreasing, increasing, piecewise_monotone
from impprob._gambles._real import RealGamble
from impprob._gambles._steps import indicator, table
from impprob._independent import independent
from impprob._model import PredictiveModel
from impprob._named import *  # noqa: F403
from impprob._pair._model import Pair
from impprob._precise import Precise
from impprob._real._box import ProbabilityBox
from impprob._real._envelope import Envelope
from impprob._real._interval_model import IntervalModel
from impprob._real._intervals import RandomIntervals
from impprob._real._laws import Law, Steps
from impprob._real._masses import Masses
from impprob._real._model import RealModel
from impprob._results import (
    ArrayBounds,
    Bounds,
    LowerUpperExpectation,
    LowerUpperProbability,
    PredictionInterval,
    Result,
)

__all__ = [
    "ArrayBounds",
    "Bounds",
    "DependenceError",
    "Envelope",
    "Event",
    "FiniteModel",
    "Gamble",
    "ImpprobError",
    "Interval",
    "IntervalModel",
    "IntervalSet",
    "InvalidTypeError",
    "InvalidValueError",
    "LabelSet",
    "Law",
    "LowerUpperExpectation",
    "LowerUpperProbability",
    "Masses",
    "Pair",
    "Precise",
    "PredictionInterval",
    "PredictiveModel",
    "ProbabilityBox",
    "RandomIntervals",
    "RealGamble",
    "RealModel",
    "Result",
    "Steps",
    "TooLargeError",
    "TupleEvent",
    "UnsupportedError",
    "above",
    "at_least",
    "at_most",
    "below",
    "between",
    "both",
    "decreasing",
    "each",
    "equal_to",
    "first_larger",
    "increasing",
    "independent",
    "indicator",
    "one_of",
    "piecewise_linear",
    "piecewise_monotone",
    "plot",
    "second_larger",
    "table",
]
