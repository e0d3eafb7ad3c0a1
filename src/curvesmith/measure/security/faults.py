"""A seeded campaign of single bit flips in a core's registers and memories."""

import os
import random
import threading
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from curvesmith.designs.core import Core
from curvesmith.device.device import Outcome
from curvesmith.device.request import reply
from curvesmith.errors import InputError, ToolError
from curvesmith.interface.commands import Slot, Status
from curvesmith.interface.registers import number_of, operand_address
from curvesmith.measure import workload
from curvesmith.measure.remember import Figures
from curvesmith.measure.security.probe import Command, ProbedDevice, choose_op, in_threads
from curvesmith.measure.security.state import StateSignal
from curvesmith.tools.process import progress
from curvesmith.verilog.convert import Rtl

FORMAT = 1
OPS = (
    *("sign", "sm2_sign", "mul", "ecdh", "verify", "sm2_verify", "add", "double"),
    *("xdh", "eddsa_public", "eddsa_verify", "schnorr_verify"),
)
MAX_FAULTS = 1_000_000
CLASSES = {
    "harmless": "the right result",
    "detected": "no result was released",
    "hung": "the core never finished",
    "wrong": "a wrong result was released",
    "output": "one bit of the result, flipped in its register after the last check",
}

_CHECKPOINTS = 64
_CASES_KEPT = 200
_LEAST_CLOSING = 64


@dataclass(frozen=True)
class Campaign:
    """Each bit is as likely as any other, or with `by_signal` each register and memory is."""

    faults: int = 2000
    op: str | None = None
    seed: int = 0
    by_signal: bool = False
    within: str = ""

    def __post_init__(self) -> None:
        if not 1 <= self.faults <= MAX_FAULTS:
            raise InputError(f"faults is a number from 1 to {MAX_FAULTS:,}")


class Fault(NamedTuple):
    cycle: int
    signal: int
    bit: int


class Ending(NamedTuple):
    """A status code, and the words of the results if the core let them be read."""

    code: int
    results: tuple[int, ...] | None


@dataclass(frozen=True)
class Reference:
    """The operation without a fault: its state every `interval` cycles, and its ending.

    The last `closing` cycles hold only the last comparison of the results, and the wipe.
    """

    command: Command
    cycles: int
    interval: int
    states: list[bytes]
    ending: Ending
    closing: int
    signing: workload.Job | None = None  # If its nonce is random, and so may be another.


def _ending(device: ProbedDevice, command: Command) -> Ending:
    # A host that ignores the status must get nothing either, so the results are always tried.
    results = []
    for slot in command.results:
        blank = [0] * device.core.layout.results[slot]
        words, refused = device.port.transfer(False, operand_address(slot), blank)
        if refused:
            return Ending(device.code, None)
        results += words
    return Ending(device.code, tuple(results) if results or device.code == Status.OK else None)


