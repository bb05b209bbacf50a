"""Finds and runs the programs that the glsl-* suites use."""

import functools
import os
import resource
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "cruller-glsl"
STAGES = (".vert", ".tesc", ".tese", ".geom", ".frag", ".comp")
TIMED_OUT = -1000


@dataclass
class Result:
    status: int
    output: str
    cpu_seconds: float

    def first_error(self) -> str:
        lines = self.output.strip().splitlines() or [f"exit status {self.status}"]
        return next((line for line in lines if "error" in line.lower()), lines[0])[:200]


def give_up(message: str) -> NoReturn:
    print(f"{Path(sys.argv[0]).name}: {message}", file=sys.stderr)
    sys.exit(2)


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(*command: str | Path, cwd: Path | None = None, timeout: float = 60) -> Result:
    """Runs a command to its end. A negative status is a signal, or TIMED_OUT."""
    before = _children_cpu_seconds()
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            timeout=timeout,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, check=False,
        )
        status, output = done.returncode, done.stdout.decode(errors="replace")
    except subprocess.TimeoutExpired:
        status, output = TIMED_OUT, f"no answer in {timeout} s"
    except FileNotFoundError:
        give_up(f"{command[0]} is missing; run `peers install`")
    return Result(status, output, _children_cpu_seconds() - before)


@functools.cache
def cruller() -> Path:
    path = Path(os.environ.get("CRULLER_ROOT", ".")).resolve() / "target/release/cruller"
    if not path.is_file():
        give_up(f"no {path}; build it, or set CRULLER_ROOT")
    return path


@functools.cache
def khronos(program: str) -> Path:
    peers = Path(__file__).resolve().parents[2] / "peers"
    return Path(run(peers, "path", "khronos").output.strip()) / "bin" / program


def percent(part: int, whole: int) -> float:
    """An empty whole gives 0, so that measuring nothing meets no threshold."""
    return 100 * part / whole if whole else 0.0


def write_list(path: Path, lines: list[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in sorted(lines)))
    if lines:
        print(f"{len(lines)} failures are listed in {path}")
