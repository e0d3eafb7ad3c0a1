"""The binary-field designs as they ship, against the reference arithmetic."""

import itertools
import random
from functools import cache

import pytest
from marks import full

from curvesmith.arith import signatures
from curvesmith.arith.toy import affine_points, toy_binary_curve, toy_koblitz_curve
from curvesmith.designs import registry
from curvesmith.device.coprocessor import simulating
from curvesmith.device.device import UnsupportedError
from curvesmith.errors import InputError
from curvesmith.interface.commands import Operation, Slot, Status
from curvesmith.measure.security.probe import ProbedDevice
from curvesmith.programs.countermeasures import NAMES


def build(design, curve, settings=""):
    pairs = dict(setting.split("=") for setting in settings.split())
    return registry.build(registry.resolve(design, curve, pairs))


@cache
def device_for(design, curve, settings=""):
    return simulating(build(design, curve, settings), seed=1)


TOY_CORES = [
    ("digit-serial", toy_binary_curve(7), "digit=2 method=binary"),
    ("digit-serial", toy_binary_curve(8, 4), "digit=4 method=naf"),
    ("digit-serial", toy_binary_curve(7, 6), "digit=7"),
    ("koblitz", toy_koblitz_curve(7, 0), "digit=3 method=tnaf"),
    ("koblitz", toy_koblitz_curve(7, 1), "digit=1 method=tnaf"),
    ("karatsuba", toy_binary_curve(7, 4), "segments=4"),
    ("fast", toy_binary_curve(7), "multipliers=3"),
    ("digit-serial", toy_binary_curve(8, 4), "digit=2 countermeasures=all"),
    ("karatsuba", toy_binary_curve(7), "registers=least"),
    full("karatsuba", toy_binary_curve(8, 4), "registers=least memory=sync"),
    full("karatsuba", toy_binary_curve(7, 6), "registers=least segments=4"),
    full("digit-serial", toy_binary_curve(7, 6), "registers=least digit=7 method=naf"),
    full("digit-serial", toy_binary_curve(8, 4), "registers=least digit=3 countermeasures=all"),
    full("digit-serial", toy_binary_curve(7, 6), "method=naf countermeasures=all"),
    full("fast", toy_binary_curve(7), "multipliers=3 countermeasures=all"),
    *(full("karatsuba", toy_binary_curve(7), f"countermeasures={name}") for name in NAMES),
    full("fast", toy_binary_curve(9, 4), "multipliers=2 pipeline=3"),
    full("fast", toy_binary_curve(9), "pipeline=4"),
    full("karatsuba", toy_binary_curve(10), "segments=8 multiplier=ckm"),
    full("koblitz", toy_koblitz_curve(11, 1), "method=tnaf"),
    full("koblitz", toy_koblitz_curve(13, 0), "digit=4 method=tnaf"),
]
each_toy = pytest.mark.parametrize(
    ("design", "curve", "settings"), TOY_CORES, ids=lambda value: getattr(value, "name", value)
)


def assert_every_scalar(device, curve):
    for k in range(1 << curve.bits + 1):
        point = curve.multiply(1 + k % 5, curve.base)
        status, result, _ = device.mul(k, point)
        if not 0 < k < curve.n:
            assert status == Status.BAD_SCALAR
            continue
        assert result == curve.multiply(k, point), k
        assert device.ecdh(k, point).results == result[:1]
        by_cofactor = curve.multiply(curve.h, result)
        assert device.ecdh(k, point, cofactor=True).results == by_cofactor[:1]


def assert_every_point(device, curve):
    for point in affine_points(curve):
        expected = Status.OK if curve.multiply(curve.n, point) is None else Status.BAD_POINT
        assert device.validate(point).status == expected, point
        for wrong in ((point[0] + curve.field.size, point[1]), (point[0], point[1] ^ 1)):
            if not curve.contains(wrong):
                assert device.mul(1, wrong).status == Status.BAD_POINT


def assert_signatures(device, curve):
    """So small a group often gives r = 0, s = 0, a sum that doubles and one that vanishes."""
    rng = random.Random(0)
    for _ in range(250):
        d, k, r, s = (rng.randrange(1, curve.n) for _ in range(4))
        e, (x, y) = rng.getrandbits(curve.n.bit_length()), curve.multiply(d, curve.base)
        signature = signatures.ecdsa_sign(curve, d, e, k)
        outcome = device.execute(Operation.SIGN, {Slot.K: k, Slot.D: d, Slot.E: e})
        assert outcome[:2] == ((Status.OK, signature) if signature else (Status.RETRY, ()))
        for pair in filter(None, (signature, (r, s))):
            operands = {Slot.X: x, Slot.Y: y, Slot.E: e, Slot.R: pair[0], Slot.S: pair[1]}
            is_valid = signatures.ecdsa_verify(curve, (x, y), e, *pair)
            expected = Status.OK if is_valid else Status.BAD_SIGNATURE
            assert device.execute(Operation.VERIFY, operands).status == expected


@each_toy
@pytest.mark.parametrize("test", [assert_every_scalar, assert_every_point, assert_signatures])
def test_toy_curve(design, curve, settings, test):
    test(device_for(design, curve, settings), curve)


