"""A(n), m future values and two groups, on the birthweights of Dobson (1983)."""

import math
from pathlib import Path

from impprob import above, at_least, below, between, first_larger, npi, plot

MALE = [2625, 2628, 2795, 2847, 2925, 2968, 2975, 3163, 3176, 3292, 3421, 3473]
FEMALE = [2412, 2539, 2729, 2754, 2817, 2875, 2935, 2991, 3126, 3210, 3231, 3317]


def show(figures: Path) -> None:
    four, event = npi.RealValued([1, 2, 3, 4]), between(1.5, 3.5)
    print(f"After 1, 2, 3, 4: P(next value in {event}) =", four.probability(event))
    npi.plot.intervals(four, event).figure.savefig(figures / "intervals.png")

    boys = npi.RealValued(MALE, support=(0, math.inf), name="birthweight in grams")
    print("P(next boy above 3000 g) =", boys.probability(above(3000)))
    print("His weight lies in", boys.prediction_interval(0.8))
    print("P(above 3200 g | above 2900 g) =", boys.given(above(2900)).probability(above(3200)))
    plot.cdf(boys).figure.savefig(figures / "cdf.png")

    five = boys.future(5)
    print("Of the next five boys:")
    print("  P(three or more above 3000 g) =", five.count(above(3000)).probability(at_least(3)))
    print("  P(lightest below 2600 g) =", five.order_statistic(1).probability(below(2600)))
    print("  P(mean above 2900 g) =", five.mean().probability(above(2900)))
    print("  each ordering among the data has probability", five.ordering_probability)

    babies = npi.TwoGroups(boys, FEMALE)
    print("P(male > female) =", babies.probability(first_larger()))
    print("P(male > female + 200 g) =", babies.probability(first_larger(200)))
    ax = plot.two_groups(babies, labels=("male", "female"))
    ax.set_xlabel("birthweight in grams")
    ax.figure.savefig(figures / "two_groups.png")
