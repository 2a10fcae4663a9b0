"""Every model goes through every consumer."""

import math
import pickle

import numpy as np
import pytest
from scipy import stats

import impprob as ip
from examples.extensions.rounded_readings import RoundedReadings
from examples.extensions.total_variation import TotalVariation
from impprob import decide, npi, plot
from impprob.testing import check_model

X, Y = [1.5, 2.5, 3.25, 4.5, 6.0], [1.2, 2.9, 3.1, 4.8, 5.7]
LINE = [1, 2, 3, 4, 5]
PARALLEL = npi.SurvivalSignature({"a": 1, "b": 1}, {(1, 0): 1, (0, 1): 1, (1, 1): 1})


def sample():
    return npi.RealValued(X, (0, 8))


def straight_line(x, y):
    return np.polynomial.Polynomial.fit(x, y, 1)


REAL = {
    "RealValued": lambda: npi.RealValued(X),
    "tied": lambda: npi.RealValued([2, 2, 3, 5, 5], (0, 8)),
    "vacuous": lambda: npi.RealValued([]),
    "count": lambda: sample().future(6).count(ip.above(3)),
    "order statistic": lambda: sample().future(5).order_statistic(2),
    "mean": lambda: sample().future(3).mean(),
    "sampled mean": lambda: sample().future(60).mean(draws=400, rng=0),
    "RightCensored": lambda: npi.RightCensored(X, [1, 0, 1, 0, 1]),
    "TerminatedTails": lambda: npi.TerminatedTails(X, lower=2, upper=5),
    "Regression": lambda: npi.Regression(LINE, Y).at(3.5),
    "Regression, out of range": lambda: npi.Regression(LINE, Y).at(-4),
    "RefitRegression": lambda: npi.RefitRegression(straight_line, LINE, Y).at(3.5),
    "sign test": lambda: npi.RepeatedTest(npi.SignTest(median=2), X),
    "quantile test": lambda: npi.RepeatedTest(npi.QuantileTest(q=2, p=0.25), X),
    "a user's test": lambda: npi.RepeatedTest(
        npi.MonotoneTest(np.median, high=4), X, support=(0, 8)
    ),
    "signed-rank test": lambda: npi.RepeatedTest(npi.SignedRankTest(median=3), X),
    "rank-sum test": lambda: npi.RepeatedTest(npi.RankSumTest(), X[:3], Y[:3]),
    "precedence test": lambda: npi.RepeatedTest(npi.PrecedenceTest(r=3), X, Y),
    "correct diagnoses": lambda: npi.Diagnostic(healthy=X, diseased=Y).correct(3, m=(6, 6)).first,
    "Bernoulli count": lambda: (
        npi.Bernoulli(successes=3, trials=5).future(6).count(ip.one_of(True))
    ),
    "Ordinal ranks": lambda: npi.Ordinal({1: 1, 2: 2, 3: 0, 4: 3}).as_real(),
    "SystemLifetime": lambda: npi.SystemLifetime(PARALLEL, {"a": X, "b": Y}),
    "RandomIntervals": lambda: ip.RandomIntervals([0, 1, 3], [7, 2, 4], [0.5, 0.3, 0.2]),
    "Precise": lambda: ip.Precise(stats.gamma(3)),
    "Precise, discrete": lambda: ip.Precise(stats.binom(8, 0.4)),
    "ProbabilityBox": lambda: ip.ProbabilityBox(stats.norm(4), stats.norm(3)),
    "ProbabilityBox of points": lambda: ip.ProbabilityBox.from_points(
        [2, 4], [0.1, 0.6], [0.3, 0.9]
    ),
    "ProbabilityBox, enclosing": lambda: ip.ProbabilityBox.enclosing(
        stats.norm(3), stats.norm(4, 2)
    ),
    "Precise, given": lambda: ip.Precise(stats.gamma(3)).given(ip.above(1)),
    "given": lambda: sample().given(ip.above(1)),
    "transform": lambda: sample().transform(8 - ip.increasing(np.abs)),
    "sum": lambda: npi.TwoGroups(sample(), [-1, 0.5]).sum(),
    "difference": lambda: npi.TwoGroups(sample(), [-1, 0.5]).difference(),
    "a user's": lambda: RoundedReadings(tuple(X), 1),
}

