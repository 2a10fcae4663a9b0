"""Reproducibility as a result that prints the whole story."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

import attrs

from impprob import LowerUpperProbability
from impprob.npi._reproducibility._conclusions import Conclusion, CriticalValues
from impprob.npi._reproducibility._plan import Plan
from impprob.npi._reproducibility._test import BaseTest
from impprob.npi._samples import sizes_text
from impprob.toolkit._reports import Table, text_table

Rows: TypeAlias = tuple[tuple[str, str], ...]


@attrs.frozen(init=False, repr=False, eq=False)
class Reproducibility(LowerUpperProbability):  # type: ignore[override]
    """The lower and the upper probability that a repeat reaches the same conclusion.

    `RepeatedTest.reproducibility` makes it. It prints as a report, and otherwise is that
    probability: `f"{result:.3f}"` gives the bounds.

    Parameters
    ----------
    test
        The test.
    plan
        What `RepeatedTest` knows of the data and the repeat.
    paired
        Whether the data are pairs.
    """

    statistic: float
    """The observed statistic."""
    pvalue: float | None
    """The observed p-value; `None` for a `MonotoneTest`."""
    conclusion: Conclusion
    """The side on which the data reject, `"low"` or `"high"`, or else `"none"`."""
    can_reject: bool
    """False where the sample or its repeat is too small ever to reject."""
    _title: str
    _facts: Rows

    def __init__(self, test: BaseTest, plan: Plan, paired: bool) -> None:
        analysis = plan.analysis
        conclusion = analysis.critical.conclusion(analysis.statistic)
        found = plan.concludes(conclusion)
        if plan.critical is None:
            rejects_again = found.lower < 1 if conclusion == "none" else found.upper > 0
        else:
            rejects_again = plan.critical.can_reject
        self.__attrs_init__(
            **attrs.asdict(found, recurse=False),
            statistic=float(analysis.statistic),
            pvalue=analysis.pvalue,
            conclusion=conclusion,
            can_reject=analysis.critical.can_reject and (rejects_again or _is_large(plan)),
            title=f"Reproducibility of the {test.description}",
            facts=tuple(_facts(test.symbol, plan, paired, found.method == "sampled")),
        )

    @property
    def rejected(self) -> bool:
        """Whether the data reject the null hypothesis."""
        return self.conclusion != "none"

    def to_dict(self) -> dict[str, object]:
        """The entries of `Bounds.to_dict`, and what the test found in the data.

        Returns
        -------
        dict
            With `statistic`, `pvalue`, `rejected` and `conclusion` too.
        """
        names = "statistic", "pvalue", "rejected", "conclusion"
        return super().to_dict() | {name: getattr(self, name) for name in names}

    def _bounds(self) -> LowerUpperProbability:
        lower, upper = self.ends
        return LowerUpperProbability(
            lower, upper, method=self.method, error=self.error, standard_errors=self.standard_errors
        )

    def __eq__(self, other: object) -> bool:
        return self._bounds() == (other._bounds() if isinstance(other, Reproducibility) else other)

    def __hash__(self) -> int:
        return hash(self._bounds())

    def _table(self, spec: str) -> Table:
        method: str = self.method
        if self.standard_errors is not None:
            method += ", standard errors {:.2g} and {:.2g}".format(*self.standard_errors)
        elif self.error is not None:
            method += f": by moments, error {self.error:.2g}"
        elif method == "outer":
            method += ": orderings counted; valid, but perhaps wider than the best bounds"
        bounds = format(LowerUpperProbability(*self.ends), spec)
        return self._title, (*self._facts, ("reproducibility", bounds), ("method", method))

    def __repr__(self) -> str:
        return text_table(*self._table(""))


def _is_large(plan: Plan) -> bool:
    """Whether a repeat with no fixed critical values is as large as data that could reject."""
    sizes = zip(plan.statistic.m, plan.analysis.experiment.sizes, strict=True)
    return plan.critical is None and all(m >= n for m, n in sizes)


def _facts(symbol: str, plan: Plan, paired: bool, sampled: bool) -> Iterator[tuple[str, str]]:
    analysis, m = plan.analysis, plan.statistic.m
    conclusion = analysis.critical.conclusion(analysis.statistic)
    yield "pairs used" if paired else "n used", sizes_text(analysis.experiment.sizes)
    yield from analysis.notes
    yield "statistic", f"{symbol} = {_statistic_text(analysis.statistic)}"
    if analysis.pvalue is not None:
        yield "p-value", f"{analysis.pvalue:.4g}"
    yield "critical value", _rule_text(symbol, analysis.critical)
    rejection = f"H0 rejected, {symbol} is {conclusion}"
    yield "conclusion", "H0 not rejected" if conclusion == "none" else rejection
    if m != analysis.experiment.sizes:
        rule = "" if plan.critical is None else f", {_rule_text(symbol, plan.critical)}"
        yield "repeat", f"size {sizes_text(m)}{rule}"
    if plan.has_own_ties:
        yield "repeat's ties", "its own, which its test corrects for"
    if sampled:
        yield "draws", f"{plan.concluding.sample_size:,}"


def _statistic_text(value: float) -> str:
    return f"{value:.{15 if (2 * value) % 1 == 0 else 6}g}"


def _rule_text(symbol: str, critical: CriticalValues) -> str:
    sides = [
        f"{symbol} {sign} {_statistic_text(value)}"
        for sign, value in (("≤", critical.low), ("≥", critical.high))
        if value is not None
    ]
    return f"reject if {' or '.join(sides)}" if sides else "too small a sample ever to reject"
