"""The shape of the package: what it imports, and what is public."""

import ast
import importlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "impprob"
PUBLIC = [
    "impprob",
    "impprob.decide",
    "impprob.plot",
    "impprob.testing",
    "impprob.toolkit",
    "impprob.npi",
    "impprob.npi.plot",
]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_the_core_is_free_of_npi_and_npi_uses_only_public_names():
    for path in SOURCE.rglob("*.py"):
        for name in (name for name in imported(path) if name.startswith("impprob.")):
            if "npi" not in path.relative_to(SOURCE).parts:
                assert not name.startswith("impprob.npi"), path
            elif not name.startswith(("impprob.npi", "impprob.toolkit")):
                assert "._" not in name, path


@pytest.mark.parametrize("package", PUBLIC)
def test_no_public_signature_says_any(package):
    module = importlib.import_module(package)
    for thing in (getattr(module, name) for name in module.__all__):
        members = inspect.getmembers(thing) if inspect.isclass(thing) else [("", thing)]
        for name, member in members:
            function = getattr(member, "fget", member)
            if inspect.isfunction(function) and (name == "__init__" or not name.startswith("_")):
                # Evaluated numpy aliases spell their shape as tuple[Any, ...].
                text = str(function.__annotations__).replace("tuple[typing.Any, ...]", "")
                assert not re.search(r"\bAny\b", text.replace("ndarray[typing.Any", "")), function


def test_heavy_packages_load_only_on_use():
    script = "import sys; from impprob import *; from impprob.npi import *; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    heavy = {
        "matplotlib",
        "scipy.stats",
        "scipy.special",
        "scipy.optimize",
        "tqdm",
        "pandas",
        "pytest",
    }
    assert heavy & set(loaded.stdout.split()) == set()


@pytest.mark.parametrize("package", PUBLIC)
def test_nothing_is_public_by_accident_or_undocumented(package):
    module = importlib.import_module(package)
    visible = {name for name in dir(module) if not name.startswith("_")}
    assert {name for name in visible if f"{package}.{name}" not in PUBLIC} <= set(module.__all__)
    things = [getattr(module, name) for name in module.__all__]
    assert [
        t for t in things if (inspect.isclass(t) or inspect.isfunction(t)) and not t.__doc__
    ] == []