GUESS = {"a": 0.5, "b": 0.3, "c": 0.2}
FINITE = {
    "Bernoulli": lambda: npi.Bernoulli(successes=3, trials=5),
    "Multinomial": lambda: npi.Multinomial({"a": 4, "b": 3, "c": 0}),
    "Multinomial, open": lambda: npi.Multinomial({"a": 4, "b": 3}, other="c"),
    "Ordinal": lambda: npi.Ordinal({1: 4, 2: 3, 3: 1}),
    "CompetingRisks": lambda: npi.CompetingRisks(X, list("abcab"), censored=None),
    "SystemOnDemand": lambda: npi.SystemOnDemand(
        PARALLEL, {name: npi.Bernoulli(successes=1, trials=3) for name in "ab"}
    ),
    "vertices": lambda: ip.CredalSet.from_vertices([1, 2, 3], [[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]]),
    "assessments": lambda: ip.CredalSet.from_assessments(
        ["a", "b", "c"], lower={ip.one_of("a"): 0.3}
    ),
    "LinearVacuous": lambda: ip.LinearVacuous(GUESS, 0.2),
    "ImpreciseDirichlet": lambda: ip.ImpreciseDirichlet({"a": 4, "b": 3, "c": 0}),
    "BeliefFunction": lambda: ip.BeliefFunction(
        {("a",): 0.5, ("b", "c"): 0.3, ("a", "b", "c"): 0.2}
    ),
    "given": lambda: ip.LinearVacuous(GUESS, 0.2).given(ip.one_of("a", "c")),
    "a user's": lambda: TotalVariation(tuple(GUESS), tuple(GUESS.values()), 0.1),
}


@pytest.fixture(params=REAL, scope="module")
def real(request):
    return REAL[request.param]()


@pytest.fixture(params=FINITE, scope="module")
def finite(request):
    return FINITE[request.param]()


def agree(found, expected):
    """Equal if both are exact; else an outer one holds an exact one."""
    if found.method == expected.method == "exact":
        return (found.lower, found.upper) == pytest.approx((expected.lower, expected.upper))
    narrow, wide = (found, expected) if found.method == "exact" else (expected, found)
    return wide.lower - 1e-9 <= narrow.lower <= narrow.upper <= wide.upper + 1e-9


CUT = 2.71
POINT = ip.RandomIntervals([CUT], [CUT])


class TestReal:
    def test_laws(self, real):
        check_model(real)

    def test_expectation(self, real):
        ramp = real.expectation(ip.piecewise_linear([CUT, CUT + 1e-11], [0, 1]))
        assert agree(ramp, real.probability(ip.above(CUT)))
        mean, quartiles = real.expectation(), real.quantile([0, 1])
        assert quartiles.lower[0] <= mean.lower <= mean.upper <= quartiles.upper[1]

    def test_quantiles(self, real):
        median = real.quantile(0.5)
        assert real.cdf(median.upper).lower >= 0.5 - 1e-9
        assert real.cdf(median.lower - 1e-6).upper <= 0.5
        assert real.prediction_interval(0.6).lower_probability >= 0.6 - 1e-9

    def test_independent(self, real):
        expected = real.probability(ip.above(CUT))
        pair = ip.independent(real, POINT)
        assert agree(pair.probability(ip.first_larger()), expected)
        assert agree(pair.probability(ip.both(ip.above(CUT), ip.above(0))), expected)
        assert agree(pair.difference().probability(ip.above(0)), expected)
        with pytest.raises(ip.DependenceError):
            ip.independent(real, real.given(ip.above(CUT)))

    def test_groups(self, real):
        groups = npi.Groups({"it": real, "cut": POINT, "low": ip.RandomIntervals([-9], [-8])})
        assert agree(groups.probability(ip.largest("it")), real.probability(ip.above(CUT)))
        assert agree(groups.summary()["cut"], real.probability(ip.below(CUT)))

    def test_given(self, real):
        conditional = real.given(ip.above(CUT))
        assert conditional.probability(ip.above(CUT)).lower == 1
        assert conditional.survival(4.1).upper >= real.survival(4.1).upper - 1e-9
        assert conditional.expectation(ip.piecewise_linear([0, 9], [0, 9])).lower >= CUT - 1e-3

    def test_transform(self, real):
        negated = real.transform(ip.piecewise_linear([0], [0], slopes=(-1, -1)))
        assert agree(negated.probability(ip.below(-CUT)), real.probability(ip.above(CUT)))
        assert agree(negated.cdf(-CUT), real.survival(CUT))

    def test_decide(self, real):
        stake = ip.piecewise_linear([0, 6], [0, 6])
        acts = {"stake": stake, "worse": stake - 1}
        assert decide.maximality(real, acts) == decide.maximin(real, acts) == {"stake"}

    def test_plots(self, real):
        for draw in (plot.cdf, plot.survival, npi.plot.survival):
            low, high = draw(real).get_xlim()
            assert math.isfinite(high - low)

    def test_pickling(self, real):
        copy = pickle.loads(pickle.dumps(real))
        assert (copy, hash(copy), repr(copy)) == (real, hash(real), repr(real))
        assert copy.probability(ip.above(CUT)) == real.probability(ip.above(CUT))


