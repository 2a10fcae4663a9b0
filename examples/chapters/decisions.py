"""Decisions under an NPI model, among treatments, and under a credal set. Data made up."""

import math
from pathlib import Path

from impprob import Assessments, decide, npi, one_of, piecewise_linear, plot, table


def show(figures: Path) -> None:
    sold = [31, 44, 38, 52, 47, 35, 41, 58, 49, 36, 43]
    demand = npi.RealValued(sold, support=(0, math.inf), discrete=True)
    profit = {q: piecewise_linear([0, q], [-2 * q, 3 * q]) for q in range(25, 65)}
    print("A loaf costs 2 and sells for 5. After 11 days of demand, how many should we bake?")
    (cautious,) = decide.maximin(demand, profit)
    print(f"  Maximin: {cautious}, with expected profit", demand.expectation(profit[cautious]))
    print("  Maximax:", decide.maximax(demand, profit))
    print("  No other quantity surely beats these:", decide.maximality(demand, profit))

    cured = {
        "usual": npi.Bernoulli(successes=70, trials=99),
        "new": npi.Bernoulli(successes=3, trials=4),
        "none": npi.Bernoulli(successes=20, trials=49),
    }
    print("The usual treatment cured 70 of 99, a new one 3 of 4, and none at all 20 of 49.")
    print("  Maximin:", decide.maximin(cured), " Not ruled out:", decide.maximality(cured))

    forecast = Assessments(
        ["sun", "cloud", "rain"],
        lower={one_of("sun"): 0.4, table({"sun": 0, "cloud": 1, "rain": -1}): 0},
        upper={one_of("sun"): 0.7, one_of("rain"): 0.4},
    )
    print("Sun has a chance of 0.4 to 0.7, rain at most 0.4, and cloud no less than rain.")
    print("  Coherent:", forecast.is_coherent)
    print(
        "  Rain's upper probability, corrected:", f"{forecast.corrected().upper[one_of('rain')]:g}"
    )
    weather = forecast.natural_extension()
    venues = {
        "lawn": {"sun": 10, "cloud": 4, "rain": -12},
        "tent": {"sun": 6, "cloud": 5, "rain": -1},
        "hall": 3,
    }
    print("  Where to hold a party, by maximin:", decide.maximin(weather, venues))
    print("  By E-admissibility:", decide.e_admissibility(weather, venues))
    print("  Given no sun, by maximin:", decide.maximin(weather.given(~one_of("sun")), venues))
    ax = plot.simplex(weather)
    ax.set_title("The mass functions that fit the forecast")
    ax.figure.savefig(figures / "credal_set.png")
