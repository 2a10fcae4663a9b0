"""Reproducibility as a result that prints the whole story."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeAlias

import attrs

from impprob import LowerUpperProbability
from impprob.npi._reproducibility._test import CriticalValues
from impprob.npi._samples import sizes_text
from impprob.toolkit._reports import html_table, text_table

if TYPE_CHECKING:
    from impprob.npi._reproducibility._repeated import RepeatedTest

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

    def __init__(self, repeat: RepeatedTest) -> None:
        self.__attrs_init__(
            **attrs.asdict(repeat.probability(repeat.same_conclusion), recurse=False),
            can_reject=repeat.critical_values.can_reject
            and repeat.repeat_critical_values.can_reject,
            title=f"Reproducibility of the {repeat.test._description()}",
            facts=tuple(_facts(repeat)),
        )

    def _bounds(self) -> LowerUpperProbability:
        lower, upper = self.ends
        return LowerUpperProbability(
            lower, upper, method=self.method, error=self.error, standard_errors=self.standard_errors
        )

    def __eq__(self, other: object) -> bool:
        return self._bounds() == (other._bounds() if isinstance(other, Reproducibility) else other)

    def __hash__(self) -> int:
        return hash(self._bounds())

    def _rows(self) -> Rows:
        bounds = LowerUpperProbability(*self.ends)
        method: str = self.method
        if self.standard_errors is not None:
            method += ", standard errors {:.2g} and {:.2g}".format(*self.standard_errors)
        elif method == "outer":
            method += ": orderings counted; valid, but perhaps wider than the best bounds"
        return *self._facts, ("reproducibility", repr(bounds)), ("method", method)

    def __repr__(self) -> str:
        return text_table(self._title, self._rows())

    def _repr_html_(self) -> str:
        return html_table(self._title, self._rows())


def _facts(repeat: RepeatedTest) -> Iterator[tuple[str, str]]:
    symbol, used = repeat.test._SYMBOL, sizes_text(repeat.n)
    if dropped := len(repeat.x) - repeat.n[0]:
        used += f", after dropping {dropped} equal to the median"
    yield "pairs used" if repeat.y is not None and len(repeat.n) == 1 else "n used", used
    yield "statistic", f"{symbol} = {_statistic_text(repeat.statistic)}"
    yield "critical value", _rule_text(symbol, repeat.critical_values)
    rejection = f"H0 rejected, {symbol} is {repeat.conclusion}"
    yield "conclusion", rejection if repeat.rejected else "H0 not rejected"
    if repeat.m != repeat.n:
        rule = _rule_text(symbol, repeat.repeat_critical_values)
        yield "repeat", f"size {sizes_text(repeat.m)}, {rule}"
    if repeat._law.experiment.tied:
        yield "ties", "taken to be of unknown order, which widens the bounds"
    if repeat.draws is not None:
        yield "draws", f"{repeat.draws:,}"


def _statistic_text(value: float) -> str:
    return f"{value:.{15 if (2 * value) % 1 == 0 else 6}g}"


def _rule_text(symbol: str, critical: CriticalValues) -> str:
    sides = [
        f"{symbol} {sign} {_statistic_text(value)}"
        for sign, value in (("≤", critical.low), ("≥", critical.high))
        if value is not None
    ]
    return f"reject if {' or '.join(sides)}" if sides else "too small a sample ever to reject"
