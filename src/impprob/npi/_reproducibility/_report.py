"""Reproducibility as a result that prints the whole story."""

from __future__ import annotations

from typing import TypeAlias

import attrs

from impprob import LowerUpperProbability
from impprob.npi._reproducibility._critical import Conclusion, CriticalValues
from impprob.toolkit import html_table, text_table

Rows: TypeAlias = tuple[tuple[str, str], ...]


@attrs.frozen(init=False, repr=False, eq=False)
class Reproducibility(LowerUpperProbability):  # type: ignore[override]
    """The lower and the upper probability that a repeat reaches the same conclusion.

    It prints as a report, and otherwise is that probability: `f"{result:.3f}"` gives the bounds.
    `can_reject` is false where the sample or its repeat is too small ever to reject.
    """

    can_reject: bool
    _title: str
    _facts: Rows

    def __init__(
        self, bounds: LowerUpperProbability, can_reject: bool, title: str, facts: Rows
    ) -> None:
        fields = attrs.asdict(bounds, recurse=False)
        self.__attrs_init__(**fields, can_reject=can_reject, title=title, facts=facts)

    def _bounds(self) -> LowerUpperProbability:
        lower, upper = self.fractions or (self.lower, self.upper)
        return LowerUpperProbability(
            lower, upper, method=self.method, standard_errors=self.standard_errors
        )

    def __eq__(self, other: object) -> bool:
        return self._bounds() == (other._bounds() if isinstance(other, Reproducibility) else other)

    def __hash__(self) -> int:
        return hash(self._bounds())

    def _rows(self) -> Rows:
        bounds = super().__repr__().removesuffix(self._remark())
        method = self._remark().strip(" ()") or "exact"
        method += ": valid, but perhaps wider than the best bounds" * (self.method == "outer")
        return *self._facts, ("reproducibility", bounds), ("method", method)

    def __repr__(self) -> str:
        return text_table(self._title, self._rows())

    def _repr_html_(self) -> str:
        return html_table(self._title, self._rows())


def statistic_text(value: float) -> str:
    return f"{value:.{15 if (2 * value) % 1 == 0 else 6}g}"


def rule_text(symbol: str, critical: CriticalValues) -> str:
    sides = [
        f"{symbol} {sign} {statistic_text(value)}"
        for sign, value in (("≤", critical.low), ("≥", critical.high))
        if value is not None
    ]
    return f"reject if {' or '.join(sides)}" if sides else "too small a sample ever to reject"


def conclusion_text(symbol: str, conclusion: Conclusion) -> str:
    return "H0 not rejected" if conclusion == "none" else f"H0 rejected, {symbol} is {conclusion}"
