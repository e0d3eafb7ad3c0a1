"""The shape of one wide engine, and the instructions that its datapath can carry out.

Everything is read from one register file and written back through a *lane*, which adds two terms
and squares the sum a few times. A term is a register, a product in the cycle it is due, or the
output of a multi-squarer or a service unit.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from curvesmith.compiler.ir import Op

# With `clear` held and its operands zero, any multiplier is empty after this many cycles.
FLUSH_CYCLES = 4
# Cycles from the scalar unit's `load` until `in_range` can be read.
RANGE_DELAY = 2
# Cycles from `rewind` or `advance` until the new column can be read.
COLUMN_DELAY = 2
MODULAR_PHASES = 4


def modular_delay(command: str, bits: int) -> int:
    """Cycles from a command until `result` can be read. They do not depend on the operands."""
    rounds = {"subtract": 1, "multiply": bits, "divide": 2 * bits + 1}[command]
    skipped = rounds - 1 if command == "multiply" else 0  # Only its last round has every phase.
    return 1 + MODULAR_PHASES * rounds - skipped


class Multiplier(Protocol):
    """A multiplier's parameters and timing, known without building it."""

    @property
    def interval(self) -> int:
        """The least number of cycles from one start to the next."""

    @property
    def latency(self) -> int:
        """`product` is valid in exactly one cycle, this many after the start."""


@dataclass(frozen=True)
class Machine:
    """`squarers` are chained on each lane. A `multi_squarer` on lane 0 squares that many times.

    Without `own_ports`, all units share two read ports. Outside loops, only `cold_lanes` lanes
    and `cold_multipliers` multipliers are used, which saves connections. Up to `stages`
    iterations of a loop overlap, and the compiler `searches` for the shortest period if asked to.
    Where it `refines`, no iterations overlap, and it searches for the shortest blocks instead.
    A `guarded` machine keeps parity on all its control state. Any other may be `retimed`: the two
    ends of its longest path, the choice of a bank and the test for zero, get cycles of their own.
    One that `saves_rows` gives up cycles for them. One that `holds_operands` keeps them on the
    ports, with the multiplier's `start`, for a whole interval.
    """

    multiplier: Multiplier
    multipliers: int = 1
    lanes: int = 1
    squarers: int = 1
    multi_squarer: int = 0
    own_ports: bool = False
    in_ram: bool = True
    clocked_ram: bool = False
    cold_lanes: int = 2
    cold_multipliers: int = 4
    stages: int = 3
    searches: bool = False
    refines: bool = False
    guarded: bool = False
    retimed: bool = False
    saves_rows: bool = False
    holds_operands: bool = False
    services: dict[str, Callable[[], Any]] = field(default_factory=dict)

    # The sequencer runs so many cycles ahead, and reads a flag then for a branch or a choice.
    flag_lead: ClassVar[int] = 1

    @property
    def grid(self) -> int:
        """Products start, and blocks end, only on multiples of so many cycles."""
        return 1

    @property
    def ports(self) -> list[str]:
        ports = [p for n in range(self.multipliers) for p in self.multiplier_ports(n)]
        ports += [p for n in range(self.lanes) for p in self.lane_ports(n)]
        return list(dict.fromkeys(ports))

    def multiplier_ports(self, index: int) -> tuple[str, str]:
        return (f"mul{index}_a", f"mul{index}_b") if self.own_ports else ("a", "b")

    def lane_ports(self, index: int) -> tuple[str, str]:
        return (f"lane{index}_a", f"lane{index}_b") if self.own_ports else ("a", "b")


@dataclass(frozen=True)
class Product(Op):
    """`Mul`, on one of the multipliers in `units` if it names any."""

    units: tuple[int, ...] | None


@dataclass(frozen=True)
class Term:
    """One summand: `read`, `product` or `multi_square`. Each of its operands takes one argument
    of the instruction, or three if it is chosen by a flag: the flag, then the two registers.

    Product terms with one `identity` are one multiplication. `units` limits its multipliers.
    Over GF(p) a term has a `factor`, and a product term takes one `part` of the product.
    """

    kind: str
    operand_sizes: tuple[int, ...]
    identity: Hashable = None
    units: tuple[int, ...] | None = None
    factor: int = 1
    part: str = ""


@dataclass(frozen=True)
class LaneWork(Op):
    """Sum the terms and square `squarings` times, and do all
    that `times` times over. With a `test`, such as `zero`, the result is a flag."""

    terms: tuple[Term, ...]
    squarings: int = 0
    times: int = 1
    test: str | None = None
    negated: bool = False


PLAIN_READ = Term("read", (1,))
COPY = LaneWork((PLAIN_READ,))


@dataclass(frozen=True)
class FlagWork(Op):
    """On flags: `copy`, `and`, `or` or `xor`."""

    function: str
    negated: bool = False


@dataclass(frozen=True)
class Request(Op):
    """Read a service unit's output, give it a command, or both at once.
    The unit is next used at least `delay` cycles later."""

    unit: str
    command: str | None = None
    output: str | None = None
    delay: int = 1
    negated: bool = False

    @property
    def state(self) -> str:
        return self.unit
