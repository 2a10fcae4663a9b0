"""What a benchmark is, and how it is timed."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass

Call = Callable[[], object]


@dataclass(frozen=True)
class Race:
    """Our call beside a peer's. `goal` is the least ratio of the peer's time to ours.

    Where `peer` does only a `part` of the peer's work, its time is scaled up to the whole.
    """

    work: str
    ours: Call
    peer_name: str
    peer: Call
    goal: float | None = None
    part: float = 1


@dataclass(frozen=True)
class Scaling:
    """One entry point at several sizes. `prepare(size)` makes the inputs and returns the call."""

    work: str
    prepare: Callable[[int], Call]
    sizes: tuple[int, ...]
    most_megabytes: float | None = None


def best_times(*calls: Call, seconds: float = 1.0) -> list[float]:
    """Each call's fastest run. The calls take turns, so a busy spell slows them all alike."""
    best = [float("inf")] * len(calls)
    rounds, began = 0, time.perf_counter()
    while (spent := time.perf_counter() - began) < seconds or (rounds < 5 and spent < 8 * seconds):
        for position, call in enumerate(calls):
            start = time.perf_counter()
            call()
            best[position] = min(best[position], time.perf_counter() - start)
        rounds += 1
    return best


def peak_megabytes(call: Call) -> float:
    """The most memory that Python and numpy held at once during the call, inputs aside."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
