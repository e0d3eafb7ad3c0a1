"""The countermeasures on prime curves: right for any randomness, and of real effect."""

import itertools
from functools import cache

import pytest
from marks import full

from curvesmith.arith import signatures
from curvesmith.arith.toy import affine_points, toy_prime_curve
from curvesmith.backends.curve_slots import CurveSlot
from curvesmith.designs import registry
from curvesmith.device.coprocessor import simulating
from curvesmith.device.device import UnsupportedError
from curvesmith.device.transports.registers import random_words
from curvesmith.device.vectors import check
from curvesmith.errors import InputError
from curvesmith.formats.catalogue import find_curve
from curvesmith.formats.vector_files import read_vectors
from curvesmith.interface import registers as reg
from curvesmith.interface.commands import Operation, Slot, Status
from curvesmith.measure.security.faults import Campaign, Fault, inject, run_campaign, run_reference
from curvesmith.measure.security.leakage import Plan, assess
from curvesmith.measure.security.probe import ProbedDevice
from curvesmith.programs.countermeasures import NAMES

P256 = find_curve("P-256")
TOY = toy_prime_curve(251)
# n is 37, 59 and 79.
BLINDABLE = [toy_prime_curve(31, seed=3), toy_prime_curve(61), toy_prime_curve(67, seed=1)]


def build(design, curve, countermeasures="all", **settings):
    settings["countermeasures"] = countermeasures
    if design == "pipelined" and curve != P256:  # These tests load other toy curves.
        settings["reduction"] = "generic"
    return registry.build(registry.resolve(design, curve, settings))


@cache
def _device(*description, **settings):
    return simulating(build(*description, **settings), seed=2)


def hardened(design, curve, countermeasures="all", **settings):
    device = _device(design, curve, countermeasures, **settings)
    if device.core.curve_image:
        device.load_curve(curve)
    device.transport.randomness = random_words(7)
    return device


each_design = pytest.mark.parametrize("design", ["compact", "fast", full("pipelined")])


@pytest.mark.parametrize(
    ("design", "settings", "blinds"),
    [
        ("fast", {}, 8),
        ("compact", {}, 1),
        full("fast", {}, 200),
        full("pipelined", {}, 50),
        full("compact", {"method": "xonly", "word": 13}, 20),
    ],
)
def test_every_scalar_under_many_blinds(design, settings, blinds):
    """On curves this small, a blind that could upset the ladder comes up all the time."""
    device = hardened(design, TOY, **settings)
    for curve in BLINDABLE:
        device.load_curve(curve)
        point = next(affine_points(curve))
        for k, _ in itertools.product(range(1, curve.n), range(blinds)):
            outcome = device.mul(k, point)
            assert outcome[:2] == (Status.OK, curve.multiply(k, point))


@pytest.mark.parametrize("blinds", [1, full(40)])
def test_small_and_large_scalars_on_a_real_curve(blinds):
    device = hardened("fast", P256)
    for k, _ in itertools.product((1, 2, 3, 2**128, 2**129 - 1, 2**129), range(blinds)):
        for scalar in (k, P256.n - k):
            expected = Status.OK, P256.multiply(scalar, P256.base)
            assert device.mul(scalar) == (*expected, device.core.cycles[Operation.MUL])


def check_every_protocol(device):
    curve, cycles = device.curve, device.core.cycles
    d, k, e = 77, 101, 5
    public = curve.multiply(d, curve.base)
    from_base = cycles.get(Operation.MUL_BASE, cycles[Operation.MUL])
    assert device.mul(d) == (Status.OK, public, from_base)
    shared = curve.multiply(k, public)[:1]
    assert device.ecdh(k, public) == (Status.OK, shared, cycles[Operation.ECDH])
    for operation, reference, verification in (
        (Operation.SIGN, signatures.ecdsa_sign, Operation.VERIFY),
        (Operation.SM2_SIGN, signatures.sm2_sign, Operation.SM2_VERIFY),
    ):
        r, s = reference(curve, d, e, k)
        outcome = device.execute(operation, {Slot.D: d, Slot.E: e, Slot.K: k})
        assert outcome == (Status.OK, (r, s), cycles[operation])
        signed = {Slot.X: public[0], Slot.Y: public[1], Slot.R: r, Slot.S: s}
        assert device.execute(verification, signed | {Slot.E: e}).status == Status.OK
        assert device.execute(verification, signed | {Slot.E: e + 1}).status == Status.BAD_SIGNATURE
    assert device.mul(0).status == Status.BAD_SCALAR


@each_design
@pytest.mark.parametrize("word", [0, 0xFFFFFFFF, 0x80000000, 1])
def test_a_stuck_generator_changes_no_result(design, word):
    device = hardened(design, TOY)
    device.transport.randomness = itertools.repeat(word)
    check_every_protocol(device)


@pytest.mark.parametrize(
    ("design", "name"),
    [
        ("compact", "blinding"),
        *(full(*pair) for pair in itertools.product(["fast", "pipelined"], NAMES)),
    ]
    + [full("compact", "swaps,duplication")],
)
def test_each_works_alone(design, name):
    check_every_protocol(hardened(design, TOY, name))


