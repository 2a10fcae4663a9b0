"""The NPI bootstrap, and the reproducibility of any test by means of it."""

from impprob.npi._bootstrap._reproducibility import (
    BootstrapReproducibility,
    bootstrap_reproducibility,
)
from impprob.npi._bootstrap._samples import bootstrap

__all__ = ["BootstrapReproducibility", "bootstrap", "bootstrap_reproducibility"]
