"""Results that print as a small table."""

from abc import ABC, abstractmethod

from impprob import IntervalSet, Result
from impprob.toolkit._reports import html_table, text_table

_MOST_STRETCHES_SHOWN = 6


class Report(Result, ABC):
    @abstractmethod
    def _report(self) -> tuple[str, list[tuple[str, str]]]:
        """A title, and rows of a name and a value."""

    def __repr__(self) -> str:
        return text_table(*self._report())

    def _repr_html_(self) -> str:
        return html_table(*self._report())


def event_text(event: IntervalSet) -> str:
    """Half-open stretches, cut short if they are many."""
    ends, just_after = event.boundaries
    more = len(ends) // 2 - _MOST_STRETCHES_SHOWN
    if more <= 0:
        return repr(event)
    left, right = ends[: 2 * _MOST_STRETCHES_SHOWN].reshape(-1, 2).T
    shown = IntervalSet.from_intervals(left, right, "right" if just_after[1] else "left")
    return f"{shown} and {more} more"
