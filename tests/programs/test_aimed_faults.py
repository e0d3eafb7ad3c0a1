"""With `checks`, no flip in a loaded curve or in a datapath's controls releases a wrong result."""

import itertools
import random
from collections import Counter

import pytest
from marks import full

from curvesmith.arith.references import example
from curvesmith.arith.toy import toy_binary_curve, toy_edwards_curve, toy_prime_curve
from curvesmith.designs import registry
from curvesmith.interface import registers as reg
from curvesmith.interface.commands import Operation, Slot, Status
from curvesmith.interface.keys import message_words
from curvesmith.measure.security.faults import Fault, inject, run_reference
from curvesmith.measure.security.probe import Command, ProbedDevice
from curvesmith.measure.security.state import state_signals
from curvesmith.verilog.convert import convert

PRIME, BINARY, EDWARDS = toy_prime_curve(65519), toy_binary_curve(13), toy_edwards_curve(32749)
WALLET = {"ops": "validate,schnorr_sign"}
GENERIC = {"reduction": "generic"}


def probed(design, curve, settings):
    core = registry.build(registry.resolve(design, curve, {"countermeasures": "all", **settings}))
    return ProbedDevice(core, convert(core.top()))


def reference_of(device, name):
    """`validate` gets a point that it must refuse."""
    curve = device.core.spec.curve
    declared = Operation[name.upper()].on(curve.family)
    operands = declared.place(example(declared, curve, random.Random(1)).operands)
    if name == "validate":
        operands[Slot.Y] ^= 3
    device.reset()
    device.rehearse = lambda _: Command(declared.operation, operands, tuple(declared.result_slots))
    return run_reference(device, name, 1)


def kept_bits(device, reference):
    """The signal and lowest bit of each word of RAM that a wipe does not clear."""
    device.restore(reference.states[0])
    device.transport.abort()
    wiped = device.save()
    for index, signal in enumerate(device.signals):
        for bit in range(0, signal.bits if signal.depth else 0, signal.width):
            device.restore(wiped)
            device.flip(index, bit)
            device.transport.abort()
            once = device.save()
            device.restore(wiped)
            device.transport.abort()
            if device.save() != once:
                yield index, bit


