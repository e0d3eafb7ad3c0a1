"""Figures kept between runs, under a key that covers their inputs and the code that made them."""

import functools
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from curvesmith.tools import cache, yosys
from curvesmith.tools.simulators import HARNESS

Figures = dict[str, Any]

_PACKAGE = Path(__file__).parents[1]
# The examples and the host's code choose the commands that are counted, so they are part
# of the method.
_METHOD = (
    "arith/*.py",
    "designs/shapes.py",
    "device/**/*.py",
    "interface/*.py",
    "measure/asic/*.py",
    "measure/unit*.py",
    "measure/workload.py",
)


def method_files() -> list[Path]:
    """The code that runs a core and counts what it does."""
    paths = [path for pattern in _METHOD for path in sorted(_PACKAGE.glob(pattern))]
    return [*paths, HARNESS / "gates.cc"]


@functools.cache
def method() -> str:
    return cache.digest(path.read_bytes() for path in method_files())


def remembered(key: Iterable[str], measure: Callable[[], Figures]) -> Figures:
    def build(folder: Path) -> None:
        (folder / "figures.json").write_text(json.dumps(measure()))

    entry = cache.cached("figures", [method(), yosys.version(), *key], build)
    return json.loads((entry / "figures.json").read_text())
