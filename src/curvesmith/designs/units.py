"""Arithmetic units on their own, so that they can be measured as the papers tabulate them."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial

from curvesmith.arith.fields import BinaryField
from curvesmith.designs.settings import Choice, Number, Setting, SettingValue
from curvesmith.gateware.block import Block
from curvesmith.gateware.units.digit_serial import DigitSerial
from curvesmith.gateware.units.inverters import ALGORITHMS, Inverter
from curvesmith.gateware.units.karatsuba import IterativeKaratsuba, ParallelKaratsuba
from curvesmith.gateware.units.multiplier import MultiplierPlan
from curvesmith.gateware.units.networks import NETWORKS, count_gates
from curvesmith.gateware.units.polynomial import PolynomialMultiplier, Squarer

Values = Mapping[str, SettingValue]


@dataclass(frozen=True)
class Unit:
    """`function` is what it computes, and names its ports:

    - `polynomial`: `product` of `a` and `b`, unreduced; `square`: `square` of `a`.
    - `multiply`: `product` of `a` and `b`, `latency` cycles after `start`.
    - `divide`: `quotient` of `b` by `a`, `latency` cycles after `do_divide`.

    A new operation can start every `cycles` cycles.
    """

    function: str
    block: Callable[[], Block]
    cycles: int = 1
    latency: int = 0
    facts: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class UnitKind:
    summary: str
    settings: Callable[[BinaryField], list[Setting]]
    build: Callable[[BinaryField, Values], Unit]


def _number(values: Values, name: str) -> int:
    return int(str(values[name]))


def _multiplier(plan: MultiplierPlan) -> Unit:
    return Unit("multiply", plan.block, plan.interval, plan.latency)


def _polynomial(_: BinaryField, values: Values) -> Unit:
    network, width = NETWORKS[str(values["multiplier"])], _number(values, "width")
    block = partial(PolynomialMultiplier, network, width)
    return Unit("polynomial", block, facts=asdict(count_gates(network, width)))


def _iterative(over: BinaryField, values: Values) -> Unit:
    network = NETWORKS[str(values["multiplier"])]
    return _multiplier(IterativeKaratsuba(over, _number(values, "segments"), network))


def _inverter(over: BinaryField, values: Values) -> Unit:
    plan = Inverter(over, str(values["inverter"]), _number(values, "unroll"))
    return Unit("divide", plan.block, plan.latency, plan.latency)


NETWORK = Choice("multiplier", tuple(NETWORKS), "the combinational core of the multiplier")
SEGMENTS = Choice("segments", (2, 4, 8), "parts of an operand: 3, 9 or 27 cycles a product")
INVERTER = Choice("inverter", ALGORITHMS, "modified almost-inverse or extended Euclidean")


def digit_setting(bits: int) -> Setting:
    return Number("digit", min(41, bits), 1, bits, "operand bits taken each cycle")


UNITS = {
    "polynomial-multiplier": UnitKind(
        "Combinational carry-less multiplier, without reduction",
        lambda over: [Number("width", over.bits, 1, 1024, "operand bits"), NETWORK],
        _polynomial,
    ),
    "karatsuba-multiplier": UnitKind(
        "Iterative Karatsuba field multiplier", lambda _: [SEGMENTS, NETWORK], _iterative
    ),
    "parallel-multiplier": UnitKind(
        "Full-width Karatsuba field multiplier",
        lambda _: [Choice("pipeline", (2, 1, 3, 4), "cycles a product takes")],
        lambda over, values: _multiplier(ParallelKaratsuba(over, _number(values, "pipeline"))),
    ),
    "msd-multiplier": UnitKind(
        "Digit-serial field multiplier, most significant digit first",
        lambda over: [digit_setting(over.bits)],
        lambda over, values: _multiplier(DigitSerial(over, _number(values, "digit"))),
    ),
    "lsd-multiplier": UnitKind(
        "Digit-serial field multiplier, least significant digit first",
        lambda over: [digit_setting(over.bits)],
        lambda over, values: _multiplier(DigitSerial(over, _number(values, "digit"), True)),
    ),
    "squarer": UnitKind(
        "One-cycle field squarer",
        lambda _: [],
        lambda over, _: Unit("square", partial(Squarer, over)),
    ),
    "inverter": UnitKind(
        "Euclidean field inverter and divider",
        lambda _: [INVERTER, Choice("unroll", (4, 1, 2, 3), "steps taken each cycle")],
        _inverter,
    ),
}
