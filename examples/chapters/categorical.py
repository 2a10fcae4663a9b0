"""Trials, categories with and without an order, and a system, on made-up data."""

from pathlib import Path

from impprob import above, at_least, first_larger, npi, one_of, plot, second_larger


def show(figures: Path) -> None:
    new, old = npi.Bernoulli(successes=17, trials=20), npi.Bernoulli(successes=12, trials=20)
    print("A new treatment cured 17 of 20 patients, and the old one 12 of 20.")
    print("  P(the new one cures the next patient) =", new.probability(one_of(True)))
    cures = npi.TwoGroups(new.future(10).count(one_of(True)), old.future(10).count(one_of(True)))
    print("  P(it cures more of the next 10) =", cures.probability(first_larger()))
    print("  P(it cures at least as many) =", cures.probability(~second_larger()))

    birds = npi.Multinomial({"robin": 12, "wren": 7, "finch": 4, "jay": 1}, other="another kind")
    print("24 birds of four kinds came to a feeder; how many kinds there are is unknown.")
    print("  P(the next is a robin or a wren) =", birds.probability(one_of("robin", "wren")))
    print("  P(it is of a kind not seen yet) =", birds.probability(birds.unseen))
    ax = plot.probabilities(birds)
    ax.set_title("The next bird")
    ax.figure.savefig(figures / "categories.png")

    rating = npi.Ordinal({"poor": 1, "fair": 3, "good": 9, "excellent": 6})
    pleased = rating.future(5).count(rating.at_least("good"))
    print("19 guests rated a hotel, 15 of them as good or excellent.")
    print("  P(at least 4 of the next 5 do) =", pleased.probability(at_least(4)))

    signature = npi.SurvivalSignature.from_path_sets(
        {"valve": ["v1", "v2"], "pump": ["p1", "p2", "p3"]},
        [{"v1", "p1"}, {"v1", "p2"}, {"v2", "p2"}, {"v2", "p3"}],
    )
    months = {"valve": [14, 22, 31, 38, 45, 60], "pump": [6, 11, 15, 19, 24, 28, 35, 41]}
    system = npi.SystemLifetime(signature, months)
    print("A system has two valves and three pumps; 6 valves and 8 pumps were run to failure.")
    print("  P(it lasts beyond 12 months) =", system.probability(above(12)))
    print("  Its median lifetime:", system.quantile(0.5))
    ax = plot.survival(system, limits=(0, 65))
    ax.set(title="The system's survival function", xlabel="months")
    ax.figure.savefig(figures / "system.png")
