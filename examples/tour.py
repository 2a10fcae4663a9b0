"""A tour of impprob: `python examples/tour.py [folder for the figures]`.

It follows Frank Coolen's 2015 talk "Nonparametric Predictive Inference - Introduction",
and goes on to the other models. Each chapter is a short file in `chapters/`.
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import matplotlib.pyplot as plt

CHAPTERS = {
    "real_values": "The next value, the next five, and two groups",
    "reproducibility": "Would the test say the same again?",
    "diagnostic": "Diagnostic thresholds",
    "pairs": "Dependent pairs, and two markers on the same people",
    "regression": "Regression",
    "frames": "From a data frame to a table of intervals",
    "groups": "Many groups and terminated tails",
    "lifetimes": "Lifetimes, fleets and competing risks",
    "categorical": "Categories and systems",
    "sums": "A stack of tolerances",
    "decisions": "Credal sets and decisions",
}


def main(figures: Path) -> None:
    figures.mkdir(parents=True, exist_ok=True)
    for name, title in CHAPTERS.items():
        print(f"\n{title}\n{'=' * len(title)}")
        if name == "frames" and not find_spec("pandas"):
            print("This chapter needs pandas: pip install pandas")
            continue
        import_module(f"chapters.{name}").show(figures)
        plt.close("all")
    print(f"\nThe figures are in {figures}/")


if __name__ == "__main__":
    plt.switch_backend("agg")  # files only, so no screen is needed
    sys.stdout.reconfigure(encoding="utf-8")  # events print with ∞ and ∪
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
