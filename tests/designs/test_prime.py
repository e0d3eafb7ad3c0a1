"""The prime-field designs as they ship, against the reference arithmetic and published vectors."""

import itertools
import random
from dataclasses import replace
from functools import cache

import pytest
from marks import full

from curvesmith.arith import signatures
from curvesmith.arith.fields import PrimeField
from curvesmith.arith.toy import affine_points, toy_prime_curve
from curvesmith.backends.curve_slots import CurveSlot
from curvesmith.designs import registry
from curvesmith.device.coprocessor import simulating
from curvesmith.device.device import UnsupportedError
from curvesmith.device.vectors import check
from curvesmith.errors import InputError
from curvesmith.formats.catalogue import find_curve
from curvesmith.formats.vector_files import read_vectors
from curvesmith.interface.commands import Operation, Slot, Status

P256 = find_curve("P-256")
# Among them: a = -3, a = 0, n longer than p, n shorter than p, and points with x = 0.
TOYS = [toy_prime_curve(p, seed=seed) for p, seed in ((7, 0), (13, 1), (31, 0), (31, 1), (17, 0))]
TOYS += [toy_prime_curve(37, a=-3), toy_prime_curve(43, a=0)]
TOY_SIZE = toy_prime_curve(251)
VECTOR_FILES = [
    *("scalar_mul", "ecdh", "ecdsa_sign", "rfc6979", "ecdsa_verify"),
    *("public_key_validation", "sm2", "edge_cases"),
]


def build(design, curve, settings=""):
    pairs = dict(setting.split("=") for setting in settings.split())
    if design == "pipelined":  # test_pipelined.py has the cores for one curve.
        pairs = {"reduction": "generic", "table": "auto" if curve.bits < 16 else "none"} | pairs
    return registry.build(registry.resolve(design, curve, pairs))


@cache
def _device(design, curve, settings):
    return simulating(build(design, curve, settings), seed=1)


def device_for(design, curve=P256, settings="", load=None):
    device = _device(design, curve, settings)
    device.load_curve(load or curve)
    return device


each_design = pytest.mark.parametrize("design", ["compact", "fast", "pipelined"])
each_large_core = pytest.mark.parametrize("design", ["compact", "fast", full("pipelined")])
each_small_core = pytest.mark.parametrize(
    ("design", "settings"),
    [("compact", ""), ("fast", ""), ("pipelined", ""), ("compact", "word=11 method=xonly")]
    + [
        full("fast", "multipliers=8 method=xonly"),
        full("pipelined", "multipliers=16 method=xonly"),
    ],
)


def sign(device, operation, d, e, k):
    return device.execute(operation, {Slot.D: d, Slot.E: e, Slot.K: k})[:2]


def verify(device, operation, public, e, r, s):
    numbers = {Slot.X: public[0], Slot.Y: public[1], Slot.E: e, Slot.R: r, Slot.S: s}
    return device.execute(operation, numbers).status


def test_the_small_curves_cover_the_awkward_cases():
    assert {curve.n.bit_length() - curve.bits for curve in TOYS} == {-1, 0, 1}
    assert any(curve.lift_x(0) for curve in TOYS)


@each_small_core
@pytest.mark.parametrize("point_count", [2, full(None)])
def test_every_scalar_on_small_curves(design, settings, point_count):
    """The first points are those with x = 0, where the curve has them."""
    for curve in TOYS:
        device = device_for(design, TOY_SIZE, settings, load=curve)
        points = list(affine_points(curve))[:point_count]
        for point, k in itertools.product(points, range(1, curve.n)):
            assert device.mul(k, point).results == curve.multiply(k, point)


@each_small_core
def test_every_pair_of_coordinates_is_judged(design, settings):
    curve = TOYS[1]
    device = device_for(design, TOY_SIZE, settings, load=curve)
    p = curve.field.size
    for point in itertools.product([*range(2 * p), 2**31, 2**32 - 1], repeat=2):
        is_valid = max(point) < p and curve.contains(point)
        assert device.validate(point).status == (Status.OK if is_valid else Status.BAD_POINT)


