"""Categorical NPI by enumeration.

A *configuration* lists, for each equally likely slice of the wheel or interval of the latent line,
the set of categories that it may belong to. A lower value is the least over all configurations.
"""

from fractions import Fraction
from itertools import combinations_with_replacement, pairwise, permutations, product


def wheel_configurations(counts):
    """Every order of the observed categories, with each unobserved one in every slice between."""
    seen = [label for label, count in counts.items() if count]
    unseen = [label for label, count in counts.items() if not count]
    if not seen:
        return [[frozenset(counts)]]
    own = [frozenset([label]) for label in seen for _ in range(counts[label] - 1)]
    configurations = {}
    for rest in permutations(seen[1:]):
        neighbours = list(pairwise([seen[0], *rest, seen[0]]))
        for places in product(range(len(seen)), repeat=len(unseen)):
            between = [set(pair) for pair in neighbours]
            for label, place in zip(unseen, places, strict=True):
                between[place].add(label)
            slices = own + [frozenset(labels) for labels in between]
            configurations[frozenset(slices)] = slices
    return list(configurations.values())


def ordinal_configurations(counts):
    """The one configuration of ordered categories: the gaps between the sorted observations."""
    labels = list(counts)
    places = [place for place, label in enumerate(labels) for _ in range(counts[label])]
    return [[frozenset(labels[a : b + 1]) for a, b in pairwise([0, *places, len(labels) - 1])]]


def lower_expectation(configurations, values):
    return min(
        Fraction(sum(min(values[label] for label in labels) for labels in slices), len(slices))
        for slices in configurations
    )


def bounds(configurations, event):
    labels = frozenset().union(*configurations[0])
    lower = lower_expectation(configurations, {label: int(label in event) for label in labels})
    upper = -lower_expectation(configurations, {label: -int(label in event) for label in labels})
    return lower, upper


def count_bounds(configurations, event, m, counts):
    """Bounds for the number of m future observations in `event` being one of `counts`."""
    lowers, uppers = [], []
    for slices in configurations:
        reachable = [
            {sum(label in event for label in labels) for labels in product(*allocation)}
            for allocation in combinations_with_replacement(slices, m)
        ]
        lowers.append(Fraction(sum(totals <= counts for totals in reachable), len(reachable)))
        uppers.append(Fraction(sum(bool(totals & counts) for totals in reachable), len(reachable)))
    return min(lowers), max(uppers)
