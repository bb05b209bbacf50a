"""Pair forces from neighbour lists, with a cut-off."""

import numpy as np
from spec import In, Job, Launch, Out, sample, uniform

SIZES = {"small": 64, "usual": 24_576, "gpu": 1_048_576}


def make(n: int, rng: np.random.Generator) -> Job:
    position = uniform(rng, (n, 4), 0, 3)
    neighbours = ((np.arange(n) + rng.integers(1, 400, (96, n))) % n).astype(np.int32)
    at = sample(rng, n, 256)
    d = position[at].astype(np.float64) - position[neighbours[:, at]]
    r2 = (d[..., :3] ** 2).sum(axis=2, keepdims=True) + 0.5
    want = (d * (r2 < 9) * r2**-4 * (1.5 * r2**-3 - 2)).sum(axis=0)
    force = Out(np.float32, (n, 4), want, at, rtol=1e-3, atol=5e-3)
    launch = Launch("forces", (n,), (64,), [In(position), In(neighbours), force, 96, 9.0])
    return Job([launch], ops=25 * neighbours.size, traffic=neighbours.nbytes)
