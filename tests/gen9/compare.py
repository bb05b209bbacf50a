"""Runs the code of Intel's compiler and of Cruller on the Gen9 simulator, checks both, and compares them.

Needs numpy, ocloc and iga64, and `cargo build --release --bins --examples`. Exit status: 0 if every check passed.
"""

import argparse
import importlib
import math
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).parent
HARNESS = HERE.parent.parent / "harness"
RELEASE = HERE.parent.parent / "target" / "release"
UNORM_INT8, FLOAT = 0x10D2, 0x10DE
GROUP = 64


class Failed(Exception):
    """A tool refused its input, or a result is wrong."""


@dataclass
class Case:
    name: str
    source: Path
    job: Any


@dataclass
class Counts:
    width: int = 0
    instructions: int = 0
    messages: int = 0


def execute(*command: object, env: dict[str, str] | None = None) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, env=env, check=False)
    if done.returncode:
        raise Failed((done.stderr or done.stdout).strip()[:300])
    return done.stdout


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cases() -> Iterator[Case]:
    yardstick = HARNESS / "yardstick"
    sys.path[:0] = [str(yardstick), str(yardstick / "cases")]
    for job in importlib.import_module("samples").jobs(np.random.default_rng(1)):
        yield Case(f"samples/{job.launches[0].kernel}", HERE / "samples.cl", job)
    for source in sorted((yardstick / "cases").glob("*.cl")):
        module = importlib.import_module(source.stem)
        yield Case(source.stem, source, module.make(module.SIZES["small"], np.random.default_rng(1)))


def argument(arg: Any, path: Path) -> str:
    """Gives the simulator an argument. Memory is written to its file the first time only."""
    kind = type(arg).__name__
    if kind in ("Local", "Sampler"):
        return f"local:{arg.nbytes}" if kind == "Local" else f"sampler:{arg.bits}"
    if kind == "Scratch":
        data = np.zeros(arg.nbytes, np.uint8)
    elif kind == "In":
        data = arg.data
    elif kind == "Out":
        data = arg.poisoned() if arg.start is None else arg.start.astype(arg.dtype)
    else:
        path.write_bytes(np.asarray(arg, {int: np.int32, float: np.float32}.get(type(arg))).tobytes())
        return f"value:{path}"
    if not path.exists():
        path.write_bytes(data.tobytes())
    if getattr(arg, "image", False):
        return f"image:{path}:{data.shape[1]}:{data.shape[0]}:{UNORM_INT8 if data.dtype == np.uint8 else FLOAT}"
    return f"buffer:{path}"


def simulate(zebin: Path, job: Any) -> Counts:
    counts = Counts()
    with tempfile.TemporaryDirectory() as folder:
        for launch in job.launches:
            arguments = [argument(arg, Path(folder, str(id(arg)))) for arg in launch.args]
            local = launch.local_size or (math.gcd(launch.global_size[0], GROUP),)
            sizes = [",".join(map(str, size)) for size in (launch.global_size, local)]
            answer = execute(RELEASE / "examples" / "simulate", zebin, launch.kernel, *sizes, *arguments)
            width, instructions, messages = map(int, answer.split())
            counts = Counts(width, counts.instructions + instructions, counts.messages + messages)
        for out in {arg for launch in job.launches for arg in launch.args if type(arg).__name__ == "Out"}:
            if fault := out.fault(np.fromfile(Path(folder, str(id(out))), out.dtype).reshape(out.shape)):
                raise Failed(fault)
    return counts


def ocloc(case: Case, zebin: Path, width: int | None = None) -> None:
    env = os.environ | ({"IGC_ForceOCLSIMDWidth": str(width)} if width else {})
    options = ["-options", case.job.options] if case.job.options else []
    output = ["--format", "zebin", "-output_no_suffix", "-output", zebin.name, "-out_dir", zebin.parent]
    execute("ocloc", "-q", "-file", case.source, "-device", "skl", *options, *output, env=env)


