"""Worked cases: our own enumerated ones, and rows of published tables kept outside the project."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

_HERE = Path(__file__).parent
_PUBLISHED = _HERE.parent.parent / "shared" / "cases" / "published.json"


def enumerated(topic):
    return json.loads((_HERE / "enumerated.json").read_text())[topic]


def published(table):
    """One published table by its id. The calling test skips where the file is absent."""
    if not _PUBLISHED.exists():
        pytest.skip("the published tables (../shared/cases/published.json) are not redistributed")
    return next(entry for entry in json.loads(_PUBLISHED.read_text()) if entry["id"] == table)


def fractions(case):
    return tuple(map(Fraction, case["bounds"]))
