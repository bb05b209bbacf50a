"""Products of 256-bit numbers."""

import numpy as np
from spec import In, Job, Launch, Out, sample

SIZES = {"small": 128, "usual": 262_144, "gpu": 8_388_608}


def make(n: int, rng: np.random.Generator) -> Job:
    a, b = rng.integers(0, 1 << 32, (2, n, 8), np.uint32)
    rows = sample(rng, n, 1024)
    products = (int.from_bytes(a[i].tobytes(), "little") * int.from_bytes(b[i].tobytes(), "little") for i in rows)
    want = np.frombuffer(b"".join(product.to_bytes(64, "little") for product in products), np.uint32)
    launch = Launch("long_multiply", (n,), (64,), [In(a), In(b), Out(np.uint32, (n, 16), want, rows)])
    return Job([launch], ops=6 * 64 * n, traffic=4 * a.nbytes)
