"""Would a repeat of the experiment lead a test to the same conclusion?"""

from impprob.npi._reproducibility._monotone import MonotoneTest
from impprob.npi._reproducibility._precedence import PrecedenceTest
from impprob.npi._reproducibility._rank_sum import RankSumTest
from impprob.npi._reproducibility._repeated import RepeatedTest
from impprob.npi._reproducibility._report import Reproducibility
from impprob.npi._reproducibility._sign import QuantileTest, SignTest
from impprob.npi._reproducibility._signed_rank import SignedRankTest
from impprob.npi._reproducibility._test import CriticalValues, StatisticalTest

__all__ = [
    "CriticalValues",
    "MonotoneTest",
    "PrecedenceTest",
    "QuantileTest",
    "RankSumTest",
    "RepeatedTest",
    "Reproducibility",
    "SignTest",
    "SignedRankTest",
    "StatisticalTest",
]
