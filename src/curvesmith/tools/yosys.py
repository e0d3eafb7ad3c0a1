"""Yosys, from the pyosys package. It runs in a child process because it exits on any error."""

import sys
from collections.abc import Mapping
from importlib import metadata, util
from pathlib import Path

from curvesmith.errors import ToolError
from curvesmith.tools.cache import cached
from curvesmith.tools.process import progress, run_tool, write_files

_CHILD = "from pyosys import libyosys as y; y.run_pass('script script.ys', y.Design())"

ALL_BUT_WIDE_MASKS = "t:$and r:Y_WIDTH>64 %i %n"
"""A selection for `opt_expr`, which would turn a squarer's masks into a thousand single bits.
CXXRTL's output for those takes over ten minutes to compile. A plain `proc` runs it too."""


def share_folder() -> Path:
    spec = util.find_spec("pyosys")
    if spec is None or spec.origin is None:
        raise ToolError("Yosys is missing; install it with `pip install pyosys`")
    return Path(spec.origin).parent / "share"


def version() -> str:
    share_folder()
    return metadata.version("pyosys")


def run_yosys(script: str, folder: Path, timeout: float | None = None) -> str:
    """Run a script in `folder` and return the log."""
    write_files(folder, {"script.ys": script})
    return run_tool("Yosys", [sys.executable, "-c", _CHILD], folder, timeout=timeout)


def cached_yosys(script: str, inputs: Mapping[str, str], activity: str = "") -> Path:
    """Return a folder with what the script wrote from `inputs` (name: text), and `yosys.log`."""

    def build(folder: Path) -> None:
        if activity:
            progress.info(activity)
        write_files(folder, inputs)
        write_files(folder, {"yosys.log": run_yosys(script, folder)})
        for name in inputs:
            (folder / name).unlink()

    return cached("yosys", [version(), script, *inputs, *inputs.values()], build)
