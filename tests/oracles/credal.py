"""Credal sets by their vertices, in exact fractions."""

from fractions import Fraction
from itertools import combinations, product


def dot(p, f):
    return sum(Fraction(a) * Fraction(b) for a, b in zip(p, f, strict=True))


def lower(points, f):
    return min(dot(p, f) for p in points)


def upper(points, f):
    return max(dot(p, f) for p in points)


def solve(rows):
    """The one solution of an augmented system, or None."""
    rows = [[Fraction(x) for x in row] for row in rows]
    for k in range(len(rows)):
        pivot = next((i for i in range(k, len(rows)) if rows[i][k]), None)
        if pivot is None:
            return None
        rows[k], rows[pivot] = rows[pivot], rows[k]
        rows[k] = [x / rows[k][k] for x in rows[k]]
        for i, row in enumerate(rows):
            if i != k and row[k]:
                rows[i] = [x - row[k] * y for x, y in zip(row, rows[k], strict=True)]
    return tuple(row[-1] for row in rows)


def vertices(size, bounds):
    """The corners of {p: p·f ≥ b for each (f, b)}; none if the set is empty."""
    planes = [*bounds, *(([int(i == k) for i in range(size)], 0) for k in range(size))]
    found = {
        solve([[1] * (size + 1), *([*f, b] for f, b in tight)])
        for tight in combinations(planes, size - 1)
    }
    return sorted(p for p in found - {None} if all(dot(p, f) >= b for f, b in planes))


def allocations(size, focal):
    """Every way to put each mass of {positions: mass} on one of its positions."""
    return sorted(
        {
            tuple(
                sum(mass for at, mass in zip(places, focal.values(), strict=True) if at == k)
                for k in range(size)
            )
            for places in product(*focal)
        }
    )


def conditioned(points, inside):
    kept = [[x * is_in for x, is_in in zip(p, inside, strict=True)] for p in points]
    return [[Fraction(x) / sum(p) for x in p] for p in kept if sum(p)]


def leads(f, acts):
    return [[a - b for a, b in zip(f, g, strict=True)] for g in acts.values()]


def hurwicz(points, acts, pessimism):
    score = {
        name: pessimism * lower(points, f) + (1 - pessimism) * upper(points, f)
        for name, f in acts.items()
    }
    return {name for name in acts if score[name] == max(score.values())}


def interval_dominance(points, acts):
    mark = max(lower(points, f) for f in acts.values())
    return {name for name, f in acts.items() if upper(points, f) >= mark}


def maximality(points, acts):
    return {name for name, f in acts.items() if all(upper(points, d) >= 0 for d in leads(f, acts))}


def e_admissibility(points, acts):
    """Cut the set down by one rival at a time; new corners lie between old ones."""

    def is_best_somewhere(f):
        kept = {tuple(dot(p, d) for d in leads(f, acts)) for p in points}
        for k in range(len(acts)):
            ahead, behind = [p for p in kept if p[k] >= 0], [p for p in kept if p[k] < 0]
            if not ahead:
                return False
            kept = set(ahead) | {
                tuple((p[k] * y - q[k] * x) / (p[k] - q[k]) for x, y in zip(p, q, strict=True))
                for p, q in product(ahead, behind)
            }
        return True

    return {name for name in maximality(points, acts) if is_best_somewhere(acts[name])}
