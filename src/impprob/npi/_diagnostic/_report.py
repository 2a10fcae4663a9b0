"""Results that print as a small table."""

from abc import ABC, abstractmethod

from impprob import IntervalSet, Result, between
from impprob.toolkit import html_table, text_table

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
    """An event whose stretches do not touch, cut short if they are many."""
    ends, _ = event.boundaries
    more = len(ends) // 2 - _MOST_STRETCHES_SHOWN
    if more <= 0:
        return repr(event)
    return f"{event & between(ends[0], ends[2 * _MOST_STRETCHES_SHOWN - 1])} and {more} more"
