"""Keeps the large values of a stream, claiming places with an atomic."""

import numpy as np
from spec import In, Job, Launch, Out, Scratch, uniform

SIZES = {"small": 256, "usual": 2_000_000, "gpu": 64_000_000}


def make(n: int, rng: np.random.Generator) -> Job:
    values = uniform(rng, n)
    count = Out(np.uint32, 1, np.array([np.count_nonzero(values > 0.75)]), start=np.zeros(1))
    return Job([Launch("compact", (n,), None, [In(values), Scratch(4 * n), count, 0.75])], ops=n, traffic=5 * n)
