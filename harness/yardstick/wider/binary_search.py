"""A binary search for each of many keys."""

import numpy as np
from spec import In, Job, Launch, Out, sample

SIZES = {"small": 64, "usual": 262_144, "gpu": 33_554_432}


def make(n: int, rng: np.random.Generator) -> Job:
    table, keys = np.sort(rng.integers(0, 1 << 30, 50_000, np.int32)), rng.integers(0, 1 << 30, n, np.int32)
    at = sample(rng, n)
    out = Out(np.int32, n, np.searchsorted(table, keys[at]), at)
    return Job([Launch("lower_bound", (n,), None, [In(table), In(keys), out, len(table)])], ops=80 * n, traffic=8 * n)
