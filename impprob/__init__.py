"""Imprecise probability: models that answer with a lower and an upper value."""

from typing import TYPE_CHECKING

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
from impprob._model import PredictiveModel
from impprob._pair._model import Pair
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
from impprob.toolkit import on_first_use

if TYPE_CHECKING:
    from impprob import decide, plot
    from impprob._credal import (
        Assessments,
        BeliefFunction,
        CredalSet,
        ImpreciseDirichlet,
        LinearConstraints,
        LinearVacuous,
        SolverError,
        SureLossError,
    )
    from impprob._independent import independent
    from impprob._named import (
        GroupSummary,
        NamedEvent,
        NamedProduct,
        includes_largest,
        includes_smallest,
        largest,
        smallest,
    )
    from impprob._precise import Precise
    from impprob._real._box import ProbabilityBox
else:
    __getattr__, __dir__ = on_first_use(
        __name__, "decide", "plot", "_independent", "_named", "_precise", "_real._box", "_credal"
    )

__all__ = [
    "ArrayBounds",
    "Assessments",
    "BeliefFunction",
    "Bounds",
    "CredalSet",
    "DependenceError",
    "Envelope",
    "Event",
    "FiniteModel",
    "Gamble",
    "GroupSummary",
    "ImpprobError",
    "ImpreciseDirichlet",
    "Interval",
    "IntervalModel",
    "IntervalSet",
    "InvalidTypeError",
    "InvalidValueError",
    "LabelSet",
    "Law",
    "LinearConstraints",
    "LinearVacuous",
    "LowerUpperExpectation",
    "LowerUpperProbability",
    "Masses",
    "NamedEvent",
    "NamedProduct",
    "Pair",
    "Precise",
    "PredictionInterval",
    "PredictiveModel",
    "ProbabilityBox",
    "RandomIntervals",
    "RealGamble",
    "RealModel",
    "Result",
    "SolverError",
    "Steps",
    "SureLossError",
    "TooLargeError",
    "TupleEvent",
    "UnsupportedError",
    "above",
    "at_least",
    "at_most",
    "below",
    "between",
    "both",
    "decide",
    "decreasing",
    "each",
    "equal_to",
    "first_larger",
    "includes_largest",
    "includes_smallest",
    "increasing",
    "independent",
    "indicator",
    "largest",
    "one_of",
    "piecewise_linear",
    "piecewise_monotone",
    "plot",
    "second_larger",
    "smallest",
    "table",
]
