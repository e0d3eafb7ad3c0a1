"""The setting `contexts` of `pipelined`: jobs that take turns on one engine, behind a stream."""

from collections.abc import Mapping
from dataclasses import fields, replace
from functools import partial
from typing import Any

from curvesmith.backends.signed import loop_counts
from curvesmith.backends.wide.interleaved.assembler import InterleavedAssembler
from curvesmith.backends.wide.interleaved.machine import InterleavedMachine
from curvesmith.backends.wide.listing import listing
from curvesmith.backends.wide.prime.assembler import lane_sum
from curvesmith.backends.wide.prime.machine import PrimeMachine
from curvesmith.compiler.ir import Program
from curvesmith.compiler.tables import CombTable
from curvesmith.designs.core import Contexts, Core, Spec
from curvesmith.designs.prime import has_table
from curvesmith.designs.settings import Choice, Number
from curvesmith.errors import InputError
from curvesmith.gateware.engines.interleaved.engine import InterleavedEngine
from curvesmith.interface.commands import RESULT_SLOTS
from curvesmith.interface.registers import PortLayout, word_count

SETTINGS = (
    Choice("contexts", (1, "auto"), "auto: jobs take turns, behind a stream", added=True),
    Number("engines", 1, 1, 16, "engines with contexts behind the one stream", added=True),
)
_LEAKS = "two jobs share each pipeline register, which would leak the distance of their secrets"
_REFUSED = {
    "countermeasures": _LEAKS,
    "keys": _LEAKS,
    "hash": "the stream carries numbers and no messages",
}


def check_contexts(values: Mapping[str, Any]) -> None:
    if values["contexts"] == 1:
        if values["engines"] > 1:
            raise InputError("engines needs contexts=auto, whose stream they share")
        return
    for name, cause in _REFUSED.items():
        if values[name] not in ((), 0, "none"):
            raise InputError(f"contexts cannot be combined with {name}: {cause}")


def interleaved(spec: Spec, machine: PrimeMachine) -> InterleavedMachine:
    """Once a product takes under three cycles, its factors would crowd the lane off the ports."""
    if machine.multiplier.reduction is None:
        raise InputError(
            "contexts need reduction=special, and so one curve whose prime has a special form: "
            "under generic reduction the multiplier is busy already"
        )
    multiplier = replace(machine.multiplier, is_cut=True)
    given = {each.name: getattr(machine, each.name) for each in fields(machine)}
    given |= {"multiplier": multiplier, "own_ports": multiplier.interval < 3}
    return InterleavedMachine(**given, moduli=(spec.curve.field.size, spec.curve.n))


def core_with_contexts(
    spec: Spec,
    machine: InterleavedMachine,
    program: Program,
    table: CombTable | None,
) -> Core:
    requests = {each: each.on("prime").operand_slots for each in sorted(program.entries)}
    counts = loop_counts(spec.curve, machine.bits)
    assembler = InterleavedAssembler(program, machine, requests)
    code = assembler.assemble(counts, dict.fromkeys(counts, machine.bits))
    assert code.cycle_limit is not None
    words, turns = word_count(machine.capacity), machine.contexts
    layout = PortLayout(
        build=spec.build,
        operations=tuple(requests),
        inputs=dict.fromkeys(sorted({slot for each in requests.values() for slot in each}), words),
        results=dict.fromkeys(RESULT_SLOTS[: program.result_count], words),
    )
    details = {
        "engine": "interleaved",
        "reduction": "special",
        "cycles_per_product": machine.grid,
        "registers": code.rows,
        "microcode_words": len(code.words),
    }
    # At worst, each of a job's divisions waits for one of every other context. A built-in
    # program has at most four, but a plug-in's may do nothing else.
    most = code.cycle_limit // machine.division_words if spec.plugins else 4
    divisions = most * turns * (machine.division_words + 4 * machine.grid)
    return Core(
        spec,
        layout,
        partial(InterleavedEngine, machine, code, table),
        {operation: count and turns * count for operation, count in code.cycles.items()},
        turns * (code.cycle_limit + divisions + 16 * words),
        listing(code, machine, lane_sum),
        details=details,
        table=table if has_table(spec) else None,
        contexts=Contexts(turns, spec.number("engines"), words, turns * machine.grid),
    )
