"""Each law catches a model that breaks it."""

import attrs
import pytest

import impprob as ip
from impprob.testing import LawViolation, check_model

EVENTS = [ip.one_of(*labels) for labels in ("a", "b", "c", "ab", "bc")]


@attrs.frozen
class BySize(ip.PredictiveModel):
    """On four outcomes, bounds that depend on an event's size alone."""

    lowers: tuple
    uppers: tuple | None = None
    method: str = "exact"

    def lower_probability(self, event):
        return self.lowers[sum(x in event for x in "abcd")]

    def upper_probability(self, event):
        if self.uppers is None:
            return super().upper_probability(event)
        return self.uppers[sum(x in event for x in "abcd")]


class WrongExpectation(ip.RandomIntervals):
    def real_expectation(self, gamble):
        return super().real_expectation(gamble) + 0.1


class WrongCdf(ip.RandomIntervals):
    def cdf(self, t):
        return super().cdf(t + 1)


class NotHomogeneous(ip.FiniteModel):
    outcomes = ("a", "b", "c")

    def lower_expectation(self, values):
        return values.min() if abs(values).max() <= 5 else values.mean()


@pytest.mark.parametrize(
    ("law", "model"),
    [
        ("bounds", BySize((0, 0.7, 0.8, 0.9, 1))),
        ("empty_and_sure", BySize((0, 0.1, 0.2, 0.3, 0.9))),
        ("conjugacy", BySize((0, 0.1, 0.2, 0.3, 1), (0, 0.5, 0.8, 0.9, 1))),
        ("monotonicity", BySize((0, 0.2, 0.1, 0.6, 1))),
        ("superadditivity", BySize((0, 0.2, 0.3, 0.7, 1))),
        ("subadditivity", BySize((0, 0.1, 0.2, 0.75, 1))),
        ("expectation_agrees", WrongExpectation([0, 1], [2, 3])),
        ("cdf_agrees", WrongCdf([0, 1], [2, 3])),
        ("expectation_is_coherent", NotHomogeneous()),
    ],
)
def test_a_broken_model_is_caught(law, model):
    with pytest.raises(LawViolation, match=f"breaks the law {law}: "):
        check_model(model, EVENTS if isinstance(model, BySize) else None)


def test_outer_results_need_only_not_contradict():
    check_model(BySize((0, 0.2, 0.1, 0.6, 1), method="outer"), EVENTS)
    with pytest.raises(LawViolation, match="superadditivity"):
        check_model(BySize((0, 0.3, 0.5, 0.5, 1), method="outer"), EVENTS)


def test_an_unknown_kind_of_model_needs_events():
    with pytest.raises(ip.InvalidValueError, match="pass events="):
        check_model(BySize((0, 0, 0, 0, 1)))


def test_events_that_print_alike_are_not_confused(monkeypatch):
    monkeypatch.setattr(ip.LabelSet, "__repr__", lambda self: "an event")
    check_model(BySize((0, 0.25, 0.5, 0.75, 1)), EVENTS)
