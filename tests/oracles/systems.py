"""System reliability by enumeration, from the system's path sets and never from its signature."""

import math
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, pairwise, permutations, product


def signature(paths, components):
    """{numbers working of each type: the share of such states in which some path works}."""
    table = {}
    for working in product(*(range(len(names) + 1) for names in components.values())):
        states = list(product(*map(combinations, components.values(), working)))
        good = sum(any(set(path) <= set(sum(state, ())) for path in paths) for state in states)
        table[working] = Fraction(good, len(states))
    return table


def _placements(names, intervals):
    """Each allocation is equally likely, and so is each way to deal it to the components."""
    return [
        dict(zip(names, dealt, strict=True))
        for allocation in combinations_with_replacement(intervals, len(names))
        for dealt in permutations(allocation)
    ]


def _states(components, intervals):
    by_type = [_placements(names, intervals[kind]) for kind, names in components.items()]
    return [
        {name: at for part in parts for name, at in part.items()} for parts in product(*by_type)
    ]


def lifetime_intervals(paths, components, lifetimes):
    """Equally likely closed ranges of the system's lifetime, for whole-number test lifetimes.

    An open end is moved in by a quarter, which no event that ends on a half or a whole can tell.
    """
    intervals = {}
    for kind, data in lifetimes.items():
        cuts = [0, *sorted(data), math.inf]
        inset = Fraction(1, 4) if len(set(cuts)) == len(cuts) else 0
        intervals[kind] = [(a + inset, b - inset) for a, b in pairwise(cuts)]
    return [
        tuple(max(min(state[name][end] for name in path) for path in paths) for end in (0, 1))
        for state in _states(components, intervals)
    ]


def lifetime_bounds(ranges, holds, beyond):
    """Bounds for the event `holds(t)`, which changes only at halves and wholes below `beyond`."""
    grid = {quarters: holds(quarters / 4) for quarters in range(4 * beyond + 1)}
    answers = {
        (a, b): {inside for quarters, inside in grid.items() if 4 * a <= quarters <= 4 * b}
        for a, b in set(ranges)
    }
    return (
        Fraction(sum(answers[span] == {True} for span in ranges), len(ranges)),
        Fraction(sum(True in answers[span] for span in ranges), len(ranges)),
    )


def demand_bounds(paths, components, tests):
    """Bounds for the system working, from {type: (successes, trials)}."""
    intervals = {
        kind: [(True, True)] * s + [(False, True)] + [(False, False)] * (n - s)
        for kind, (s, n) in tests.items()
    }
    states = _states(components, intervals)
    return tuple(
        Fraction(
            sum(any(all(state[name][end] for name in path) for path in paths) for state in states),
            len(states),
        )
        for end in (0, 1)
    )
