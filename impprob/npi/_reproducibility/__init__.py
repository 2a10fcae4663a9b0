"""Would a repeat of the experiment lead a test to the same conclusion?"""

from impprob.npi._reproducibility._conclusions import CriticalValues
from impprob.npi._reproducibility._counts._precedence import PrecedenceTest
from impprob.npi._reproducibility._counts._sign_tests import (
    BinomialTest,
    McNemarTest,
    QuantileTest,
    SignTest,
)
from impprob.npi._reproducibility._counts._table_tests import ChiSquaredTest, FisherTest
from impprob.npi._reproducibility._monotone._monotone_test import MonotoneTest
from impprob.npi._reproducibility._ranks._rank_sum_test import RankSumTest
from impprob.npi._reproducibility._ranks._signed_rank_test import SignedRankTest
from impprob.npi._reproducibility._repeated import RepeatedTest, StatisticalTest
from impprob.npi._reproducibility._report import Reproducibility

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
