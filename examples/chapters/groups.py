"""Many groups, censored lifetimes, terminated tails and competing risks, on made-up data."""

from pathlib import Path

from impprob import below, includes_largest, largest, npi, one_of, plot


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

    old = npi.RightCensored([3, 5, 8, 9, 12, 14, 17, 21, 26, 30], [1, 1, 1, 0, 1, 1, 0, 1, 1, 0])
    new = npi.RightCensored([7, 13, 16, 19, 24, 28, 33, 36, 40], [1, 0, 1, 0, 1, 1, 0, 1, 0])
    pumps = npi.Groups({"old seal": old, "new seal": new})
    print("A new seal lasts beyond 20 months:", new.survival(20))
    print("It outlasts an old one:", pumps.probability(largest("new seal")))
    print("Had the test ended at 15:", pumps.stopped_at(15).probability(largest("new seal")))
    npi.plot.survival(pumps).figure.savefig(figures / "survival.png")

    assay = npi.TerminatedTails([0.7, 1.3, 2.2, 3.1, 4.8], lower=0.5, n_below=4)
    print("With four readings under the limit, the next is below 1:", assay.probability(below(1)))

    risks = npi.CompetingRisks(
        [2, 4, 5, 7, 9, 10, 13, 15, 18, 20],
        ["seal", "motor", "seal", "seal", None, "bearing", "seal", "motor", "seal", None],
        censored=None,
    )
    print(risks.summary())
    print("The next failure is not of the seal:", risks.probability(~one_of("seal")))
