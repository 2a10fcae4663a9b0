"""NPI regression from its definition: refit on n + 1 rows in exact fractions, compare residuals."""

import math
from fractions import Fraction


def solve(matrix, vector):
    """Gauss-Jordan elimination; None where the matrix is singular."""
    rows = [[*row, value] for row, value in zip(matrix, vector, strict=True)]
    for k in range(len(rows)):
        pivot = next((i for i in range(k, len(rows)) if rows[i][k]), None)
        if pivot is None:
            return None
        rows[k], rows[pivot] = rows[pivot], rows[k]
        top = [value / rows[k][k] for value in rows[k]]
        rows = [[a - row[k] * b for a, b in zip(row, top, strict=True)] for row in rows]
        rows[k] = top
    return [row[-1] for row in rows]


def residuals(x, y, *, intercept=True, ridge=0):
    design = [[Fraction(1)] * intercept + [Fraction(value) for value in row] for row in x]
    y, terms = [Fraction(value) for value in y], range(len(design[0]))
    gram = [[sum(row[j] * row[k] for row in design) for k in terms] for j in terms]
    for j in terms[intercept:]:
        gram[j][j] += Fraction(ridge)
    moments = [sum(row[j] * value for row, value in zip(design, y, strict=True)) for j in terms]
    beta = solve(gram, moments)
    if beta is None:
        return None
    return [y[i] - sum(row[j] * beta[j] for j in terms) for i, row in enumerate(design)]


def gaps(x, y, x0, y0, *, studentised=False, **options):
    """The new residual minus each old one, after a refit that includes (x0, y0)."""
    rows = [*x, x0]
    found = residuals(rows, [*y, y0], **options)
    if studentised:
        # One minus a row's leverage is its residual when its response alone is 1.
        units = [[int(i == j) for j in range(len(rows))] for i in range(len(rows))]
        spare = [residuals(rows, unit, **options)[i] for i, unit in enumerate(units)]
        found = [r / math.sqrt(s) if s else math.nan for r, s in zip(found, spare, strict=True)]
    return [found[-1] - residual for residual in found[:-1]]


def cut_points(x, y, x0, **options):
    """The sorted responses at which a gap rises through zero. Rows whose gap does not are left out.

    A gap is linear in the new response, so two refits fix it.
    """
    pairs = zip(gaps(x, y, x0, 0, **options), gaps(x, y, x0, 1, **options), strict=True)
    least_rise = 1e-12 if options.get("studentised") else 0
    return sorted(at_0 / (at_0 - at_1) for at_0, at_1 in pairs if at_1 - at_0 > least_rise)
