"""A softmax with one work-group for each row."""

import numpy as np
from spec import In, Job, Launch, Out, sample, uniform

SIZES = {"small": 2, "usual": 2048, "gpu": 65_536}


def make(n: int, rng: np.random.Generator) -> Job:
    logits = uniform(rng, (n, 1000), -4, 4)
    rows = sample(rng, n, 64)
    raised = np.exp(logits[rows].astype(np.float64))
    out = Out(np.float32, logits.shape, raised / raised.sum(axis=1, keepdims=True), rows, rtol=1e-4)
    launch = Launch("softmax", (128 * n,), (128,), [In(logits), out, 1000])
    return Job([launch], ops=40 * logits.size, traffic=2 * logits.nbytes)
