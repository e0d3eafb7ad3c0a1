"""The design `pipelined`: curves of prime order over GF(p), on the wide engine."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from curvesmith.arith.curves import Curve
from curvesmith.arith.endomorphism import Endomorphism, endomorphism
from curvesmith.backends.curve_slots import check_curve, curve_legend, sizes
from curvesmith.backends.signed import loop_counts
from curvesmith.backends.wide.fields import Word
from curvesmith.backends.wide.interleaved.lowering import InterleavedLowering
from curvesmith.backends.wide.interleaved.machine import InterleavedMachine
from curvesmith.backends.wide.listing import listing
from curvesmith.backends.wide.prime.assembler import PrimeAssembler, lane_sum
from curvesmith.backends.wide.prime.fusion import fuse
from curvesmith.backends.wide.prime.lowering import PrimeLowering
from curvesmith.backends.wide.prime.machine import PrimeMachine
from curvesmith.backends.wide.prime.multiplier import PrimeMultiplier
from curvesmith.backends.wide.prime.reduction import special_reduction
from curvesmith.backends.wide.prime.table import MOST_ENTRIES, best_table
from curvesmith.compiler.interpreter import table_rows
from curvesmith.compiler.ir import Program
from curvesmith.compiler.tables import CombTable
from curvesmith.compiler.tracer import Tracer, trace
from curvesmith.designs import contexts
from curvesmith.designs.core import Core, Design, Spec
from curvesmith.designs.hardening import hardened
from curvesmith.designs.prime import METHOD, has_table, is_defended, prime_programs, prime_settings
from curvesmith.designs.settings import Choice, Setting, SettingValue
from curvesmith.designs.shapes import check_shapes, loadable
from curvesmith.designs.signer import with_signer
from curvesmith.errors import InputError
from curvesmith.gateware.engines.wide.engine import ACCESS_CYCLES
from curvesmith.gateware.engines.wide.prime import PrimeEngine
from curvesmith.gateware.units.operand_checks import ValidLatch
from curvesmith.gateware.units.prime_services import DividerService, TableService
from curvesmith.interface.commands import CURVE_SLOTS, RESULT_SLOTS, shapes_of
from curvesmith.interface.registers import PortLayout, word_count
from curvesmith.programs.countermeasures import IN_THE_LADDER, Defence
from curvesmith.programs.groups.prime_comb import CombGroup
from curvesmith.programs.groups.shallow_comb import ShallowGroup


def _settings(curve: Curve) -> list[Setting]:
    check_curve(curve)
    return [
        Choice("multipliers", (48, 16, 144), "18x18-bit multipliers, on a curve of 256 bits"),
        Choice(
            "reduction",
            ("auto", "special", "generic"),
            "by shifts and adds for one curve, or by products for any curve at run time",
        ),
        Choice("table", ("auto", "none"), "a table of multiples of the base point"),
        Choice("tile", ("18x18", "25x18"), "the shape of one DSP product", added=True),
        *contexts.SETTINGS,
        METHOD,
        *prime_settings(curve),
    ]


def _machine(spec: Spec) -> PrimeMachine:
    capacity, bits = sizes(spec.curve)
    p, reduction = spec.curve.field.size, spec.settings["reduction"]
    is_special = reduction != "generic" and special_reduction(p, bits) is not None
    # Contexts hold one curve, so there an operation on another is refused by its name.
    may_load = reduction == "auto" and not spec.has_contexts
    if may_load and len(shapes_of(spec.operations, spec.curve.shape)) > 1:
        is_special = False
    check_shapes(spec, at_run_time=not is_special)
    if reduction == "special" and not is_special:
        raise InputError(
            f"the prime of {spec.curve.name} has no special form; use reduction=generic"
        )
    tile = 25 if spec.settings["tile"] == "25x18" else 18, 18
    multiplier = PrimeMultiplier(bits, spec.number("multipliers"), p if is_special else None, tile)
    guarded = Defence.CHECKS in spec.names("countermeasures")
    machine = PrimeMachine(
        multiplier=multiplier, capacity=capacity, guarded=guarded, clocked_ram=spec.clocked_ram
    )
    divider = partial(DividerService, bits, machine.divider, guarded)
    machine = replace(machine, services={"divider": divider, "curve": partial(ValidLatch, bits)})
    return contexts.interleaved(spec, machine) if spec.has_contexts else machine


def _curve_slots(program: Program) -> tuple[int, ...]:
    slots = {arg.slot for step in program.instructions() for arg in step.args if arg.kept}
    return tuple(slot for slot in CURVE_SLOTS if slot in slots)


def _endomorphism(spec: Spec, machine: PrimeMachine) -> Endomorphism | None:
    """Only where a step of the ladder, which is 11 products and 3 deep, leaves room for another."""
    multiplier = machine.multiplier
    is_waiting = 11 * multiplier.interval < 3 * machine.product_latency
    is_plain = spec.settings["method"] == "hamburg" and not spec.has_contexts
    gains = multiplier.reduction and is_waiting and is_plain and not is_defended(spec)
    return endomorphism(spec.curve) if gains else None


def _traced(
    spec: Spec, machine: PrimeMachine, lowering: PrimeLowering
) -> tuple[Program, CombTable | None, tuple[str, ...]]:
    """The program, its table with whichever rows are fixed as they are stored, and any warning."""
    curve, defences = spec.curve, spec.names("countermeasures")
    # With contexts a product's latency is hidden, so the comb with the fewest products wins.
    fewest = CombTable.best(machine.capacity, MOST_ENTRIES)
    table = with_signer(spec, fewest if spec.has_contexts else best_table(machine), has_table(spec))
    group, split = CombGroup if spec.has_contexts else ShallowGroup, _endomorphism(spec, machine)

    def programs(may_vanish: bool) -> tuple[Callable[[Tracer], None], tuple[str, ...]]:
        return prime_programs(
            spec, partial(group, table=table, may_vanish=may_vanish), endomorphism=split
        )

    rows = table.base_rows
    if not (rows or lowering.at_run_time):
        rows = table_rows(trace(programs(True)[0], curve, defences), curve, table)
    write, warnings = programs(may_vanish=not rows or 0 in rows[1::2])
    program = trace(write, curve, defences, lowering)
    stored = replace(table, base_rows=rows).scaled(machine.field_radix, curve.field.size)
    return program, lowering.table and stored, warnings


def _build(spec: Spec) -> Core:
    curve, machine = spec.curve, _machine(spec)
    lowering = (InterleavedLowering if spec.has_contexts else PrimeLowering)(machine)
    program, table, warnings = _traced(spec, machine, lowering)
    if table:
        scanned = partial(TableService, machine.bits, table)
        machine = replace(machine, services=machine.services | {"table": scanned})
    fuse(program, machine, lowering.times_one)
    if isinstance(machine, InterleavedMachine):
        return contexts.core_with_contexts(spec, machine, program, table)
    curve_slots = _curve_slots(program)
    writable: dict[int, Word] = {value.slot or 0: {} for value in program.inputs}
    writable |= {slot: {"curve_command": "reject"} for slot in curve_slots}
    counts = loop_counts(curve, machine.bits)
    # No loop can double a register more often than it has bits.
    longest = dict.fromkeys(counts, machine.bits)
    code = PrimeAssembler(program, machine, writable).assemble(counts, longest)
    assert code.cycle_limit is not None
    operand_words = word_count(machine.capacity)
    layout = PortLayout(
        build=spec.build,
        operations=tuple(sorted(code.entries)),
        inputs=dict.fromkeys(sorted(value.slot or 0 for value in program.operands), operand_words)
        | dict.fromkeys(curve_slots, word_count(machine.bits)),
        results=dict.fromkeys(RESULT_SLOTS[: program.result_count], operand_words),
        counter_bits=min(32, code.cycle_limit.bit_length()),
    )
    passes = 3 if lowering.at_run_time else 1
    details = {
        "engine": "wide",
        "reduction": "generic" if lowering.at_run_time else "special",
        "cycles_per_product": passes * machine.multiplier.interval,
        "registers": code.rows,
        "microcode_words": len(code.words),
    }
    image = partial(loadable, spec, partial(machine.curve_image, curve_slots))
    core = Core(
        spec,
        layout,
        partial(PrimeEngine, machine, code),
        code.cycles,
        code.cycle_limit,
        listing(code, machine, lane_sum),
        warnings,
        curve_image=image if curve_slots else None,
        table=table if has_table(spec) else None,
        details=details | ({"largest_curve_bits": machine.capacity} if curve_slots else {}),
        curve_legend=curve_legend(
            machine.capacity, 1 << machine.bits, "inv({m}, R)", machine.field_radix
        ),
    )
    return hardened(core, program, word_count(machine.bits), ACCESS_CYCLES)


def _defaults(values: dict[str, Any]) -> dict[str, SettingValue]:
    contexts.check_contexts(values)
    return {"table": "none"} if IN_THE_LADDER & set(values["countermeasures"]) else {}


DESIGNS = (
    Design(
        "pipelined",
        "prime",
        "Full-width pipelined Karatsuba multiplier, with a divider and a fixed-base table",
        "P-256",
        _settings,
        _build,
        _defaults,
    ),
)
