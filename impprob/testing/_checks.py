"""Running the laws on a model."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from impprob._algebra._events import Event
from impprob._algebra._model import PredictiveModel
from impprob.testing._events import trial_events
from impprob.testing._laws import LAWS, Trial
from impprob.toolkit import Seed
from impprob.toolkit._errors import ImpprobError, InvalidTypeError, InvalidValueError
from impprob.toolkit._scalars import read_option

if TYPE_CHECKING:
    import pytest

T = TypeVar("T")


class LawViolation(ImpprobError, AssertionError):
    """A model broke a law. The message names the law and shows a counterexample."""


def check_model(
    model: PredictiveModel[T],
    events: Iterable[Event[T]] | None = None,
    *,
    law: str | None = None,
    rng: Seed = 0,
    tolerance: float = 1e-8,
) -> None:
    """Try the laws of coherence on a model, and raise `LawViolation` at the first that fails.

    The laws are `bounds`, `empty_and_sure`, `conjugacy`, `monotonicity`, `superadditivity`,
    `subadditivity`, `expectation_agrees`, `cdf_agrees` and `expectation_is_coherent`; `law`
    picks one. They are tried on `events`, their unions and their intersections. Real-valued,
    finite and pair models need no `events`.

    >>> from impprob import RandomIntervals
    >>> check_model(RandomIntervals([0, 1], [2, 3]))
    """
    if not isinstance(model, PredictiveModel):
        raise InvalidTypeError(f"model must be a PredictiveModel, not {type(model).__name__}")
    generator = np.random.default_rng(rng)
    tried = trial_events(model, generator) if events is None else list(events)
    if not tried:
        raise InvalidValueError("events is empty; give at least one")
    trial = Trial(model, tried, generator, tolerance)
    for name in LAWS if law is None else [read_option(law, "law", LAWS)]:
        for counterexample in LAWS[name](trial):
            raise LawViolation(f"{model!r} breaks the law {name}: {counterexample}")


def parametrize_with_laws(models: Iterable[object]) -> pytest.MarkDecorator:
    """A pytest decorator that makes one test for each model and law.

    >>> from impprob import RandomIntervals
    >>> @parametrize_with_laws([RandomIntervals([0, 1], [2, 3])])
    ... def test_laws(model, law):
    ...     check_model(model, law=law)
    """
    import pytest

    cases = [
        pytest.param(model, law, id=f"{type(model).__name__}{position}-{law}")
        for position, model in enumerate(models)
        for law in LAWS
    ]
    return pytest.mark.parametrize(("model", "law"), cases)
