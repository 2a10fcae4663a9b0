"""Many groups and terminated tails, on made-up data."""

from pathlib import Path

from impprob import below, includes_largest, largest, npi, plot


def show(figures: Path) -> None:
    yields = npi.Groups(
        {
            "north": [4.1, 4.6, 5.0, 5.3, 5.9, 6.2, 6.8, 7.4],
            "east": [5.5, 6.1, 6.6, 7.0, 7.3, 7.9, 8.2, 8.8],
            "south": [3.2, 3.9, 4.4, 4.8, 5.2, 5.7, 6.4],
            "west": [4.9, 6.9, 8.5],
        }
    )
    print(yields.summary())
    print("East and west are the top two:", yields.probability(largest("east", "west")))
    print("One of them is the top one:", yields.probability(includes_largest("east", "west")))
    plot.probabilities(yields.summary()).figure.savefig(figures / "best-group.png")

    assay = npi.TerminatedTails([0.7, 1.3, 2.2, 3.1, 4.8], lower=0.5, n_below=4)
    print("With four readings under the limit, the next is below 1:", assay.probability(below(1)))