class TestFinite:
    def test_laws(self, finite):
        check_model(finite)

    def test_expectation(self, finite):
        first = finite.outcomes[0]
        table = {outcome: float(outcome == first) for outcome in finite.outcomes}
        assert agree(finite.expectation(table), finite.probability(ip.one_of(first)))

    def test_independent(self, finite):
        event = ip.one_of(finite.outcomes[0])
        found = ip.independent(finite, POINT).probability(ip.both(event, ip.above(0)))
        assert agree(found, finite.probability(event))

    def test_as_a_number(self, finite):
        """Means, quantiles and comparisons need outcomes that are numbers, or scores for them."""
        if isinstance(finite.outcomes[0], str):
            for ask in (finite.expectation, finite.as_real, lambda: npi.Groups({"it": finite})):
                with pytest.raises(ip.UnsupportedError, match="not a number"):
                    ask()
        else:
            assert agree(
                npi.TwoGroups(finite, POINT).probability(ip.first_larger()),
                finite.as_real().survival(CUT),
            )
        scored = finite.as_real({x: 3.0 * (x == finite.outcomes[0]) for x in finite.outcomes})
        found = npi.Groups({"it": scored, "cut": POINT}).probability(ip.largest("it"))
        assert agree(found, finite.probability(ip.one_of(finite.outcomes[0])))
        assert scored.quantile(1).upper == 3
        check_model(scored)

    def test_given(self, finite):
        first, last = finite.outcomes[0], finite.outcomes[-1]
        conditional = finite.given(ip.one_of(first, last))
        assert conditional.probability(ip.one_of(first, last)).lower == pytest.approx(1)
        before, after = (model.probability(ip.one_of(first)) for model in (finite, conditional))
        assert after.lower >= before.lower - 1e-9
        check_model(conditional)

    def test_decide(self, finite):
        stake = ip.table(dict(zip(finite.outcomes, [3, 1, 2], strict=False)))
        acts = {"stake": stake, "worse": stake - 1}
        for criterion in (
            decide.maximin,
            decide.maximax,
            decide.maximality,
            decide.e_admissibility,
        ):
            assert criterion(finite, acts) == {"stake"}

    def test_plots(self, finite):
        assert len(plot.probabilities(finite).get_yticks()) == len(finite.outcomes)
        if len(finite.outcomes) == 3:
            assert plot.simplex(finite).has_data()
        else:
            with pytest.raises(ip.ImpprobError, match="a simplex shows 3"):
                plot.simplex(finite)

    def test_pickling(self, finite):
        copy = pickle.loads(pickle.dumps(finite))
        assert (copy, hash(copy), repr(copy)) == (finite, hash(finite), repr(finite))
