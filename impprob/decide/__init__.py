"""Choosing among acts. Each criterion takes a model and `{name: gamble}`, and gives the best names.

Pay-offs are gains: more is better. An act may also be a number, which is a sure pay-off, and on
a finite model a table `{outcome: value}` or a function.

Where each act has its own model, as treatments do, pass `{name: model}` and one gamble.
"""

from impprob.decide._criteria import (
    Choice,
    e_admissibility,
    hurwicz,
    interval_dominance,
    maximality,
    maximax,
    maximin,
)
from impprob.decide._reading import Act

__all__ = [
    "Act",
    "Choice",
    "e_admissibility",
    "hurwicz",
    "interval_dominance",
    "maximality",
    "maximax",
    "maximin",
]