def run_reference(device: ProbedDevice, op: str, seed: int) -> Reference:
    command = device.rehearse(op)
    if op.endswith("verify"):  # The harm that a fault can do here is to accept a forgery.
        command = replace(
            command, operands=command.operands | {Slot.E: command.operands[Slot.E] ^ 1}
        )
    device.begin(command, seed)
    start = device.save()
    cycles = device.advance(device.patience)
    ending, interval, states = _ending(device, command), -(-cycles // _CHECKPOINTS), []
    device.restore(start)
    for _ in range(0, cycles, interval):
        states.append(device.save())
        device.advance(interval)
    if device.is_busy or _ending(device, command) != ending:
        raise ToolError("the simulator does not repeat a run from its saved state")
    before = device.port.time
    device.transport.abort()
    closing = max(_LEAST_CLOSING, 2 * (device.port.time - before))
    is_random = device.core.has_random_nonces and op.startswith("key_") and op.endswith("sign")
    signing = workload.job(device.core, op) if is_random else None
    return Reference(command, cycles, interval, states, ending, closing, signing)


def _is_another_signature(core: Core, reference: Reference, results: tuple[int, ...]) -> bool:
    """A flip in a random word gives other shares, and so a valid signature with another nonce."""
    if not (reference.signing and reference.ending.results):
        return False
    curve, slots, words = core.spec.curve, reference.command.results, iter(results)
    numbers = tuple(number_of([*islice(words, core.layout.results[slot])]) for slot in slots)
    length = core.layout.results[slots[0]]
    has_same_nonce = results[:length] == reference.ending.results[:length]
    if has_same_nonce or max(numbers) >> 8 * curve.scalar_bytes:
        return False
    command = reference.command.operation.on(curve.family)
    return reference.signing.accepts(reply(curve, command, Outcome(Status.OK, numbers, None)))


def inject(device: ProbedDevice, reference: Reference, fault: Fault) -> tuple[str, int]:
    """Return the fault's class, and the status code that the core gave."""
    index, past = divmod(fault.cycle, reference.interval)
    device.restore(reference.states[index])
    device.advance(past)
    device.flip(fault.signal, fault.bit)
    for state in reference.states[index + 1 :]:
        device.advance(reference.interval - past)
        past = 0
        if device.save() == state:  # The flip was overwritten.
            return "harmless", reference.ending.code
    device.advance(device.patience)
    if device.is_busy:
        return "hung", Status.NONE
    try:
        code, results = ending = _ending(device, reference.command)
    except ToolError:  # It claims to be idle, but never answers a read.
        return "hung", device.code
    if ending == reference.ending:
        return "harmless", code
    if results is None or results == reference.ending.results:
        return "detected", code
    if code == Status.OK and _is_another_signature(device.core, reference, results):
        return "harmless", code
    pairs = zip(results, reference.ending.results or (), strict=False)
    is_one_bit = sum((a ^ b).bit_count() for a, b in pairs) == 1
    is_late = fault.cycle >= reference.cycles - reference.closing
    return "output" if is_one_bit and is_late else "wrong", code


def _draw(campaign: Campaign, signals: list[StateSignal], cycles: int) -> list[Fault]:
    rng = random.Random(f"faults {campaign.seed}")
    places = [
        i for i, signal in enumerate(signals) if campaign.within.lower() in signal.path.lower()
    ]
    if not places:
        raise InputError(f"no register or memory has {campaign.within[:40]!r} in its name")
    weights = None if campaign.by_signal else [signals[index].bits for index in places]
    return [
        Fault(rng.randrange(cycles), index, rng.randrange(signals[index].bits))
        for index in rng.choices(places, weights, k=campaign.faults)
    ]


def _inject_all(
    core: Core, rtl: Rtl, reference: Reference, faults: list[Fault], stop: threading.Event
) -> list[tuple[Fault, str, int]]:
    with ProbedDevice(core, rtl) as device:
        return [(f, *inject(device, reference, f)) for f in faults if not stop.is_set()]


def _status_name(code: int) -> str:
    return Status(code).name.lower() if code in set(Status) else f"code {code}"


def run_campaign(core: Core, rtl: Rtl, campaign: Campaign) -> Figures:
    op = choose_op(core, campaign.op, OPS)
    with ProbedDevice(core, rtl) as device:
        signals, reference = device.signals, run_reference(device, op, campaign.seed)
    faults = _draw(campaign, signals, reference.cycles)
    progress.info("injecting %d faults into %s", len(faults), op)
    workers = min(os.cpu_count() or 1, len(faults))
    shares = [faults[worker::workers] for worker in range(workers)]
    found = sorted(sum(in_threads(partial(_inject_all, core, rtl, reference), shares), []))

    counts = Counter(kind for _, kind, _ in found)
    by_signal: dict[str, Counter[str]] = {}
    for fault, kind, _ in found:
        by_signal.setdefault(signals[fault.signal].path, Counter())[kind] += 1
    return {
        "format": FORMAT,
        **core.spec.to_record(),
        "curve": core.spec.curve.name,
        "op": op,
        "faults": len(faults),
        **{kind: counts[kind] for kind in CLASSES},
        "seed": campaign.seed,
        "cycles": reference.cycles,
        "closing_cycles": reference.closing,
        "state_bits": sum(signal.bits for signal in signals),
        "detected_as": Counter(_status_name(c) for _, kind, c in found if kind == "detected"),
        "signals": dict(sorted(by_signal.items())),
        "cases": [
            {"class": kind, "cycle": f.cycle, "bit": signals[f.signal].describe(f.bit)}
            for kind in ("hung", "wrong", "output")
            for f in [f for f, its_kind, _ in found if its_kind == kind][:_CASES_KEPT]
        ],
    }
