"""Hypothesis strategies. An event comes with a plain predicate that says the same."""

import math
import operator

from hypothesis import strategies as st

import impprob as ip

halves = st.integers(0, 14).map(lambda k: k / 2)
samples = st.lists(st.integers(0, 6), max_size=5)
supports = st.sampled_from([(-math.inf, math.inf), (0, math.inf), (-1, 6), (-1, 8)])

_TAILS = {
    ip.above: operator.gt,
    ip.at_least: operator.ge,
    ip.below: operator.lt,
    ip.at_most: operator.le,
    ip.equal_to: operator.eq,
    ip.one_of: operator.eq,
}


def _tail(make, c):
    return make(c), lambda x: _TAILS[make](x, c)


def _between(a, b, closed):
    a, b = sorted((a, b))
    left = operator.le if closed in ("both", "left") else operator.lt
    right = operator.le if closed in ("both", "right") else operator.lt
    return ip.between(a, b, closed), lambda x: left(a, x) and right(x, b)


def combinations_of(events):
    return st.one_of(
        st.builds(lambda a: (~a[0], lambda x: not a[1](x)), events),
        st.builds(lambda a, b: (a[0] & b[0], lambda x: a[1](x) and b[1](x)), events, events),
        st.builds(lambda a, b: (a[0] | b[0], lambda x: a[1](x) or b[1](x)), events, events),
    )


simple_events = st.one_of(
    st.builds(_tail, st.sampled_from(list(_TAILS)), halves),
    st.builds(_between, halves, halves, st.sampled_from(["both", "left", "right", "neither"])),
)
real_events = st.recursive(simple_events, combinations_of, max_leaves=5)

margins = st.sampled_from([0, 0, 0.5, 1, -1])
half_planes = st.one_of(
    margins.map(lambda d: (ip.first_larger(d), lambda p: p[0] > p[1] + d)),
    margins.map(lambda d: (ip.second_larger(d), lambda p: p[1] > p[0] + d)),
    margins.map(lambda d: (~ip.first_larger(d), lambda p: p[0] <= p[1] + d)),
    margins.map(lambda d: (~ip.second_larger(d), lambda p: p[1] <= p[0] + d)),
)
rectangles = st.builds(
    lambda a, b: (ip.both(a[0], b[0]), lambda p: a[1](p[0]) and b[1](p[1])),
    simple_events,
    simple_events,
)
pair_events = st.recursive(half_planes | rectangles, combinations_of, max_leaves=4)