@pytest.mark.parametrize(
    ("design", "curve", "settings", "names"),
    [
        ("fast", PRIME, WALLET, "validate schnorr_sign"),
        full("fast", PRIME, WALLET, "schnorr_commit"),
        full("fast", EDWARDS, {"ops": "eddsa_sign"}, "eddsa_sign"),
        full("compact", PRIME, WALLET, "validate schnorr_sign"),
        full("pipelined", EDWARDS, {"ops": "eddsa_sign", **GENERIC}, "eddsa_sign"),
        full("digit-serial", BINARY, {"ops": "sign", "curves": "runtime"}, "sign"),
    ],
)
def test_a_flip_in_the_curve(design, curve, settings, names):
    with probed(design, curve, settings) as device:
        for name in names.split():
            reference = reference_of(device, name)
            classes = {
                inject(device, reference, Fault(reference.cycles * part // 8, index, low + bit))[0]
                for index, low in list(kept_bits(device, reference))
                for part, bit in itertools.product((0, 3, 5), (0, 1, 3, 12))
                if bit < device.signals[index].width
            }
            assert "detected" in classes and classes <= {"harmless", "detected"}, name


def test_a_flip_in_the_modulus_that_the_multiplier_holds():
    """s is checked by computing it again, which must not be with the same damaged copy."""
    with probed("fast", PRIME, WALLET) as device:
        reference = reference_of(device, "schnorr_sign")
        held = [i for i, s in enumerate(device.signals) if s.name in ("modulus", "factor")]
        faults = itertools.product(range(0, reference.cycles, 5), held, (0, 7))
        assert len(held) == 2
        assert {inject(device, reference, Fault(*f))[0] for f in faults} == {"harmless", "detected"}


@pytest.mark.parametrize(
    ("design", "curve", "settings", "name", "registers"),
    [
        ("fast", PRIME, WALLET, "schnorr_sign", "flag is_negative writes_ago1 register"),
        full("compact", PRIME, WALLET, "schnorr_sign", "flag"),
        full("digit-serial", BINARY, {"ops": "sign", "curves": "runtime"}, "sign", "owner0 owner9"),
    ],
)
def test_a_flip_in_a_control_is_a_fault_that_passes(design, curve, settings, name, registers):
    with probed(design, curve, settings) as device:
        reference, names = reference_of(device, name), [each.name for each in device.signals]
        for register, fifths in itertools.product(registers.split(), range(1, 5)):
            fault = Fault(reference.cycles * fifths // 5, names.index(register), 0)
            assert inject(device, reference, fault) == ("detected", Status.FAULT), register
            device.begin(reference.command, 1)
            device.advance(device.patience)
            assert device.code == Status.OK


def flips(device, reference, count, signals):
    rng = random.Random(8)
    for index in rng.choices(signals, k=count):
        cycle, bit = rng.randrange(reference.cycles), rng.randrange(device.signals[index].bits)
        yield Fault(cycle, index, bit)


@pytest.mark.parametrize("design", ["fast", full("compact"), full("pipelined"), full("tiny")])
def test_no_flip_makes_recover_give_another_key(design):
    with probed(design, PRIME, {"ops": "recover", "countermeasures": "checks"}) as device:
        reference, classes = reference_of(device, "recover"), Counter()
        for fault in flips(device, reference, 1500, range(len(device.signals))):
            if fault.cycle > reference.cycles // 8:  # Until it is read, an operand is any other.
                classes[inject(device, reference, fault)[0]] += 1
        assert classes["detected"] > 100 and classes["wrong"] == classes["hung"] == 0


@pytest.mark.parametrize(
    ("design", "settings"),
    [
        ("fast", {"hash": "sha256", "ops": "validate"}),
        full("fast", {"hash": "sha512", "ops": "validate"}),
        ("tiny", {"hash": "sha256", "ops": "validate"}),
    ],
)
def test_no_flip_changes_a_streamed_message(design, settings):
    message, rng, classes = bytes(range(141)), random.Random(8), Counter()
    operation, words = Operation.HASH_WORDS, [*message_words([message[:70], message[70:]])]
    if design == "tiny":
        operation, words = Operation.HASH, [*message[:9], reg.END_OF_MESSAGE]
    with probed(design, PRIME, settings | {"countermeasures": "checks"}) as device:
        start, (_, right, cycles) = device.save(), device.execute(operation, stream=words)

        def with_a_flip(at, index):
            for number, word in enumerate(words):
                if number == at:
                    device.flip(index, rng.randrange(device.signals[index].bits))
                yield word

        for index in [*range(len(device.signals))] * 4:
            device.restore(start)
            device.transport.start(operation)
            if rng.random() < 0.6:
                status = device.transport.wait(with_a_flip(rng.randrange(len(words)), index))
            else:  # In the last block.
                for word in words:
                    device.transport.port.poll(reg.STATUS.address, reg.HUNGRY.mask, 0, cycles)
                    device.transport.port.write(reg.STREAM.address, word)
                device.transport.port.tick(rng.randrange(60 if design == "fast" else cycles // 2))
                device.flip(index, rng.randrange(device.signals[index].bits))
                status = device.transport.wait()
            classes[status] += 1
            assert (
                status == Status.FAULT or (device.transport.read_result(Slot.RESULT2),) == right
            ), index
    assert classes[Status.FAULT] > 50 and classes[Status.OK]


@pytest.mark.full
def test_no_flip_stalls_the_wide_engine_while_it_takes_randomness():
    with probed("pipelined", PRIME, WALLET | GENERIC) as device:
        reference, names = reference_of(device, "schnorr_sign"), [s.name for s in device.signals]
        classes = {
            inject(device, reference, Fault(cycle, index, bit))[0]
            for index in map(names.index, ("serving", "just_reset", "fetched"))
            for cycle, bit in itertools.product(range(12), range(device.signals[index].bits))
        }
        assert classes == {"detected"}


def test_the_probe_reaches_a_register_that_is_named_like_a_keyword_of_cpp():
    with probed("fast", PRIME, WALLET) as device:
        assert "register" in (signal.name for signal in device.signals)
        assert device.signals == state_signals(convert(device.core.top()))