@pytest.mark.parametrize(
    ("design", "curves"),
    [("fast", TOYS[:1]), ("pipelined", TOYS[:1]), full("compact", TOYS[:2])]
    + [full("fast", TOYS[1:4]), full("pipelined", TOYS[1:4])],
)
@pytest.mark.parametrize("sm2", [False, True])
def test_every_signature_of_small_curves(design, curves, sm2):
    """This meets each retry, and joint sums that double, cancel or end at infinity."""
    signing, verifying = (
        (Operation.SM2_SIGN, Operation.SM2_VERIFY) if sm2 else (Operation.SIGN, Operation.VERIFY)
    )
    reference = signatures.sm2_sign if sm2 else signatures.ecdsa_sign
    verdict = signatures.sm2_verify if sm2 else signatures.ecdsa_verify
    for curve in curves:
        device, n = device_for(design, TOY_SIZE, load=curve), curve.n
        for d, e in itertools.product(range(1, n), (0, n + 2)):
            for k in range(1, n):
                if sm2 and d == n - 1:
                    expected = (Status.BAD_SCALAR, ())
                else:
                    signature = reference(curve, d, e, k)
                    expected = (Status.OK, signature) if signature else (Status.RETRY, ())
                assert sign(device, signing, d, e, k) == expected
            public = curve.multiply(d, curve.base)
            for r, s in itertools.product(range(n + 1), repeat=2):
                is_good = verdict(curve, public, e, r, s)
                status = verify(device, verifying, public, e, r, s)
                assert status == (Status.OK if is_good else Status.BAD_SIGNATURE)


@each_large_core
def test_cycles_do_not_depend_on_secrets_and_are_as_compiled(design):
    device, rng, n = device_for(design), random.Random(3), P256.n
    compiled = device.core.cycles
    for k in (1, 2**80, n - 1, rng.randrange(n)):
        assert device.mul(k) == (
            Status.OK,
            P256.multiply(k, P256.base),
            compiled[Operation.MUL],
        )
    for d, k in ((1, n - 1), (rng.randrange(n), rng.randrange(n))):
        assert device.ecdh(k, P256.lift_x(0)).cycles == compiled[Operation.ECDH]
        assert device.sign(d, b"e", k=k).cycles == compiled[Operation.SIGN]
        assert device.sign(d, b"e", k=k, sm2=True).cycles == compiled[Operation.SM2_SIGN]
    assert device.validate(P256.base).cycles == compiled[Operation.VALIDATE]
    assert device.load_curve(P256).cycles == compiled[Operation.LOAD_CURVE]


@each_large_core
def test_scalars_out_of_range_are_refused(design):
    device = device_for(design)
    for bad in (0, P256.n, 2**256 - 1):
        assert device.mul(bad).status == Status.BAD_SCALAR
        assert device.sign(bad, b"e", k=1).status == Status.BAD_SCALAR
        assert device.sign(1, b"e", k=bad).status == Status.BAD_SCALAR


def extreme_number(rng, word, bits):
    choices = (0, 1, 2**word - 1, 2**word - 2, 2 ** (word - 1), 2 ** (word - 1) - 1)
    return sum(rng.choice(choices) << low for low in range(0, bits, word)) % 2**bits


@each_large_core
def test_carry_chains_on_extreme_words(design):
    """Any odd modulus will do for the curve equation. The operands are extreme either as the
    host writes them or in Montgomery form."""
    device, rng = device_for(design), random.Random(5)
    facts = device.core.facts
    radix = 1 << 264 if design == "pipelined" else 1 << facts["word_bits"] * facts["words"]
    for word in [facts.get("word_bits", 66), 16, 17] * 40:
        p = extreme_number(rng, word, 256) | rng.choice((5, 5 | 1 << 255))
        scale = rng.choice((1, pow(radix, -1, p)))
        x, y, a = (extreme_number(rng, word, 256) * scale % p for _ in range(3))
        b = (y * y - x**3 - a * x) % p
        device.load_curve(replace(P256, field=PrimeField(p), a=a, b=b, gx=x, gy=y, n=p))
        for other in (y, -y % p, (y + scale) % p, extreme_number(rng, word, 256) % p):
            is_valid = (other * other - y * y) % p == 0
            assert (device.validate((x, other)).status == Status.OK) == is_valid


