"""The designs for curves of prime order over GF(p), on the montgomery engine."""

from collections.abc import Callable
from functools import partial
from typing import Any

from curvesmith.arith.curves import Curve
from curvesmith.backends.curve_slots import check_curve
from curvesmith.backends.montgomery.assembler import assemble
from curvesmith.backends.montgomery.geometry import Geometry
from curvesmith.backends.montgomery.units import UnitLowering
from curvesmith.compiler.tables import CombTable
from curvesmith.compiler.tracer import Tracer, trace
from curvesmith.designs.core import Core, Design, Spec
from curvesmith.designs.hardening import hardened
from curvesmith.designs.settings import Choice, Number, Setting, common_settings
from curvesmith.designs.shapes import EDWARDS_OPS, check_shapes, loadable
from curvesmith.designs.signer import has_banks, signer_setting, with_signer
from curvesmith.gateware.engines.montgomery.serial import SerialEngine
from curvesmith.gateware.engines.montgomery.tiled import ACCESS_CYCLES, TiledEngine
from curvesmith.gateware.engines.montgomery.word_access import access_cycles
from curvesmith.interface.commands import RESULT_SLOTS, Operation
from curvesmith.interface.registers import PortLayout, word_count
from curvesmith.programs.countermeasures import IN_THE_LADDER, NAMES, Defence
from curvesmith.programs.groups.prime import PrimeGroup
from curvesmith.programs.groups.prime_comb import CombGroup
from curvesmith.programs.protocols import write_commands
from curvesmith.programs.protocols.signer import Signer

OPS = ("mul", "ecdh", "validate", "sign", "verify", "sm2_sign", "sm2_verify")
METHOD = Choice("method", ("hamburg", "xonly"), "the ladder: 11 or 17 products a bit")


_UNITS = [
    Choice("inverter", ("fermat", "divstep"), "divstep adds a constant-time divider", added=True),
    Choice("table", ("none", "auto"), "a table of the base point, built on chip", added=True),
]


def prime_settings(curve: Curve) -> list[Setting]:
    """`signer`, `ops` and `countermeasures`. The default operations suit the curve's shape."""
    common = common_settings(EDWARDS_OPS if curve.edwards else OPS, NAMES, others=OPS)
    return [signer_setting(curve), *common]


def is_defended(spec: Spec) -> bool:
    """Whether a countermeasure needs the ladder."""
    return bool(IN_THE_LADDER & set(spec.names("countermeasures")))


def has_table(spec: Spec) -> bool:
    """Whether every command may take multiples of the base point from a table."""
    return spec.settings["table"] == "auto" and not is_defended(spec)


def prime_programs(
    spec: Spec, with_table: Callable[..., Any], **options: Any
) -> tuple[Callable[[Tracer], None], tuple[str, ...]]:
    """What writes the commands of a prime design, and any warning. `options` are the group's."""
    operations, options = list(spec.operations), options | {"method": spec.settings["method"]}
    combs = partial(with_table, **options)
    group: Callable[..., PrimeGroup] = partial(PrimeGroup, **options)
    warnings: tuple[str, ...] = ()
    if has_table(spec):
        group = combs
        operations += [Operation.MUL_BASE] * (Operation.MUL in operations)
    elif spec.settings["table"] == "auto":
        warnings = ("these countermeasures cover the ladder and no comb, so the table is left out",)
    signer = spec.signer and Signer(spec.signer, combs if has_banks(spec) else None)
    return partial(write_commands, operations, group, signer=signer), warnings


def _core(spec: Spec, geometry: Geometry) -> Core:
    defences = spec.names("countermeasures")
    lowering = UnitLowering(geometry, may_divide=spec.settings["inverter"] == "divstep")
    check_shapes(spec, at_run_time=True)
    results = {slot for each in spec.operations for slot in each.on("prime").result_slots}
    lowering.spare_slots = [slot for slot in lowering.spare_slots if slot not in results]
    # One block RAM holds 32 entries of 256 bits, and eight hold 256.
    table = CombTable.best(geometry.capacity, 32 if geometry.is_serial else 256)
    table = with_signer(spec, table, has_table(spec))
    write, warnings = prime_programs(spec, partial(CombGroup, table=table))
    program = trace(write, spec.curve, defences, lowering)
    assembly = assemble(program, lowering, geometry, has_parity=Defence.CHECKS in defences)
    operand_words = word_count(geometry.capacity)
    layout = PortLayout(
        build=spec.build,
        operations=tuple(sorted(assembly.cycles)),
        inputs=dict.fromkeys(sorted(value.slot or 0 for value in program.operands), operand_words)
        | dict.fromkeys(assembly.curve_slots, word_count(geometry.bits)),
        results=dict.fromkeys(RESULT_SLOTS[: program.result_count], operand_words),
        counter_bits=min(32, assembly.cycle_limit.bit_length()),
    )
    engine = SerialEngine if geometry.is_serial else TiledEngine
    details = {
        "engine": "montgomery",
        "largest_curve_bits": geometry.capacity,
        "word_bits": geometry.word,
        "words": geometry.words,
        "cycles_per_product": assembly.routine_cycles["mul"],
        "registers": assembly.firmware.rows,
        "microcode_words": len(assembly.firmware.words),
        "routine_cycles": assembly.routine_cycles,
    }
    core = Core(
        spec,
        layout,
        partial(engine, geometry, assembly.firmware, for_macros=spec.clocked_ram),
        assembly.cycles,
        assembly.cycle_limit,
        assembly.listing,
        warnings,
        curve_image=partial(loadable, spec, partial(geometry.curve_image, assembly.curve_slots)),
        details=details,
        table=lowering.table if has_table(spec) else None,
        curve_legend=geometry.curve_legend,
    )
    write_cycles = access_cycles(geometry.word) if geometry.is_serial else ACCESS_CYCLES
    return hardened(core, program, word_count(geometry.bits), write_cycles)


def _compact_settings(curve: Curve) -> list[Setting]:
    check_curve(curve)
    word = Number("word", 16, 8, 32, "bits that each of the two multipliers takes")
    return [word, METHOD, *_UNITS, *prime_settings(curve)]


def _compact(spec: Spec) -> Core:
    return _core(spec, Geometry.serial(spec.curve, spec.number("word")))


def _fast_settings(curve: Curve) -> list[Setting]:
    check_curve(curve)
    multipliers = Choice("multipliers", (16, 4, 8, 32), "18x18-bit multipliers")
    return [multipliers, METHOD, *_UNITS, *prime_settings(curve)]


def _fast(spec: Spec) -> Core:
    return _core(spec, Geometry.tiled(spec.curve, spec.number("multipliers")))


DESIGNS = (
    Design(
        "compact",
        "prime",
        "Word-serial Montgomery arithmetic on two multipliers, after Ma et al.",
        "P-256",
        _compact_settings,
        _compact,
    ),
    Design(
        "fast",
        "prime",
        "Pipelined Montgomery multiplier, with additions beside it",
        "P-256",
        _fast_settings,
        _fast,
    ),
)
