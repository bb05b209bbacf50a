"""Fills the wheel with the command, and with the driver where pyopencl's own loader looks for one."""

import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

DRIVER = "libcruller_opencl.so"


class CargoHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        packaging = Path(self.root, "packaging")
        built = Path(subprocess.check_output(["bash", packaging / "build"], text=True).rstrip("\n"))
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")
        build_data["shared_scripts"] = {str(built / "cruller"): "cruller"}
        # The .icd file holds a bare name, which pyopencl's run path leads to.
        for file in built / DRIVER, packaging / "cruller.icd":
            build_data["force_include"][str(file)] = f"pyopencl/.libs/{file.name}"
