"""The templates of the bundle, and what they may use."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import jinja2

from curvesmith.export import key_manager, queues, timing_diagrams
from curvesmith.interface import frames, packets, registers
from curvesmith.interface.commands import Operation, Slot, Status
from curvesmith.interface.operands import slot_name
from curvesmith.verilog.memories import ROM_MACRO


def plain(text: str) -> str:
    """A user's text with nothing left that means something in Verilog, C, Tcl or Markdown."""
    return re.sub(r"[^A-Za-z0-9.-]+", "_", text)


def _c_bytes(data: Iterable[int]) -> str:
    return ", ".join(f"0x{byte:02x}" for byte in data)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("curvesmith.export"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "plain": plain,
        "bit": (1).__lshift__,
        "slot_name": slot_name,
        "c_bytes": _c_bytes,
        "hex": lambda value, digits=8: f"{value:0{digits}x}",
        "thousands": "{:,}".format,
    }
    environment.globals |= {
        "reg": registers,
        "frames": frames,
        "packets": packets,
        "queues": queues,
        "key_manager": key_manager,
        "diagrams": timing_diagrams,
        "Operation": Operation,
        "Status": Status,
        "Slot": Slot,
        "ROM_MACRO": ROM_MACRO,
    }
    return environment


def render(template: str, **context: Any) -> str:
    return _environment().get_template(f"{template}.j2").render(context)
