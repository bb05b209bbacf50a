"""A table-driven checksum of many short messages."""

import numpy as np
from spec import In, Job, Launch, Out, sample

SIZES = {"small": 16, "usual": 32_768, "gpu": 2_097_152}


def make(n: int, rng: np.random.Generator) -> Job:
    data, table, at = rng.integers(0, 256, (n, 200), np.uint8), np.arange(256, dtype=np.uint32), sample(rng, n, 256)
    for _ in range(8):
        table = (table >> 1) ^ (table & 1) * np.uint32(0xEDB88320)
    crc = np.full(len(at), 0xFFFFFFFF, np.uint32)
    for column in data[at].T:
        crc = table[(crc ^ column) & 0xFF] ^ (crc >> 8)
    launch = Launch("crc32", (n,), None, [In(data), In(table), Out(np.uint32, n, ~crc, at), 200])
    return Job([launch], ops=4 * data.size, traffic=data.size)
