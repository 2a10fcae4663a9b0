"""NPI for trials that succeed or fail."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

import attrs
import numpy as np

from impprob import InvalidValueError
from impprob.npi._categorical._model import LatentLine
from impprob.npi._core._flags import is_flag_array
from impprob.toolkit import NanPolicy, read_only
from impprob.toolkit._counting import MOST_OBSERVATIONS, first_row, read_categories
from impprob.toolkit._labels import declared_categories, label_column
from impprob.toolkit._scalars import whole_number
from impprob.toolkit._types import Column


@attrs.frozen(init=False, repr=False)
class Bernoulli(LatentLine[bool]):
    """Whether the next trial succeeds: the outcomes are `False` and `True`.

    Of n + 1 equally likely intervals, one for each success lies among the successes, one for
    each failure among the failures, and one is undecided.

    >>> from impprob import at_least, one_of
    >>> cured = Bernoulli(successes=7, trials=9)
    >>> cured.probability(one_of(True))
    [7/10, 4/5] ≈ [0.7, 0.8]
    >>> cured.future(3).count(one_of(True)).probability(at_least(2))
    [42/55, 48/55] ≈ [0.7636, 0.8727]
    """

    def __init__(self, *, successes: int, trials: int) -> None:
        trials = whole_number(trials, "trials", most=MOST_OBSERVATIONS)
        successes = whole_number(successes, "successes", most=trials)
        self.__attrs_init__((False, True), read_only(np.array([trials - successes, successes])))

    @classmethod
    def from_labels(
        cls,
        labels: Iterable[Hashable] | Column,
        *,
        success: Hashable = None,
        nan_policy: NanPolicy = "raise",
    ) -> Bernoulli:
        """The model for a column with the result of each trial.

        The labels are true and false, or 1 and 0. For any others, `success` names the one that
        is a success, and the rest are failures.

        >>> Bernoulli.from_labels(["pass", "fail", "pass"], success="pass")
        Bernoulli(successes=2, trials=3)
        """
        if success is None and is_flag_array(labels):
            return cls(successes=int(np.count_nonzero(labels)), trials=len(labels))
        found, codes = label_column(labels, "labels", nan_policy=nan_policy)
        if success is None:
            success = True
            unclear = [label not in (False, True) for label in found]
            if (row := first_row(codes, unclear)) is not None:
                raise InvalidValueError(
                    f"labels[{row}] is {found[codes[row]]!r}, not true, false, 1 or 0; "
                    "pass success= to say which label is a success"
                )
        else:
            (success,) = read_categories([success], "success")
            # A lone label may be that of the failures; among several, it is a slip of the pen.
            if success not in found and (len(found) > 1 or declared_categories(labels)):
                raise InvalidValueError(
                    f"success is {success!r}, which is not among the labels; "
                    f"use one of {list(found)!r:.200}"
                )
        successes = np.count_nonzero(codes == found.index(success)) if success in found else 0
        return cls(successes=int(successes), trials=int(np.count_nonzero(codes >= 0)))

    @property
    def successes(self) -> int:
        """The number of successes observed."""
        return int(self._counts[1])

    @property
    def trials(self) -> int:
        """The number of trials observed."""
        return self.n

    def __repr__(self) -> str:
        return f"Bernoulli(successes={self.successes}, trials={self.trials})"