@each_design
def test_the_core_waits_for_randomness_and_can_be_aborted_meanwhile(design):
    device = hardened(design, TOY)
    operands = {Slot.K: 9, Slot.X: TOY.gx, Slot.Y: TOY.gy}
    waiting = reg.BUSY.mask | reg.HUNGRY.mask
    for ends_with_abort in (True, False):
        device.transport.start(Operation.MUL, operands)
        for _ in range(device.core.facts["random_words"] - 1):
            assert not device.transport.port.write(reg.STREAM.address, 0x12345678).error
        device.transport.port.tick(2 * device.core.cycle_limit)
        assert device.transport.port.read(reg.STATUS.address).data == waiting
        if ends_with_abort:
            device.transport.abort()
    assert device.transport.wait() == Status.OK
    assert device.transport.port.read(reg.CYCLES.address).data == device.core.cycles[Operation.MUL]


@each_design
def test_the_wipe_takes_the_randomness_and_the_copies_too(design):
    first, states = hardened(design, TOY), set()
    for seed, k in enumerate((9, TOY.n - 9)):
        with ProbedDevice(first.core, first.transport.port.model) as device:
            device.transport.randomness = random_words(seed)
            assert device.ecdh(k, TOY.base).status == Status.OK
            states.add(device.save())
    assert len(states) == 1


def test_blinding_refuses_a_curve_too_small_for_it():
    small = toy_prime_curve(13, seed=1)
    with pytest.raises(InputError, match="too small for blinding"):
        build("fast", small, "blinding")
    with pytest.raises(UnsupportedError, match="too small for blinding"):
        hardened("fast", TOY).load_curve(small)


@pytest.mark.parametrize("stride", [23, full(1)])
def test_published_vectors(shared, stride):
    names = ("scalar_mul", "ecdh", "ecdsa_sign", "ecdsa_verify", "sm2", "edge_cases")
    records = [each for name in names for each in read_vectors(shared / f"vectors/{name}.json")]
    curves = ("prime192v1", "prime256v1", "secp256k1", "brainpoolP256r1", "SM2")
    chosen = [each for each in records if each.record["curve"] in curves][::stride]
    tally = check(hardened("fast", P256), chosen)
    assert (tally.failures, tally.passed) == ([], len(chosen))


@pytest.mark.parametrize(
    ("op", "campaign"),
    [
        ("sign", Campaign(60)),
        ("sign", Campaign(60, within="sequencer", by_signal=True)),
        *(full(op, Campaign(2000)) for op in ("sign", "sm2_sign", "mul", "ecdh", "verify")),
    ],
)
@pytest.mark.parametrize("design", ["fast", full("pipelined")])
def test_no_flip_hangs_the_core_or_releases_a_wrong_result(design, op, campaign):
    device = hardened(design, P256)
    found = run_campaign(
        device.core, device.transport.port.model, Campaign(**vars(campaign) | {"op": op})
    )
    assert (found["hung"], found["wrong"]) == (0, 0)
    # A flip of data leaves a forged signature refused, which counts as harmless.
    share = {("fast", "verify"): 200, ("pipelined", "verify"): 100}.get((design, op), 10)
    assert found["detected"] > campaign.faults // share


@pytest.mark.full
@pytest.mark.parametrize("design", ["fast", "pipelined"])
def test_leakage_is_gone_only_while_the_randomness_is_fresh(design):
    device = hardened(design, P256)
    assert not assess(device.core, device.transport.port.model, Plan(500)).figures["leaks"]
    assert assess(
        device.core, device.transport.port.model, Plan(500, constant_randomness=True)
    ).figures["leaks"]


@pytest.mark.parametrize("design", ["compact", "fast"])
@pytest.mark.parametrize(
    ("register", "slot"),
    [
        ("running", None),
        ("results_valid", None),
        ("randomness_wanted", None),
        (None, Slot.K),
        (None, Slot.E),
    ],
)
def test_a_flip_before_the_command_is_a_fault(design, register, slot):
    """A flip in the control wipes the operands written so far. The rest must not be signed."""
    first = hardened(design, TOY)
    with ProbedDevice(first.core, first.transport.port.model) as device:
        device.transport.write_operand(Slot.E, 5)
        if register:
            device.flip([signal.name for signal in device.signals].index(register), 0)
            device.transport.port.tick(3000)
        device.transport.write_operand(Slot.D, 77)
        device.transport.write_operand(Slot.K, 101)
        if slot is not None:
            device.flip(*lowest_bit(device, slot))
        assert device.execute(Operation.SIGN)[:2] == (Status.FAULT, ())
        check_every_protocol(device)


@pytest.mark.parametrize("op", ["mul", "verify"])
def test_a_flip_in_the_constant_one_releases_nothing_wrong(op):
    """The engine tests for zero by comparing with it, so a large one would pass every check."""
    first = hardened("compact", TOY)
    with ProbedDevice(first.core, first.transport.port.model) as device:
        (signal, lowest), classes = lowest_bit(device, CurveSlot.UNIT), set()
        for seed in range(4):
            device.reset()
            reference = run_reference(device, op, seed)
            for eighths, bit in itertools.product(range(1, 8), (6, 7, 8)):
                fault = Fault(reference.cycles * eighths // 8, signal, lowest + bit)
                classes.add(inject(device, reference, fault)[0])
    assert classes and classes <= {"harmless", "detected"}


def lowest_bit(device, slot):
    """A slot is a row of the engine's first large memory."""
    rows = device.core.facts["registers"]
    index, ram = next(each for each in enumerate(device.signals) if (each[1].depth or 0) >= rows)
    return index, slot * ram.bits // rows
