"""Comparing the next value of one group with the next of another."""

from impprob import Pair, RealModel
from impprob.npi._group import DataOrModel, as_real_model
from impprob.toolkit import NanPolicy


class TwoGroups(Pair[float, float]):
    """Two independent groups, each given as data or as any real-valued or count model.

    >>> from impprob import first_larger
    >>> TwoGroups([4, 5, 6], [1, 2, 3]).probability(first_larger())
    [9/16, 1] ≈ [0.5625, 1]
    """

    first: RealModel
    second: RealModel

    def __init__(
        self,
        x: DataOrModel,
        y: DataOrModel,
        *,
        assume_independent: bool = False,
        nan_policy: NanPolicy = "raise",
    ) -> None:
        first, second = as_real_model(x, "x", nan_policy), as_real_model(y, "y", nan_policy)
        super().__init__(first, second, assume_independent=assume_independent)
