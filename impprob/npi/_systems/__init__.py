"""The reliability of a system, from its survival signature and tests of its components."""

from impprob.npi._systems._demand import SystemOnDemand
from impprob.npi._systems._lifetime import SystemLifetime
from impprob.npi._systems._signature import SurvivalSignature

__all__ = ["SurvivalSignature", "SystemLifetime", "SystemOnDemand"]
