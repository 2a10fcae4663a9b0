"""Calling a user's function on many samples, whether or not it is vectorised."""

import inspect
from collections.abc import Callable, Sequence

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from impprob import InvalidTypeError
from impprob.toolkit import FloatArray, Value


@attrs.frozen
class SampleFunction(Value):
    """A function of one array for each sample. If `vectorized`, it takes many along `axis`."""

    function: Callable[..., ArrayLike]
    name: str
    vectorized: bool

    @staticmethod
    def read(
        function: Callable[..., ArrayLike], name: str, vectorized: bool | None
    ) -> "SampleFunction":
        """As in scipy.stats, an `axis` parameter shows that a function is vectorised."""
        if not callable(function):
            raise InvalidTypeError(f"{name} must be a function, not {function!r:.60}")
        if vectorized is None:
            try:
                vectorized = "axis" in inspect.signature(function).parameters
            except ValueError:  # built-in functions such as max have no signature
                vectorized = False
        return SampleFunction(function, name, bool(vectorized))

    def __call__(self, samples: Sequence[FloatArray]) -> NDArray[np.generic]:
        """One number for each row of the samples."""
        if self.vectorized:
            values = np.asarray(self.function(*samples, axis=-1))
        else:
            values = np.array([self.function(*row) for row in zip(*samples, strict=True)])
        if values.shape != samples[0].shape[:1] or values.dtype.kind not in "biuf":
            raise InvalidTypeError(
                f"{self.name} must return one number for each sample, but for {len(samples[0])} it "
                f"gave {values.dtype} values of shape {values.shape}; of a scipy result, "
                "use .statistic or .pvalue"
            )
        return values
