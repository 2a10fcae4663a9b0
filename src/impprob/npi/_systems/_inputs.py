"""Checks of the test results that are given for each type of component."""

from collections.abc import Mapping
from typing import TypeVar

from impprob import DependenceError, InvalidTypeError, InvalidValueError
from impprob.npi._systems._signature import SurvivalSignature

Tests = TypeVar("Tests")


def by_type(
    signature: SurvivalSignature, tests: Mapping[str, Tests], name: str
) -> dict[str, Tests]:
    """The entries in the order of the signature's types, under the names that errors give them."""
    if not isinstance(signature, SurvivalSignature):
        raise InvalidTypeError(
            f"signature must be a SurvivalSignature, not {type(signature).__name__}; "
            "wrap a table as SurvivalSignature(components, table)"
        )
    types = list(signature.types)
    if not hasattr(tests, "items"):  # a pandas frame with a column for each type will do
        raise InvalidTypeError(
            f"{name} must map each of {types} to its tests, not be a {type(tests).__name__}"
        )
    for kind in tests:
        if kind not in types:
            raise InvalidValueError(f"{name} has the unknown type {kind!r}; use only {types}")
    for kind in types:
        if kind not in tests:
            raise InvalidValueError(f"{name} lacks the type {kind!r}; add it, even if untested")
    return {f"{name}[{kind!r}]": tests[kind] for kind in types}


def require_unrelated(models: Mapping[str, object], *, assume_independent: bool) -> None:
    """Refuse one model for two types, whose components would then be exchangeable."""
    owners: dict[int, str] = {}
    for name, model in models.items():
        if owners.setdefault(id(model), name) != name and not assume_independent:
            raise DependenceError(
                f"{owners[id(model)]} and {name} are one model, so they are not independent; "
                "make them one type, or pass assume_independent=True"
            )