@each_toy
def test_constant_time_commands_take_the_cycles_that_the_compiler_counted(design, curve, settings):
    device = device_for(design, curve, settings)
    counted = {operation: n for operation, n in device.core.cycles.items() if n is not None}
    assert {Operation.ECDH, Operation.SIGN} <= counted.keys()
    assert counted.keys() & {Operation.MUL, Operation.SECRET_MUL}
    for k in (1, 2, curve.n // 2, curve.n - 1):
        operands = {Slot.K: k, Slot.D: k, Slot.E: 1, Slot.X: curve.gx, Slot.Y: curve.gy}
        for operation, cycles in counted.items():
            outcome = device.execute(operation, operands)
            assert outcome.status == Status.RETRY or outcome[::2] == (Status.OK, cycles)


@each_toy
def test_operands_do_not_outlive_a_command_or_an_abort(design, curve, settings):
    device = device_for(design, curve, settings)
    for finish in (device.transport.wait, device.transport.abort):
        device.transport.start(Operation.MUL, {Slot.K: 3, Slot.X: curve.gx, Slot.Y: curve.gy})
        finish()
        point = {Slot.X: curve.gx, Slot.Y: curve.gy}
        assert device.execute(Operation.MUL, point).status == Status.BAD_SCALAR
        assert device.mul(3).results == curve.multiply(3, curve.base)


@pytest.mark.parametrize(
    ("design", "curve", "settings"),
    [
        ("digit-serial", toy_binary_curve(7), "digit=2"),
        full("digit-serial", toy_binary_curve(8, 4), "digit=8"),
        full("digit-serial", toy_binary_curve(7, 4), "digit=3 curves=runtime"),
        full("digit-serial", toy_koblitz_curve(7, 1), "digit=1"),
        full("karatsuba", toy_binary_curve(8, 4), ""),
    ],
)
def test_the_ladder_with_a_common_z_on_every_scalar_and_point(design, curve, settings):
    device = device_for(design, curve, f"ops=ecdh,validate registers=least {settings}")
    assert "common_z_ladder" in device.core.listing
    points, cycles = [curve.multiply(k, curve.base) for k in range(curve.n)], set()
    for k, j in itertools.product(range(1, curve.n), range(1, curve.n)):
        outcome = device.ecdh(k, points[j])
        assert outcome.results == points[k * j % curve.n][:1], (k, j)
        cycles.add(outcome.cycles)
    assert len(cycles) == 1
    for k in range(1, curve.n):
        shared = device.ecdh(k, curve.base, cofactor=True)
        assert shared.results == points[k * curve.h % curve.n][:1]
    assert {device.ecdh(k, curve.base).status for k in (0, curve.n)} == {Status.BAD_SCALAR}
    for point in set(affine_points(curve)) - set(points):
        assert device.ecdh(1, point).status == Status.BAD_POINT


@pytest.mark.parametrize("abort_after", [0, 0.3, 0.5])
def test_the_fewest_registers_keep_nothing_of_a_key(abort_after):
    """k and n - k give the same secret."""
    curve, states = toy_binary_curve(7), set()
    plain = device_for("digit-serial", curve, "ops=ecdh,validate registers=least digit=2")
    for k in (5, curve.n - 5):
        with ProbedDevice(plain.core, plain.transport.port.model) as device:
            device.transport.start(Operation.ECDH, {Slot.K: k, Slot.X: curve.gx, Slot.Y: curve.gy})
            device.transport.port.tick(int(abort_after * plain.core.cycles[Operation.ECDH]))
            (device.transport.abort if abort_after else device.transport.wait)()
            states.add(device.save())
    assert len(states) == 1


@pytest.mark.parametrize(
    ("design", "settings", "rows"),
    [("karatsuba", "ops=mul", 7), ("digit-serial", "ops=ecdh digit=4", 5)],
)
def test_the_fewest_registers_on_a_real_curve(design, settings, rows):
    assert build(design, "B-163", f"{settings} registers=least").facts["registers"] == rows


@pytest.mark.parametrize("defences", ["none", full("all")])
def test_curves_at_run_time(defences):
    settings = f"digit=3 curves=runtime countermeasures={defences}"
    device = device_for("digit-serial", toy_binary_curve(7), settings)
    for curve in (toy_binary_curve(7, 4), toy_koblitz_curve(7, 1), toy_binary_curve(7, seed=3)):
        device.load_curve(curve)
        for test in (assert_every_scalar, assert_every_point, assert_signatures):
            test(device, curve)
    with pytest.raises(UnsupportedError, match="not over the field"):
        device.load_curve(toy_binary_curve(9))
    device.reset(load=False)
    assert device.mul(1).status == Status.NO_CURVE


@pytest.mark.parametrize(
    "core",
    [
        "karatsuba B-233",
        "koblitz K-163 method=tnaf",
        "fast B-163",
        *(full(f"koblitz K-{bits} method=tnaf") for bits in (233, 283, 409, 571)),
        full("digit-serial K-283 method=naf"),
        full("digit-serial K-233 registers=least"),
    ],
)
def test_real_curve_against_the_reference(core, simulated):
    """Lutz and Hasan's methods fail at n - 2."""
    device = simulated(core)
    curve = device.curve
    for k in (1, curve.n - 2, curve.n - 1, random.Random(0).randrange(curve.n)):
        assert device.mul(k).results == curve.multiply(k, curve.base)


@pytest.mark.parametrize(
    ("design", "curve", "settings", "cycles"),
    [
        ("karatsuba", "B-233", "", 4669),
        ("digit-serial", "B-163", "", 4205),
        ("fast", "B-163", "", 1084),
        ("fast", "B-163", "multipliers=3", 403),
    ],
)
def test_cycle_counts(design, curve, settings, cycles):
    assert build(design, curve, f"ops=mul {settings}").cycles[Operation.MUL] == cycles


def test_variable_time_methods_warn_and_koblitz_needs_its_curve():
    assert "not constant time" in build("digit-serial", "B-163", "method=naf ops=mul").warnings[0]
    with pytest.raises(InputError, match="b = 1"):
        build("koblitz", "B-163")
