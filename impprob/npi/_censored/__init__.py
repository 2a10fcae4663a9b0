"""Data that were not seen in full: censored lifetimes, terminated tails, competing risks."""

from impprob.npi._censored._competing_risks import CompetingRisks
from impprob.npi._censored._right_censored import RightCensored
from impprob.npi._censored._terminated import TerminatedTails

__all__ = ["CompetingRisks", "RightCensored", "TerminatedTails"]
