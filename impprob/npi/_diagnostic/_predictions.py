"""From the correct counts at fixed thresholds to predictions for future people."""

import math

import attrs

from impprob import LowerUpperExpectation, LowerUpperProbability, at_least
from impprob.npi._core._count import FutureCount
from impprob.npi._core._real_valued import RealValued
from impprob.npi._diagnostic._counts import (
    CorrectCounts,
    FutureSizes,
    for_each,
    future_sizes,
    intervals_counted,
)
from impprob.npi._diagnostic._joint import JointSuccess, Shares
from impprob.npi._diagnostic._report import Report
from impprob.npi._diagnostic._weighted import ExpectedCorrect
from impprob.toolkit import Number, read_proportion


def future_counts(
    counts: CorrectCounts, models: tuple[RealValued, ...], m: FutureSizes
) -> list[FutureCount]:
    """The number of correct diagnoses in each group. The intervals of A(n) are taken as closed."""
    groups, found = len(models), []
    for group, size in enumerate(for_each(future_sizes(m), "m", groups)):
        inside, met = (
            intervals_counted(counts.correct[group], group, groups, bound).item()
            for bound in ("lower", "upper")
        )
        outside, sources = models[group].n + 1 - met, (models[group],)
        found.append(
            FutureCount(
                inside=inside, undecided=met - inside, outside=outside, m=size, sources=sources
            )
        )
    return found


def expected_correct(counts: CorrectCounts, m: FutureSizes) -> LowerUpperExpectation:
    sizes = future_sizes(m)
    lower, upper = ExpectedCorrect(sizes), ExpectedCorrect(sizes, bound="upper")
    return LowerUpperExpectation(lower(counts).item(), upper(counts).item())


def joint_success(
    counts: CorrectCounts, models: tuple[RealValued, ...], m: FutureSizes, shares: Shares
) -> LowerUpperProbability:
    """The groups are independent, so the bounds for each multiply."""
    target = JointSuccess(m, shares)
    futures = zip(future_counts(counts, models, target.m), target._needed(len(models)), strict=True)
    ends = [count.probability(at_least(needed)).ends for count, needed in futures]
    lower, upper = zip(*ends, strict=True)
    return LowerUpperProbability(math.prod(lower), math.prod(upper))


@attrs.frozen(repr=False)
class PredictiveValues(Report):
    """P(diseased | diagnosed so) as `positive`, and P(healthy | diagnosed so) as `negative`."""

    positive: LowerUpperProbability
    negative: LowerUpperProbability
    prevalence: float

    def _report(self) -> tuple[str, list[tuple[str, str]]]:
        rows = [("positive", repr(self.positive)), ("negative", repr(self.negative))]
        return f"Predictive values at prevalence {self.prevalence:.4g}", rows


def predictive_values(
    sensitivity: LowerUpperProbability, specificity: LowerUpperProbability, prevalence: Number
) -> PredictiveValues:
    """Bayes' rule rises with both rates, so each bound comes from the same bound of the two."""
    p = read_proportion(prevalence, "prevalence", ends=False)
    rates = list(zip(sensitivity.ends, specificity.ends, strict=True))
    positive = (p * se / (p * se + (1 - p) * (1 - sp)) for se, sp in rates)
    negative = ((1 - p) * sp / ((1 - p) * sp + p * (1 - se)) for se, sp in rates)
    return PredictiveValues(
        LowerUpperProbability(*positive), LowerUpperProbability(*negative), float(p)
    )
