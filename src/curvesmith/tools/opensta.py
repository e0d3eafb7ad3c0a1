"""OpenSTA, an independent check of our own timing and power analysis."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from curvesmith.errors import ToolError
from curvesmith.tools.process import progress, run_tool, write_files


def _program() -> str:
    program = shutil.which("sta")
    if program is None:
        raise ToolError("OpenSTA's `sta` is not on PATH; Debian's package is opensta")
    return program


def version() -> str:
    return run_tool("OpenSTA", [_program(), "-version"]).strip()


def run_opensta(script: str, inputs: Mapping[str, str]) -> str:
    """Return what a Tcl script prints, given the files (name: text) that it reads."""
    progress.info("running OpenSTA")
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), {**inputs, "script.tcl": script})
        command = [_program(), "-no_splash", "-no_init", "-exit", "script.tcl"]
        output = run_tool("OpenSTA", command, Path(folder))
    for line in output.splitlines():
        if line.startswith("Error"):  # Its exit status is 0 all the same.
            raise ToolError(f"OpenSTA failed: {line[:300]}")
    return output
