"""The NPI bootstrap of rows and of discrete values, which have no intervals between them."""

import attrs
import numpy as np

from impprob.toolkit import FloatArray


@attrs.frozen(eq=False)
class Urn:
    """Pólya's urn: pick one of the rows so far, and add a copy. The `samples` share their rows."""

    samples: tuple[FloatArray, ...]

    def cells(self, m: int) -> int:
        """The array entries that one draw of `m` rows needs."""
        return m * (1 + sum(sample[0].size for sample in self.samples))

    def draw(self, m: int, draws: int, generator: np.random.Generator) -> list[FloatArray]:
        """For each sample, `draws` future samples of `m` rows, each in the order drawn."""
        n = len(self.samples[0])
        # Pick j is observed row j or, from n on, the row that step j - n drew.
        picks = (generator.random((draws, m)) * np.arange(n, n + m)).astype(np.int64).ravel()
        copies = np.flatnonzero(picks >= n)
        while len(copies):  # each pass halves the longest chain of copies
            picks[copies] = picks[copies - copies % m + picks[copies] - n]
            copies = copies[picks[copies] >= n]
        return [sample.take(picks.reshape(draws, m), axis=0) for sample in self.samples]
