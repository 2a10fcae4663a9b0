"""Censored lifetimes, a fleet of future units, competing risks and a system, on made-up data."""

from math import inf
from pathlib import Path

from impprob import at_most, largest, npi, one_of


def show(figures: Path) -> None:
    old = npi.RightCensored([3, 5, 8, 9, 12, 14, 17, 21, 26, 30], [1, 1, 1, 0, 1, 1, 0, 1, 1, 0])
    new = npi.RightCensored([7, 13, 16, 19, 24, 28, 33, 36, 40], [1, 0, 1, 0, 1, 1, 0, 1, 0])
    seals = npi.Groups({"old seal": old, "new seal": new})
    print("A new seal lasts beyond 20 months:", new.survival(20))
    print("Its mean service in the first 30:", new.restricted_mean(30))
    print("It outlasts an old one:", seals.probability(largest("new seal")))
    print("Had the test ended at 15:", seals.stopped_at(15).probability(largest("new seal")))
    ax = npi.plot.survival(seals, at_risk=True)
    ax.set_xlabel("months")
    ax.figure.savefig(figures / "survival.png")

    fleet = new.future(50)
    claims = fleet.count(at_most(18))
    print("At most 20 of the next 50 fail within 18 months:", claims.probability(at_most(20)))
    print("The median month of the 15th failure:", fleet.order_statistic(15).quantile(0.5))

    ages, failed = [14, 18, 21, 25, 26, 30, 34, 41], [1, 0, 1, 1, 0, 1, 1, 0]
    motor = npi.RightCensored(ages, failed, entry=[0, 0, 0, 0, 0, 10, 15, 22])
    print("A motor lasts 24 months, though some were first seen late:", motor.survival(24))
    cracks = npi.IntervalCensored([0, 6, 12], [6, 12, inf], counts=[2, 5, 17], closed="right")
    print("A casing cracks within 9 months, from half-yearly inspections:", cracks.cdf(9))

    signature = npi.SurvivalSignature
    pump = signature.series(signature({"seal": 1}, [0, 1]), signature({"motor": 1}, [0, 1]))
    station = npi.SystemLifetime(signature.parallel(pump, pump), {"seal": new, "motor": motor})
    print("One of two pumps, each with a seal and a motor, lasts 20 months:", station.survival(20))

    risks = npi.CompetingRisks(
        [2, 4, 5, 7, 9, 10, 13, 15, 18, 20],
        ["seal", "motor", "seal", "seal", None, "bearing", "seal", "motor", "seal", None],
        censored=None,
    )
    print(risks.summary())
    print("The next failure is not of the seal:", risks.probability(~one_of("seal")))
