"""Would a repeat of the experiment lead a test to the same conclusion?"""

from impprob.npi._reproducibility._conclusions import CriticalValues
from impprob.npi._reproducibility._monotone import MonotoneTest
from impprob.npi._reproducibility._precedence import PrecedenceTest
from impprob.npi._reproducibility._rank_sum import RankSumTest
from impprob.npi._reproducibility._repeated import RepeatedTest, StatisticalTest
from impprob.npi._reproducibility._report import Reproducibility
from impprob.npi._reproducibility._sign import BinomialTest, McNemarTest, QuantileTest, SignTest
from impprob.npi._reproducibility._signed_rank import SignedRankTest
from impprob.npi._reproducibility._tables import ChiSquaredTest, FisherTest

__all__ = [
    "BinomialTest",
    "ChiSquaredTest",
    "CriticalValues",
    "FisherTest",
    "McNemarTest",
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