@each_design
def test_nothing_runs_until_a_whole_curve_is_loaded(design):
    device = device_for(design, TOY_SIZE)
    device.reset(load=False)
    assert device.mul(2).status == Status.NO_CURVE
    image = device.core.curve_image(TOY_SIZE)
    for slot in (CurveSlot.P_SQUARE, CurveSlot.B, CurveSlot.GY, CurveSlot.N_ONE, CurveSlot.UNIT):
        if slot not in image:
            assert (design, slot) == ("pipelined", CurveSlot.UNIT)
            continue
        damaged = image | {slot: image[slot] + 1}
        assert device.execute(Operation.LOAD_CURVE, damaged).status == Status.NO_CURVE
        assert device.mul(2).status == Status.NO_CURVE
    device.load_curve(TOY_SIZE)
    assert device.mul(2).status == Status.OK
    device.transport.write_operand(CurveSlot.A, 1)
    assert device.mul(2).status == Status.NO_CURVE


@each_design
def test_an_abort_at_any_time_keeps_the_curve_and_drops_the_operands(design):
    device = device_for(design, TOY_SIZE)
    operands = {Slot.K: 77, Slot.X: TOY_SIZE.gx, Slot.Y: TOY_SIZE.gy}
    total = device.core.cycles[Operation.MUL]
    for delay in (*range(40), *range(40, total - 40, total // 61), *range(total - 40, total + 3)):
        device.transport.start(Operation.MUL, operands)
        device.transport.port.tick(delay)
        device.transport.abort()
        assert device.execute(Operation.MUL).status == Status.BAD_SCALAR
        assert device.mul(77).results == TOY_SIZE.multiply(77, TOY_SIZE.base)


@each_design
@pytest.mark.parametrize("abort_after", [None, 0.1, 0.5, 0.9])
def test_the_wipe_leaves_no_trace_of_the_secrets(design, abort_after, states_after_signing):
    assert len(states_after_signing(device_for(design, TOY_SIZE), TOY_SIZE, abort_after)) == 1


def test_curves_that_do_not_fit_are_refused():
    with pytest.raises(UnsupportedError, match="needs 384 bits, and this core holds 256"):
        device_for("fast").load_curve(find_curve("P-384"))
    with pytest.raises(InputError, match="cofactor 4"):
        build("compact", replace(P256, h=4))


@pytest.mark.parametrize(
    ("design", "curve", "settings"),
    [
        full("fast", "P-192", "multipliers=8 ops=sign,verify"),
        ("fast", "secp256k1", "multipliers=32 ops=sign,verify"),
        full("compact", "P-224", "word=32 ops=sign,verify"),
        full("fast", "P-521", "multipliers=4"),
        *(full("compact", "P-192", f"word={word}") for word in (8, 13, 17, 24, 31)),
    ],
)
def test_other_sizes(design, curve, settings):
    curve = find_curve(curve)
    device = simulating(build(design, curve, settings))
    d, k, e = curve.n // 3, curve.n // 7, curve.n - 5
    signature = signatures.ecdsa_sign(curve, d, e, k)
    outcome = device.execute(Operation.SIGN, {Slot.D: d, Slot.E: e, Slot.K: k})
    assert outcome == (Status.OK, signature, device.core.cycles[Operation.SIGN])
    public = curve.multiply(d, curve.base)
    assert verify(device, Operation.VERIFY, public, e, *signature) == Status.OK


def run_vectors(shared, device, name, stride, least_bits=0):
    """Every `stride`th record of each prime curve that the core can load."""
    known = {
        record.record["curve"]: record.record
        for record in read_vectors(shared / "vectors/curves.json")
    }
    capacity = device.core.facts["largest_curve_bits"]
    fitting = {
        name
        for name, curve in known.items()
        if "p" in curve and least_bits <= curve["bits"] <= capacity
    }
    records = read_vectors(shared / "vectors" / f"{name}.json")
    chosen = [record for record in records if record.record["curve"] in fitting][::stride]
    tally = check(device, chosen)
    assert (tally.failures, tally.passed) == ([], len(chosen)), tally.skipped


@pytest.mark.parametrize("name", VECTOR_FILES)
@pytest.mark.parametrize(("design", "stride"), [("fast", 5), ("compact", 37)])
def test_some_published_vectors(shared, design, stride, name):
    run_vectors(
        shared, device_for(design), name, 1 if name == "edge_cases" and stride < 9 else stride
    )


@pytest.mark.full
@pytest.mark.parametrize("name", VECTOR_FILES)
@pytest.mark.parametrize(("curve", "least_bits"), [("P-256", 0), ("P-521", 257)])
@each_design
def test_all_published_vectors(shared, design, curve, least_bits, name):
    run_vectors(shared, device_for(design, find_curve(curve)), name, 1, least_bits)
