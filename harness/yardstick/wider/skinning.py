"""Moves each vertex by a blend of four bones' matrices."""

import numpy as np
from spec import In, Job, Launch, Out, sample, uniform

SIZES = {"small": 256, "usual": 524_288, "gpu": 16_777_216}
BONES = 32


def make(n: int, rng: np.random.Generator) -> Job:
    points, weights = uniform(rng, (2, n, 4))
    bones, matrices = rng.integers(0, BONES, (n, 4), np.uint8), uniform(rng, (BONES, 4, 4))
    rows = sample(rng, n)
    want = np.einsum("vb,vbij,vj->vi", weights[rows], matrices[bones[rows]].astype(np.float64), points[rows])
    out = Out(np.float32, points.shape, want, rows, rtol=1e-5)
    launch = Launch("skin", (n,), None, [In(points), In(bones), In(weights), In(matrices), out])
    return Job([launch], ops=160 * n, traffic=3 * points.nbytes + bones.nbytes)
