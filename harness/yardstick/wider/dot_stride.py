"""A dot product: a grid-stride loop, then a tree in local memory."""

import numpy as np
from spec import In, Job, Launch, Out, uniform

SIZES = {"small": (2, 2), "usual": (64, 500), "gpu": (1024, 250)}


def make(size: tuple[int, int], rng: np.random.Generator) -> Job:
    groups, trips = size
    n = groups * 256 * trips
    a, b = uniform(rng, n), uniform(rng, n)
    want = (a * b).reshape(trips, groups, 256).sum(axis=(0, 2), dtype=np.float64)
    partial = Out(np.float32, groups, want, rtol=1e-4)
    return Job([Launch("dot_product", (groups * 256,), (256,), [In(a), In(b), partial, n])], ops=2 * n, traffic=8 * n)
