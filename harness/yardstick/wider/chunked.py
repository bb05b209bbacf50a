"""Written for a CPU: a few items, each with a long stretch of the arrays."""

import numpy as np
from spec import In, Job, Launch, Out, uniform

SIZES = {"small": 100, "usual": 500_000, "gpu": 10_000}
ITEMS = 8


def make(length: int, rng: np.random.Generator) -> Job:
    a, b = uniform(rng, (2, ITEMS * length))
    out = Out(np.float32, a.shape, a * b + np.sqrt(a), rtol=1e-5)
    return Job([Launch("chunked", (ITEMS,), (1,), [In(a), In(b), out, length])], ops=3 * a.size, traffic=3 * a.nbytes)
