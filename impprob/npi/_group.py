"""One group, given as data or as a model."""

from typing import TypeAlias

from impprob import FiniteModel, InvalidTypeError, PredictiveModel, RealModel
from impprob.npi._censored._reading import CensoredData, is_censored_data
from impprob.npi._censored._right_censored import RightCensored
from impprob.npi._core._future import FutureValues
from impprob.npi._core._real_valued import RealValued
from impprob.toolkit import Data, NanPolicy, real_column

DataOrModel: TypeAlias = (
    Data | CensoredData | RealModel | FiniteModel[bool] | FiniteModel[int] | FiniteModel[float]
)


def as_real_model(value: DataOrModel, name: str, nan_policy: NanPolicy = "raise") -> RealModel:
    """A real-valued model as it is, one with numeric outcomes as real, and data as A(n)."""
    if isinstance(value, RealModel):
        return value
    if isinstance(value, FiniteModel):
        return value.as_real()
    if isinstance(value, PredictiveModel | FutureValues):
        raise InvalidTypeError(
            f"{name} must be data or a model of one number, not {type(value).__name__}; "
            "choose a quantity, such as an order statistic or a count"
        )
    if is_censored_data(value):
        return RightCensored(value, nan_policy=nan_policy)
    return RealValued(real_column(value, name, nan_policy=nan_policy))
