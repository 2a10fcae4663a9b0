"""Print the speed tables: `python -m benchmarks [topic ...] [--only races|scaling]`."""

import argparse
import importlib
import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path

from benchmarks.harness import best_times, peak_megabytes

TOPICS = sorted(
    path.stem.removeprefix("speed_") for path in Path(__file__).parent.glob("speed_*.py")
)


def duration(seconds):
    for unit, scale in (("s", 1), ("ms", 1e-3)):
        if seconds >= scale * 0.9995:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def verdict(met):
    return "met" if met else "**missed**"


def print_races(modules):
    row("Work", "impprob", "Peer", "Peer's time", "Peer ÷ impprob", "Goal")
    row(*["---"] * 6)
    missed = 0
    for race in (race for module in modules for race in module.races()):
        ours, peer = best_times(race.ours, race.peer)
        peer /= race.part
        met = race.goal is None or peer / ours >= race.goal
        goal = "" if race.goal is None else f"{race.goal:.3g}, {verdict(met)}"
        ratio = f"{peer / ours:,.0f}" if peer > 100 * ours else f"{peer / ours:.3g}"
        row(race.work, duration(ours), race.peer_name, duration(peer), ratio, goal)
        missed += not met
    return missed


def print_scaling(modules):
    row("Work", "Time at each size", "Peak memory at the last")
    row(*["---"] * 3)
    missed = 0
    for case in (case for module in modules for case in module.scaling()):
        times = []
        for size in case.sizes:
            call = case.prepare(size)
            times.append(f"{size:,}: {duration(*best_times(call, seconds=0.15))}")
        peak, limit = peak_megabytes(call), case.most_megabytes
        met = limit is None or peak <= limit
        goal = "" if limit is None else f" (goal {limit:,g}, {verdict(met)})"
        row(case.work, "; ".join(times), f"{peak:,.1f} MB{goal}")
        missed += not met
    return missed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)}; default all")
    parser.add_argument("--only", choices=["races", "scaling"])
    arguments = parser.parse_args()
    modules = [importlib.import_module(f"benchmarks.speed_{t}") for t in arguments.topics or TOPICS]
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn"))
    machine = f"{platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}, {packages}")
    missed = 0
    for name, table in (("races", print_races), ("scaling", print_scaling)):
        if arguments.only in (None, name):
            print()
            missed += table(modules)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
