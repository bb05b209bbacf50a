"""Jobs for the kernels of samples.cl, in the vocabulary of the yardstick's `spec` module."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from spec import In, Job, Launch, Local, Out, uniform

ITEMS = 192
LINEAR_CLAMPED_TO_EDGE = 0x22


@dataclass
class Sampler:
    bits: int


def collatz_steps(n: int) -> int:
    count = 0
    while n > 1 and count < 1000:
        if n % 7 == 3:
            n //= 3
            continue
        n = (3 * n + 1) % 2**32 if n & 1 else n // 2
        count += 1
    return count


def jobs(rng: np.random.Generator) -> Iterator[Job]:
    def job(kernel: str, *args: Any, size: tuple[int, ...] = (ITEMS,)) -> Job:
        return Job([Launch(kernel, size, None, list(args))], ops=0, traffic=0)

    x, y = uniform(rng, ITEMS, -20, 20), uniform(rng, ITEMS, 1, 2)
    yield job("saxpy", Out(np.float32, ITEMS, 2.5 * x + y, rtol=1e-6, atol=1e-6, start=y), In(x), 2.5)

    starts = rng.integers(0, 100_000, ITEMS, np.uint32)
    yield job("collatz", Out(np.uint32, ITEMS, np.array([collatz_steps(int(n)) for n in starts])), In(starts))

    terms = rng.integers(-1000, 1000, ITEMS, np.int32)
    yield job("reduce", Out(np.int32, 1, terms.sum(keepdims=True), start=np.zeros(1)), In(terms), Local(4 * ITEMS))

    data = rng.integers(0, 256, (ITEMS, 16), np.uint8)
    for kernel, bins in ("small_array", 8), ("large_array", 256):
        matches = data % np.int32(bins) == (data.reshape(-1)[:ITEMS] % np.int32(bins))[:, None]
        yield job(kernel, Out(np.int32, ITEMS, matches.sum(axis=1)), In(data))

    image = uniform(rng, (12, 16, 4))
    edged = np.pad(image, ((0, 1), (0, 1), (0, 0)), "edge")
    blurred = (edged[:-1, :-1] + edged[1:, :-1] + edged[:-1, 1:] + edged[1:, 1:]) / 4
    output = Out(np.float32, image.shape, blurred, atol=1e-6, image=True)
    yield job("blur", output, In(image, image=True), Sampler(LINEAR_CLAMPED_TO_EDGE), size=(16, 12))

    a, b = rng.normal(size=ITEMS), rng.normal(size=ITEMS)
    yield job("hypot64", Out(np.float64, ITEMS, np.hypot(a, b) / a, rtol=1e-15, start=b), In(a))

    angles = np.concatenate([x[:-4], np.array([1e5, 3e7, 1e20, 0], np.float32)]).astype(np.float64)
    wave = Out(np.float32, ITEMS, np.sin(angles) * np.exp(-angles) / y, rtol=2e-6, atol=1e-30, start=y)
    yield job("wave", wave, In(angles.astype(np.float32)))

    mirrored = 63 - np.arange(ITEMS) % 64
    yield job("mixed_local", Out(np.int32, ITEMS, 3_002_001 * mirrored), Local(65), Local(16 * 64))

    layout = np.dtype([("tag", np.int8), ("items", np.int32, 5), ("wide", np.int64)], align=True)
    record = np.array((-3, terms[:5], 1 << 40), layout)
    products = terms[np.arange(ITEMS) % 5].astype(np.int64) << 40
    yield job("by_value", Out(np.int64, ITEMS, products - 3 - 7 + ITEMS // 64), np.int8(-7), record)

    halves = np.arange(ITEMS) // 2
    chosen = np.where(terms & 1, terms[halves], starts[halves])
    yield job("two_origins", Out(np.int32, ITEMS, chosen), In(terms), In(starts))
