"""The operations that cores are measured on: random, repeatable, and checked by the reference."""

import json
import random
import statistics
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import Any

from curvesmith.arith import examples
from curvesmith.arith.references import example
from curvesmith.designs.core import Core, Spec
from curvesmith.designs.shapes import SECP256K1, usual_curve
from curvesmith.device import batch
from curvesmith.device.coprocessor import Coprocessor, simulating
from curvesmith.device.device import Device, Outcome
from curvesmith.device.request import Reply, reply, written
from curvesmith.device.schemes import bip340, eddsa
from curvesmith.device.transports.stream import Stream
from curvesmith.errors import ToolError
from curvesmith.export.store import compiled, native_rtl
from curvesmith.interface.commands import GENUS2, Command, Operation, Status, commands_on
from curvesmith.interface.keys import SYMMETRIC_BYTES, KeyUse
from curvesmith.measure.remember import Figures, remembered
from curvesmith.tools.process import progress

SAMPLES = 32
"""How many random inputs the mean of a variable-time operation is taken over."""

REQUESTS_PER_CONTEXT = 16

_CYCLE_BUDGET = 20_000_000  # Long operations vary little, and get fewer samples.
_MIN_SAMPLES = 8
_MESSAGE_BYTES = 32
_SIGNATURES = ("sign", "verify", "sm2_sign", "sm2_verify")


@dataclass(frozen=True)
class Job:
    """A batch request, and the fields that its reply must have. Any `setup` comes first.

    A reply that is not fixed must satisfy `accepts`.
    """

    request: dict[str, Any]
    expected: dict[str, Any]
    setup: dict[str, Any] | None = None
    accepts: Callable[[Reply], bool] = lambda answer: True


def slot_operations(core: Core) -> dict[str, KeyUse]:
    """Those that can be measured, such as `key_sign`. SM2's nonce has no published reference."""
    uses = (use for use in core.key_uses if use is not KeyUse.SM2_SIGN and not use.is_symmetric)
    return {f"key_{use.op}": use for use in uses}


def _picked(fields: dict[str, bytes], *names: str) -> dict[str, Any]:
    return {name: fields[name].hex() for name in " ".join(names).split() if name in fields}


def _signing(
    core: Core, request: dict[str, Any], fields: dict[str, bytes], results: str, in_slot: bool
) -> Job:
    if not (in_slot and core.has_random_nonces):
        return Job(request, _picked(fields, results))

    def accepts(answer: Reply) -> bool:
        found = {name: bytes.fromhex(answer[name]) for name in results.split()}
        return examples.is_signed(core.spec.curve, request["op"], fields | found)

    return Job(request, {}, accepts=accepts)


def _job(core: Core, command: Command, op: str, sample: int, in_slot: bool = False) -> Job | None:
    curve, rng = usual_curve(core, command), random.Random(f"{op} {sample}")
    request: dict[str, Any] = {"op": op}
    if form := (eddsa.HANDLERS | bip340.HANDLERS).get(op):
        if not (curve.edwards or curve == SECP256K1):
            return None
        make = examples.eddsa if op in eddsa.HANDLERS else examples.schnorr
        message = rng.randbytes(_MESSAGE_BYTES)
        fields = make(curve, rng, message) | {"msg": message}
        request |= _picked(fields, form.needed, form.optional)
        return _signing(core, request, fields, form.result, in_slot)
    if op in _SIGNATURES:
        sm2 = op.startswith("sm2")
        name = None if sm2 else core.hash_unit if in_slot else core.hash
        fields = examples.ecdsa(curve, rng, name, sm2=sm2, rfc6979=in_slot)
        request |= _picked(fields, *(each.names for each in command.operands))
        if name and not in_slot:  # A core that hashes is given the message.
            del request["digest"]
            request |= {"msg": fields["msg"].hex(), "hash": name}
        results = " ".join(each.names for each in command.results)
        return _signing(core, request, fields, results, in_slot)
    is_genus2 = curve.family in GENUS2 and op in ("mul", "add", "double")
    signer = core.spec.signer
    valid = examples.genus2(curve, rng, op) if is_genus2 else example(command, curve, rng, signer)
    if valid is None:
        return None
    for operand, value in zip(command.operands, valid.operands, strict=True):
        request |= written(curve, operand, value)
    if op in ("recover", "verify_signer"):  # The host cuts a digest to the length of n.
        e = int(request["digest"], 16) << -curve.n.bit_length() % 8
        request["digest"] = e.to_bytes(curve.scalar_bytes).hex()
    return Job(request, reply(curve, command, Outcome(Status.OK, tuple(valid.results), None)))


def job(core: Core, op: str, sample: int = 0) -> Job | None:
    """None if `op` has no reference, and so is not measured."""
    if op == "keygen" and op not in core.spec.names("ops"):  # That would be a plug-in's.
        return _job(core, Operation.MUL_BASE.on("prime"), "mul", sample)
    use = slot_operations(core).get(op)
    op = use.op if use else op
    command = next((c for c in commands_on(core.spec.curve.family) if c.asked_as == op), None)
    work = _job(core, command, op, sample, in_slot=bool(use)) if command else None
    if not (work and use):
        return work
    request = {name: value for name, value in work.request.items() if name != "k"} | {"slot": 0}
    key = {use.key_field: request.pop(use.key_field)}
    return replace(work, request=request, setup={"op": "key_import", "slot": 0, "use": op, **key})


