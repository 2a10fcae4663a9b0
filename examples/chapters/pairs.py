"""A dependent pair, then two markers on the same people, on made-up data."""

from pathlib import Path

from impprob import above, npi, plot


def show(figures: Path) -> None:
    before = [142, 155, 138, 161, 149, 170, 133, 158, 146, 165, 152, 174]
    after = [135.5, 151.5, 139.5, 147.5, 140.5, 162.5, 128.5, 153.5, 131.5, 150.5, 143.5, 159.5]
    pressure = npi.Bivariate(before, after)
    fall, unpaired = pressure.difference(), npi.TwoGroups(before, after).difference()
    print(pressure)
    print("The next patient's blood pressure falls:", fall.probability(above(0)))
    print("If the pairing were ignored:", unpaired.probability(above(0)))
    print("The median fall:", fall.quantile(0.5))
    ax = plot.cdf({"as pairs": fall, "as if independent": unpaired})
    ax.set_xlabel("fall in blood pressure")
    ax.figure.savefig(figures / "pairs.png")

    people = {
        "enzyme": [12, 15, 17, 18, 21, 22, 26, 31, 19, 24, 27, 29, 33, 35, 38, 44],
        "antigen": [5.1, 2.2, 6.3, 3.4, 4.6, 1.8, 3.9, 2.5, 7.7, 6.8, 4.2, 5.9, 3.6, 5.4, 2.9, 4.8],
        "ill": [False] * 8 + [True] * 8,
    }
    markers = npi.Markers(people, "ill", positive=True)
    for name in markers:
        print(f"AUC of the {name}:", markers[name].auc())
    lead = markers.difference("enzyme", "antigen", thresholds=(23, 4), m=10)
    print("The enzyme gets more of the next 10 + 10 right:", lead.probability(above(0)))
    print(markers.best_weights())
