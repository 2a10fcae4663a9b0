import pickle
from functools import reduce
from operator import or_

import pytest
from hypothesis import given

import impprob
from impprob import (
    InvalidTypeError,
    InvalidValueError,
    UnsupportedError,
    above,
    includes_largest,
    includes_smallest,
    largest,
    one_of,
    smallest,
)
from tests.joint.named.strategies import events
from tests.oracles import groups as oracle

# Two unnamed values stand for any number of others; some events need there to be none.
WORLDS = [values for names in ("abc", "abcxy") for values in oracle.weak_orders(names)]


@given(events("abc"))
def test_membership_follows_the_definitions(pair):
    event, is_true = pair
    assert all((values in event) == is_true(values) for values in oracle.weak_orders("abcx"))


@given(events("abc"), events("abc"))
def test_emptiness_and_implication_agree_with_every_order(first, second):
    # A name that is not mentioned need not exist, so mention all three.
    sure = includes_largest("a", "b", "c") | ~includes_largest("a", "b", "c")
    (a, in_a), (b, in_b) = first, second
    assert (a & b & sure).is_empty == (not any(in_a(v) and in_b(v) for v in WORLDS))
    assert (a & sure <= b) == all(in_b(v) for v in WORLDS if in_a(v))


@given(events("abcd"), events("abcd"))
def test_equal_sets_compare_and_hash_alike(first, second):
    a, b = first[0], second[0]
    for one, other in [(a, (a & b) | (a & ~b)), (~(a | b), ~b & ~a), (a & ~a, one_of())]:
        assert one == other
        assert other == one
        assert hash(one) == hash(other)
    assert a != ~a
    assert a | ~a == ~one_of()
    assert pickle.loads(pickle.dumps(a)) == a


def test_identities_that_rest_on_the_order():
    assert largest("a") == includes_largest("a") == largest("a", "a")
    assert largest("a", "b") == largest("b", "a") != includes_largest("a", "b")
    assert largest("a", "b") <= includes_largest("a", "b")
    assert largest("a") & largest("b") == one_of()
    assert includes_smallest("a", "b") & includes_smallest("b", "c") == smallest("b")
    assert largest("a") != smallest("a")
    assert largest("a") != above(1)


def test_a_shared_top_has_no_single_largest():
    shared = {"a": 2, "b": 2, "c": 1}
    assert shared in includes_largest("a", "b")
    assert shared not in largest("a") | largest("b")
    assert shared not in includes_largest("a", "c")


def test_many_names_need_no_list_of_orders():
    singles = [largest(i) for i in range(60)]
    assert reduce(or_, singles) == reduce(or_, singles[::-1])
    assert reduce(or_, singles) <= includes_largest(*range(60))
    assert not (includes_largest(*range(5000)) & smallest(*range(1, 5000))).is_empty


def test_events_print_as_mathematics():
    assert repr(~smallest("b", "a")) == "max('a', 'b') ≥ min(others)"
    assert repr(largest(1) | (includes_smallest(1, 2) & ~largest(3))) == (
        "1 > max(others) or (min(1, 2) < min(others) and 3 ≤ max(others))"
    )
    assert repr(largest("a") & one_of()) == "∅"


@pytest.mark.parametrize("name", ["largest", "includes_largest", "smallest", "includes_smallest"])
def test_bad_names_are_refused(name):
    make = getattr(impprob, name)
    with pytest.raises(InvalidValueError, match="at least one"):
        make()
    with pytest.raises(InvalidValueError, match=r"names\[1\] is missing"):
        make("a", None)
    with pytest.raises(InvalidTypeError, match=rf"one by one, as in {name}\("):
        make(["a", "b"])


def test_other_kinds_of_event_and_value_are_refused():
    with pytest.raises(UnsupportedError, match="named groups"):
        largest("a") & above(1)
    with pytest.raises(InvalidValueError, match="no entry 'a'"):
        {"b": 1} in largest("a")  # noqa: B015
    with pytest.raises(InvalidValueError, match=r"value\['b'\]"):
        {"a": 1, "b": float("nan")} in largest("a")  # noqa: B015
    with pytest.raises(InvalidTypeError, match="map names"):
        [1, 2] in largest(0)  # noqa: B015
