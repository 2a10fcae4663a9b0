"""What a model that is built from independent parts knows from its parts."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from impprob._algebra._model import PredictiveModel
from impprob.toolkit import Method
from impprob.toolkit._errors import DependenceError, InvalidTypeError
from impprob.toolkit._scalars import read_flag


class Part(Protocol):
    """Any model, whatever its outcomes."""

    @property
    def sources(self) -> tuple[object, ...]: ...
    @property
    def method(self) -> Method: ...
    @property
    def draws(self) -> float | None: ...


def require_independent(models: Mapping[str, Part], *, assume_independent: bool) -> None:
    """Refuse anything but models, and two that share a source. The keys name them in errors."""
    read_flag(assume_independent, "assume_independent")
    owners: dict[int, str] = {}
    for name, model in models.items():
        if not isinstance(model, PredictiveModel):
            raise InvalidTypeError(
                f"{name} must be a model, not {type(model).__name__}; "
                "npi.RealValued(data) makes one from data"
            )
        for source in () if assume_independent else model.sources:
            if owners.setdefault(id(source), name) != name:
                raise DependenceError(
                    f"{owners[id(source)]} and {name} derive from one {type(source).__name__}, "
                    "so they are not independent; build them from separate objects, "
                    "or pass assume_independent=True"
                )


def pooled_sources(models: Iterable[Part]) -> tuple[object, ...]:
    return tuple(source for model in models for source in model.sources)


def pooled_draws(models: Iterable[Part]) -> float | None:
    """The draws whose binomial error bounds that of a result which rests on all the samples."""
    variance = sum(1 / draws for model in models if (draws := model.draws) is not None)
    return 1 / variance if variance else None