def intel(case: Case, folder: Path, width: int | None = None) -> Counts:
    """Intel's code is kept between runs, because it takes a while to make."""
    zebin = folder / f"{case.source.stem}.intel{width or ''}.zebin"
    if not zebin.exists() or zebin.stat().st_mtime < case.source.stat().st_mtime:
        ocloc(case, zebin, width)
    return simulate(zebin, case.job)


def cruller(case: Case, output: Path, *target: str) -> None:
    options = ["--options", case.job.options] if case.job.options else []
    execute(RELEASE / "cruller", "compile", case.source, "--target", *target, *options, "-o", output)


def ours(case: Case, folder: Path) -> Counts:
    zebin, raw = folder / f"{case.source.stem}.zebin", folder / f"{case.source.stem}.krn"
    cruller(case, zebin, "zebin")
    if "Binary is VALID" not in execute("ocloc", "validate", "-file", zebin):
        raise Failed("ocloc does not validate the zebin")
    for kernel in {launch.kernel for launch in case.job.launches}:
        cruller(case, raw, "gen9", "--kernel", kernel)
        execute(HARNESS / "targets" / "gen9-check", raw)
    return simulate(zebin, case.job)


def compile_times(case: Case, folder: Path) -> tuple[float, float]:
    """The least CPU time of a whole process, for Cruller and for ocloc."""
    times: tuple[list[float], list[float]] = [], []
    for _ in range(3):
        start = cpu_seconds()
        cruller(case, folder / "timed.zebin", "zebin")
        middle = cpu_seconds()
        ocloc(case, folder / "timed.zebin")
        times[0].append(middle - start)
        times[1].append(cpu_seconds() - middle)
    return min(times[0]), min(times[1])


def measure(case: Case, args: argparse.Namespace, folder: Path) -> tuple[str, dict[str, float]]:
    """A row of the table, and its ratios."""
    own_width = intel(case, folder)
    if args.intel_only:
        return f"SIMD{own_width.width:<2} {own_width.instructions:8} instructions {own_width.messages:6} messages", {}
    mine = ours(case, folder)
    theirs = intel(case, folder, mine.width)
    if theirs.width != mine.width:
        raise Failed(f"ocloc would not compile at SIMD{mine.width}")
    ratios = {"instructions": mine.instructions / theirs.instructions, "messages": mine.messages / theirs.messages}
    row = (
        f"SIMD{mine.width:<2} instructions {mine.instructions:7} / {theirs.instructions:7} = {ratios['instructions']:.2f}"
        f"  messages {mine.messages:6} / {theirs.messages:6} = {ratios['messages']:.2f}"
    )
    if args.time:
        fast, slow = compile_times(case, folder)
        ratios["compile speed-up"] = slow / fast
        row += f"  compile {1000 * fast:5.1f} ms / {1000 * slow:4.0f} ms"
    return row, ratios


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", help="names of cases, with commas between")
    parser.add_argument("--intel-only", action="store_true", help="check only the simulator, on Intel's code")
    parser.add_argument("--time", action="store_true", help="also time both compilers")
    args = parser.parse_args()
    folder = RELEASE.parent / "gen9"
    folder.mkdir(exist_ok=True)
    passed, failed = 0, 0
    columns: dict[str, list[float]] = {}
    for case in cases():
        if args.only and case.name not in args.only.split(","):
            continue
        try:
            row, ratios = measure(case, args, folder)
            passed += 1
        except Failed as reason:
            row, ratios = f"FAILED: {reason}", {}
            failed += 1
        print(f"{case.name:20} {row}", flush=True)
        if case.source.parent != HERE:
            for name, ratio in ratios.items():
                columns.setdefault(name, []).append(ratio)
    means = "".join(f"; {name} {statistics.geometric_mean(ratios):.2f}x" for name, ratios in columns.items())
    print(f"{passed} passed, {failed} failed" + (f"; geomeans over the yardstick{means}" if means else ""))
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
