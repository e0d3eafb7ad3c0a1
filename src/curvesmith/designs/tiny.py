"""The design `tiny`: one small processor, for a prime or a binary curve."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from curvesmith.arith.curves import Curve
from curvesmith.backends.tiny.assembler import disassemble
from curvesmith.backends.tiny.comb import CombLowering, comb_table
from curvesmith.backends.tiny.encoding import Encoding
from curvesmith.backends.tiny.firmware import USER_OPERANDS, Firmware, build_firmware, slot_words
from curvesmith.backends.tiny.isa import WORD_BITS
from curvesmith.backends.tiny.linker import routine_length
from curvesmith.backends.tiny.lowering import TinyLowering
from curvesmith.backends.tiny.routines.fields import FieldCode, field_code
from curvesmith.backends.tiny.timing import Timing
from curvesmith.compiler.interpreter import table_rows
from curvesmith.compiler.ir import Domain
from curvesmith.compiler.ops import Move
from curvesmith.compiler.tracer import Tracer, trace
from curvesmith.designs.core import Core, Design, Spec
from curvesmith.designs.hardening import hardened
from curvesmith.designs.prime import prime_programs
from curvesmith.designs.settings import Choice, Setting, SettingValue, Source, common_settings
from curvesmith.designs.shapes import EDWARDS_OPS, check_shapes
from curvesmith.errors import InputError
from curvesmith.gateware.engines.tiny.engine import TinyEngine
from curvesmith.interface.commands import Operation, Slot
from curvesmith.interface.registers import PortLayout
from curvesmith.programs import countermeasures
from curvesmith.programs.groups.binary import BinaryGroup
from curvesmith.programs.groups.fixed_comb import FixedCombGroup
from curvesmith.programs.protocols import write_commands

_OPS = ("mul", "ecdh", "validate", "sign", "verify")
_USER_CYCLE_LIMIT = 1 << 24
_VARIABLE_TIME = "inverter=kaliski is not constant time: its time depends on keys and nonces"
_STREAMING = (Operation.HASH, Operation.USER)


def _settings(curve: Curve) -> list[Setting]:
    settings: list[Setting] = [
        Choice(
            "hash", ("sha256", "sha1", "none"), "its own hash; none unless it signs or verifies"
        ),
        Choice(
            "inverter", ("fermat", "kaliski"), "kaliski: the paper's, in variable time", added=True
        ),
        Choice(
            "integers",
            ("adder", "mac8"),
            "mac8: the paper's 8-bit multiplier, on binary curves",
            added=True,
        ),
        Choice("table", ("none", "auto"), "a table of a prime curve's base point", added=True),
        Source("routine", "a file of assembly, which becomes the command `user`"),
    ]
    if curve.family == "prime":
        if curve.h != 1 and not curve.edwards:
            raise InputError(f"design tiny needs a prime curve of cofactor 1, not {curve.h}")
        settings.append(Choice("method", ("hamburg", "coz"), "the ladder"))
    ops = EDWARDS_OPS if curve.edwards else _OPS
    return [*settings, *common_settings(ops, countermeasures.NAMES)]


def _defaults(values: Mapping[str, Any]) -> dict[str, SettingValue]:
    return {} if {"sign", "verify"} & set(values["ops"]) else {"hash": "none"}


def _lowering(spec: Spec, code: FieldCode, rows: tuple[int, ...]) -> TinyLowering:
    curve, mac8 = spec.curve, spec.settings["integers"] == "mac8"
    if mac8 and curve.family == "prime":
        raise InputError("integers=mac8 is for binary curves; a prime one has a 16-bit multiplier")
    if mac8 and 2 * curve.n >> WORD_BITS * code.machine.words:
        raise InputError(f"integers=mac8 needs room for 2n in a slot, which {curve.name} has not")
    kaliski = spec.settings["inverter"] == "kaliski"
    return CombLowering(code, rows, kaliski) if rows else TinyLowering(code, kaliski, mac8)


def _commands(spec: Spec) -> tuple[Callable[[Tracer], None], tuple[str, ...]]:
    """What writes them, and any warning."""
    if spec.curve.family == "prime":
        return prime_programs(spec, partial(FixedCombGroup, table=comb_table(spec.curve.n)))
    if spec.settings["table"] == "auto":
        raise InputError(f"table=auto needs a prime curve, and {spec.curve.name} is a binary one")
    return partial(write_commands, spec.operations, BinaryGroup), ()


def _inversion(spec: Spec, code: FieldCode, lowering: TinyLowering) -> tuple[int | None, int]:
    """The cycles, unless they vary, and the lines of the inversion, as a program of its own."""
    t = Tracer(spec.curve, lowering=lowering)
    t.command(Operation.MUL)
    inverse = t.append(Move(), Domain.FIELD, t.operand(Slot.X)).inverse()
    t.finish(t.append(Move(), Domain.INTEGER, inverse))
    firmware = build_firmware(t.program(), spec.curve, code)
    timing, image = firmware.timing(), firmware.image
    start = image.entries[Operation.MUL]
    cycles = timing.command(start)
    return cycles and cycles - timing.routine(image.labels["wipe1"]), len(image.code) - start


def _details(
    spec: Spec, firmware: Firmware, timing: Timing, code: FieldCode, lowering: TinyLowering
) -> dict[str, Any]:
    """The rows of Wenger and Hutter's Tables 1 and 2. A routine's cycles include its call."""
    image = firmware.image
    names = ("add", "sub", "mul", "square")
    starts = {
        name: image.labels[f"field_{name}"] for name in names if f"field_{name}" in image.labels
    }
    cycles = {name: 1 + timing.routine(start) for name, start in starts.items()}
    lines = {name: routine_length(image, start) for name, start in starts.items()}
    inversion, lines["invert"] = _inversion(spec, code, lowering)
    cycles |= {"invert": inversion} if inversion else {}
    for label, address in image.labels.items():
        if label.partition(".")[0] == "ladder" and address in timing.periods:
            cycles["ladder_step"] = timing.periods[address]
    return {
        "engine": "tiny",
        "multiplier": "carry-less" if image.machine.carryless else "integer",
        "reduction": code.reduction,
        "hash": spec.settings["hash"],
        "routine_cycles": cycles,
        "routine_words": lines,
        "ram_words": image.ram_words,
        "program_words": len(image.code),
        "constants": len(image.constants),
    }


def _build(spec: Spec) -> Core:
    curve, routine = spec.curve, str(spec.settings["routine"])
    # A user's routine is promised reduced results.
    code = field_code(curve.field, slot_words(curve), canonical=bool(routine))
    defences = spec.names("countermeasures")
    check_shapes(spec, at_run_time=False)
    if Operation.MUL_DIGITS in spec.operations:
        raise InputError(
            "design tiny has no mul_digits among its ops; digit-serial and koblitz have"
        )

    commands, warnings = _commands(spec)

    def write(t: Tracer) -> None:
        commands(t)
        for slot in USER_OPERANDS if routine else ():
            t.operand(slot)

    table, rows = comb_table(curve.n), tuple[int, ...]()
    if spec.settings["table"] == "auto":
        rows = table_rows(trace(write, curve, defences), curve, table)
    program = trace(write, curve, defences, _lowering(spec, code, rows))
    firmware = build_firmware(program, curve, code, str(spec.settings["hash"]), routine)
    image, timing = firmware.image, firmware.timing()
    cycles = {
        operation: None if operation in _STREAMING else timing.command(start)
        for operation, start in image.entries.items()
    }
    # For each bit, no command takes more than 24 products and 250 passes of one cycle a word.
    product = 1 + timing.routine(image.labels.get("field_mul", 0))
    bound = 50_000 + (spec.curve.bits + 16) * (24 * product + 250 * image.machine.words)
    if rows and curve.edwards:  # Euclid's loop doubles up to bits²/8 times, in under 16 passes
        bound += 2 * curve.bits**2 * image.machine.words
    known = [count for count in cycles.values() if count]
    limit = max(known) if len(known) == len(cycles) else max([bound, *known])
    limit = max(limit, _USER_CYCLE_LIMIT - 1) if routine else limit
    layout = PortLayout(
        build=spec.build,
        operations=tuple(sorted(image.entries)),
        inputs=firmware.inputs,
        results=firmware.results,
        # The cycles of a hash grow with its message.
        counter_bits=32 if Operation.HASH in cycles else limit.bit_length(),
        has_stream=any(step.access == "receive" for step in image.code),
    )
    encoding = Encoding(image.code)
    listing = disassemble(map(encoding.decode, encoding.words), image.labels, image.symbols)
    details = _details(spec, firmware, timing, code, _lowering(spec, code, rows))
    details["instruction_bits"] = encoding.width
    engine = partial(TinyEngine, image, countermeasures.Defence.CHECKS in defences)
    warnings += (_VARIABLE_TIME,) if spec.settings["inverter"] == "kaliski" else ()
    core = Core(spec, layout, engine, cycles, limit, listing, warnings, details=details)
    core = replace(core, table=table if rows else None)
    if Operation.HASH in cycles:
        name = str(spec.settings["hash"])
        core = replace(core, processor_hash=name, evenly_timed=(Operation.HASH,))
    return hardened(core, program, image.machine.words // 2, TinyEngine.WRITE_CYCLES)


_SUMMARY = "A 16-bit processor for RFID-class chips, after Wenger and Hutter"
DESIGNS = (
    Design("tiny", "prime", _SUMMARY, "P-256", _settings, _build, _defaults),
    Design("tiny", "binary", _SUMMARY, "B-233", _settings, _build, _defaults),
)
