"""Layer normalisation with one work-item for each row."""

import numpy as np
from spec import In, Job, Launch, Out, sample, uniform

SIZES = {"small": 8, "usual": 8192, "gpu": 262_144}


def make(n: int, rng: np.random.Generator) -> Job:
    x, gain, rows = uniform(rng, (n, 384)), uniform(rng, 384), sample(rng, n, 64)
    centred = x[rows] - x[rows].mean(axis=1, keepdims=True, dtype=np.float64)
    want = centred / np.sqrt((centred**2).mean(axis=1, keepdims=True) + 1e-5) * gain
    out = Out(np.float32, x.shape, want, rows, rtol=1e-4, atol=1e-4)
    return Job([Launch("layer_norm", (n,), None, [In(x), In(gain), out, 384])], ops=7 * x.size, traffic=2 * x.nbytes)
