"""The base of every component that becomes a Verilog module of its own."""

from enum import StrEnum
from typing import Any, Protocol, runtime_checkable

from amaranth import Module
from amaranth.lib import wiring


class Role(StrEnum):
    """The heading under which a module's area and power are reported."""

    DATAPATH = "datapath"
    CONTROL = "control"
    PROGRAM = "program memory"
    DATA = "data memory"


@runtime_checkable
class ModuleLibrary(Protocol):
    """A platform that converts each distinct block once and instantiates it by name."""

    def elaborate_block(self, block: "Block") -> Any: ...


class Block(wiring.Component):
    """A component with a module name. Blocks of one name must be the same circuit.

    Subclasses write `build` in place of `elaborate`. A block whose role is `Role.DATA` is a RAM
    that an ASIC may replace with a macro; its contents start undefined.
    """

    role = Role.DATAPATH

    def __init__(self, module_name: str, ports: dict[str, Any]) -> None:
        self.module_name = module_name
        super().__init__(ports)

    def build(self) -> Module:
        raise NotImplementedError

    def elaborate(self, platform: Any) -> Any:
        if isinstance(platform, ModuleLibrary):
            return platform.elaborate_block(self)
        return self.build()
