"""All-pairs shortest paths, one launch for each of the first pivots."""

import numpy as np
from spec import Job, Launch, Out

SIZES = {"small": (16, 2), "usual": (512, 64), "gpu": (8192, 16)}


def make(size: tuple[int, int], rng: np.random.Generator) -> Job:
    n, pivots = size
    start = rng.integers(1, 1000, (n, n), np.uint32)
    np.fill_diagonal(start, 0)
    want = start.copy()
    for k in range(pivots):
        np.minimum(want, want[:, k, None] + want[k], out=want)
    distance = Out(np.uint32, (n, n), want, start=start)
    launches = [Launch("relax", (n, n), (16, 16), [distance, n, k]) for k in range(pivots)]
    return Job(launches, ops=2 * n * n * pivots, traffic=8 * n * n)
