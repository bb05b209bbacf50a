"""One level of a breadth-first search on a sparse graph."""

import numpy as np
from spec import In, Job, Launch, Out, round_up

SIZES = {"small": 100, "usual": 1_000_000, "gpu": 32_000_000}


def make(n: int, rng: np.random.Generator) -> Job:
    degrees = rng.integers(1, 12, n)
    starts = np.concatenate([[0], np.cumsum(degrees)]).astype(np.int32)
    sources = np.repeat(np.arange(n), degrees)
    edges = ((sources + rng.integers(1, 5000, len(sources))) % n).astype(np.int32)
    level = rng.integers(-4, 4, n, np.int32)
    want = np.zeros(n, np.int32)
    want[edges[(level[sources] == 3) & (level[edges] < 0)]] = 1
    reached = Out(np.int32, n, want, start=np.zeros(n))
    launch = Launch("expand", (round_up(n, 256),), (256,), [In(starts), In(edges), In(level), reached, 3, n])
    return Job([launch], ops=len(edges) / 2, traffic=12 * n + len(edges) / 2)
