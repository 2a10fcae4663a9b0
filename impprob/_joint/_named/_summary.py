"""One lower and upper probability for each name."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property

import attrs

from impprob._algebra._results import LowerUpperProbability
from impprob.toolkit import Value, html_table, text_table

_MOST_ROWS = 40


@attrs.frozen(repr=False)
class GroupSummary(Value, Mapping[Hashable, LowerUpperProbability]):
    """A read-only mapping from each name to a lower and upper probability, which prints as a table.

    `impprob.plot.probabilities` draws it.
    """

    title: str
    _rows: tuple[tuple[Hashable, LowerUpperProbability], ...]

    @cached_property
    def _by_name(self) -> dict[Hashable, LowerUpperProbability]:
        return dict(self._rows)

    def __getitem__(self, name: Hashable) -> LowerUpperProbability:
        return self._by_name[name]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._rows)

    def _cells(self) -> list[tuple[object, ...]]:
        shown = self._rows[:_MOST_ROWS]
        cells: list[tuple[object, ...]] = [("", "lower", "upper", "method")]
        cells += [(name, f"{p.lower:.4g}", f"{p.upper:.4g}", p.method) for name, p in shown]
        if hidden := len(self._rows) - len(shown):
            cells.append((f"and {hidden} more", "", "", ""))
        return cells

    def __repr__(self) -> str:
        return text_table(self.title, self._cells())

    def _repr_html_(self) -> str:
        return html_table(self.title, self._cells())