def prepare(device: Device, work: Job, model: str = "the Verilog") -> Job:
    """Run a job's set-up, and return what is left to measure."""
    if work.setup:
        perform(device, Job(work.setup, {}), model)
    return replace(work, setup=None)


def perform(device: Device, work: Job, model: str = "the Verilog") -> int:
    """Return the cycles that a job takes. A core that gets it wrong has no figures."""
    prepare(device, work, model)
    return _checked(work, batch.request(device, work.request), model)


def _checked(work: Job, answer: Reply, model: str = "the Verilog") -> int:
    expected = {"status": "ok"} | work.expected
    if any(answer.get(name) != value for name, value in expected.items()) or not work.accepts(
        answer
    ):
        cause = answer.get("message") or f"status {answer['status']}"
        raise ToolError(f"{model} gave a wrong answer to {work.request['op']} ({cause})")
    return answer["cycles"]


def _per_result(core: Core, device: Coprocessor, op: str) -> int:
    """From the first word in to the last word out, over requests that are sent back to back."""
    assert core.contexts and isinstance(device.transport, Stream)
    count = REQUESTS_PER_CONTEXT * core.contexts.count * core.contexts.engines
    samples = (job(core, op, sample) for sample in range(SAMPLES))
    jobs = list(islice(cycle(filter(None, samples)), count))
    device.transport.take_span()
    for work, answer in zip(jobs, device.requests([each.request for each in jobs]), strict=True):
        _checked(work, answer)
    return round(device.transport.take_span() / count)


def _by_binary_digits(device: Device) -> int:
    """The mean cycles of `mul_digits` on scalars that are not recoded."""
    curve, command, counts = device.curve, Operation.MUL_DIGITS.on("binary"), []
    for sample in range(SAMPLES):
        k = random.Random(f"binary digits {sample}").randrange(1, curve.n)
        request: dict[str, Any] = {"op": command.name}
        for operand, value in zip(command.operands, (k, 0, 0, curve.base), strict=True):
            request |= written(curve, operand, value)
        outcome = Outcome(Status.OK, tuple(curve.multiply(k, curve.base) or ()), None)
        counts.append(perform(device, Job(request, reply(curve, command, outcome))))
    return round(statistics.mean(counts))


def _derivation_cycles(device: Coprocessor) -> dict[str, int]:
    """With a key of the core's first use. An unwrapped key must be the one that was wrapped."""
    use, slot = device.core.key_uses[0], {"slot": 0}
    secret = {"op": "key_import", **slot, "key": "01" * SYMMETRIC_BYTES}
    deriving = {"op": "key_derive", **slot, "parent": 0, "use": use.op}
    deriving["msg"] = "00" * _MESSAGE_BYTES
    counts = {"key_derive": perform(device, Job(deriving, {}, secret | {"use": "derive"}))}
    if device.core.keys and device.core.keys.count > 1:
        perform(device, Job(secret | {"slot": 1, "use": "wrap"}, {}))
        key = {use.key_field: "01" * use.key_bytes(device.curve) if device.curve.edwards else "01"}
        public = device.request({"op": "key_import", **slot, "use": use.op, **key})
        wrapping = {"op": "key_wrap", **slot, "wrapper": 1}
        counts["key_wrap"] = _checked(Job(wrapping, {}), blob := device.request(wrapping))
        del public["cycles"]
        counts["key_unwrap"] = perform(device, Job(blob | wrapping | {"op": "key_unwrap"}, public))
    return counts


def _count(core: Core, device: Coprocessor) -> Figures:
    figures: Figures = {"cycles": {}}
    if core.table and core.curve_image:
        figures["precompute_cycles"] = device.load_curve(core.spec.curve).cycles
    for op in core.spec.names("ops"):
        if (first := job(core, op)) is None:
            continue
        progress.info("simulating %s", op)
        if op == "mul" and device.has(Operation.PRECOMPUTE):
            figures["precompute_cycles"] = device.precompute().cycles
        if op == "mul" and device.has(Operation.MUL_BASE):
            figures["cycles"]["keygen"] = perform(device, job(core, "keygen") or first)
        counts = [perform(device, first)]
        if core.cycles.get(Operation[op.upper()]) is None:
            samples = max(_MIN_SAMPLES, min(SAMPLES, _CYCLE_BUDGET // counts[0]))
            counts += [perform(device, job(core, op, i) or first) for i in range(1, samples)]
        figures["cycles"][op] = round(statistics.mean(counts))
        if min(counts) < max(counts):
            spread = {"least": min(counts), "most": max(counts), "samples": len(counts)}
            figures.setdefault("cycle_spread", {})[op] = spread
    if device.has(Operation.MUL_DIGITS):
        figures["binary_digits_cycles"] = _by_binary_digits(device)
    for op in slot_operations(core):
        if work := job(core, op):
            figures["cycles"][op] = perform(device, work)
    if device.has(Operation.KEY_DERIVE):
        figures["cycles"] |= _derivation_cycles(device)
    for op in figures["cycles"] if core.contexts else ():
        progress.info("simulating %s in every context", op)
        figures.setdefault("cycles_per_result", {})[op] = _per_result(core, device, op)
    return figures


def cycles(spec: Spec) -> Figures:
    """Simulate every operation of a core, check its answers, and return the cycle counts."""
    core, rtl = compiled(spec), native_rtl(spec)

    def measure() -> Figures:
        with simulating(core, rtl) as device:
            return _count(core, device)

    return remembered(["cycles", json.dumps(spec.to_record()), *rtl.files.values()], measure)
