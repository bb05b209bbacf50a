"""What the application checks share: installing by package name, a cold run, and the verdict.

On Cruller the verdict includes the time spent compiling: every build, every compilation at a launch,
and the rival plans. That is time on the clock, summed over threads, so it needs a quiet machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

PEERS = Path(__file__).resolve().parents[1] / "peers"
INSIDE = "CRULLER_APP_INSIDE"
TIME_LIMIT_S = 1200


def require(condition: object, what: str) -> None:
    """Reports one finding, and ends the check if it is wrong."""
    print(f"{'ok' if condition else 'WRONG'}: {what}", flush=True)
    if not condition:
        sys.exit(1)


def output_of(*command: str, accept: Sequence[int] = (0,)) -> str:
    """Runs an application, which must succeed, and returns all it printed."""
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace", check=False
    )
    if done.returncode not in accept:
        print(done.stdout[-3000:])
        require(False, f"{command[0]} ended with status {done.returncode}")
    return done.stdout


def install_debian(packages: Sequence[str]) -> None:
    if packages and subprocess.run(["dpkg", "-s", *packages], capture_output=True, check=False).returncode:
        apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        apt += ["-o", "DPkg::Lock::Timeout=300"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "--no-install-recommends", *packages], check=True)


def install_pypi(packages: Sequence[str]) -> str:
    """Returns a Python that has the packages. It is not the peers' own, which stays as it is."""
    if not packages:
        return sys.executable
    venv = subprocess.check_output([PEERS, "path", "apps"], text=True).strip()
    if not Path(venv).is_dir():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    python = f"{venv}/bin/python"
    subprocess.run([python, "-m", "pip", "-q", "install", *packages], check=True)
    return python


def main(
    check: Callable[[], None], debian: Sequence[str] = (), pypi: Sequence[str] = ()
) -> NoReturn:
    """Runs the calling script again, on the driver and in an empty home, to call `check`."""
    if INSIDE in os.environ:
        check()
        sys.exit(0)
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("driver", help="as for `peers run`")
    driver = parser.parse_args().driver
    install_debian(debian)
    python = install_pypi(pypi)
    script = Path(sys.argv[0]).resolve()
    with tempfile.TemporaryDirectory() as home:
        cold = [f"{name}={home}" for name in ("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME")]
        tally = Path(home, "compiling")
        cold.append(f"CRULLER_DEBUG=tally={tally}")
        command = ["timeout", str(TIME_LIMIT_S), "env", "-C", home, f"{INSIDE}=1", *cold]
        start, cpu_before = time.monotonic(), sum(os.times()[2:4])
        status = subprocess.run([PEERS, "run", driver, *command, python, script], check=False).returncode
        wall, cpu = time.monotonic() - start, sum(os.times()[2:4]) - cpu_before
        steps = [float(line) for line in tally.read_text().split()] if tally.exists() else []
    compiling = f", {sum(steps):.3f} s compiling in {len(steps)} steps" if steps else ""
    verdict = f"FAILED (status {status})" if status else "right"
    print(f"{script.name} {driver}: {verdict}, {cpu:.1f} s CPU, {wall:.1f} s wall{compiling}")
    sys.exit(1 if status else 0)
