"""A stack of tolerances, from measured parts and from a supplier's distribution. Data made up."""

from pathlib import Path

import numpy as np
from scipy import stats

from impprob import Precise, below, independent, npi, piecewise_linear, plot


def measured(nominal: float, spread: float, n: int, seed: int) -> npi.RealValued:
    """n parts, read to a micrometre. A gauge rejects any that is 0.1 mm off its nominal size."""
    sizes = np.random.default_rng(seed).normal(nominal, spread, n).round(3)
    return npi.RealValued(sizes, support=(nominal - 0.1, nominal + 0.1))


def show(figures: Path) -> None:
    parts = {
        "bearing": measured(12, 0.015, 80, seed=1),
        "spacer": measured(25, 0.03, 60, seed=2),
        "gear": measured(18, 0.02, 120, seed=3),
    }
    print("Three measured parts exceed 55.05 mm:", independent(parts).sum().survival(55.05))

    # Of the washer we have only the supplier's word. Its curve is rounded outwards to add it.
    washer = Precise(stats.norm(2, 0.01))
    stack = independent({**parts, "washer": washer}).sum()
    print(f"With the washer, the stack's mean is {stack.expectation():.3f} mm")
    print("The next stack lies in", stack.prediction_interval(0.9))

    housing = measured(57.1, 0.02, 50, seed=4)
    clearance = independent(housing, stack).difference()
    print("P(it does not fit its housing) =", clearance.probability(below(0)))
    to_grind_off = piecewise_linear([0], [0], slopes=(-1000, 0))
    print(f"Micrometres to grind off, on average: {clearance.expectation(to_grind_off):.2f}")
    ax = plot.cdf(clearance, limits=(-0.1, 0.3))
    ax.set_xlabel("clearance (mm)")
    ax.figure.savefig(figures / "clearance.png")

    print("Ten spacers in a row exceed 250.1 mm:", parts["spacer"].future(10).sum().survival(250.1))
