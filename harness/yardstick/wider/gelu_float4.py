"""An activation on float4."""

import numpy as np
from spec import In, Job, Launch, Out, sample, uniform

SIZES = {"small": 256, "usual": 4_000_000, "gpu": 64_000_000}


def make(n: int, rng: np.random.Generator) -> Job:
    values, at = uniform(rng, n, -4, 4), sample(rng, n)
    x = values[at].astype(np.float64)
    out = Out(np.float32, n, 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x**3))), at, atol=1e-5)
    return Job([Launch("gelu", (n // 4,), None, [In(values), out])], ops=30 * n, traffic=8 * n)
