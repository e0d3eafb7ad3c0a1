"""The genus-2 cores as they ship, against Cantor's algorithm."""

import itertools
import random
from functools import cache

import pytest
from marks import full

from curvesmith.arith.genus2 import IDENTITY, Divisor
from curvesmith.designs import registry
from curvesmith.device import batch
from curvesmith.device.coprocessor import simulating
from curvesmith.device.schemes import genus2
from curvesmith.device.vectors import check
from curvesmith.errors import InputError
from curvesmith.formats.catalogue import GENUS2_CURVES, find_curve
from curvesmith.formats.genus2_files import genus2_from_record
from curvesmith.formats.vector_files import read_vectors
from curvesmith.interface.commands import DIVISOR_A, Operation, Status


def toy(poly, f3, f2, f1, f0):
    return genus2_from_record({"poly": poly, "f3": f3, "f2": f2, "f1": f1, "f0": f0}, "toy")


GF8, GF16 = toy(0xB, 3, 5, 2, 7), toy(0x13, 9, 4, 6, 1)
# Large enough that most multiplications stay generic, and small enough that many do not.
GF128, GF128_AS_IN_PAPER = toy(0x83, 3, 5, 2, 7), toy(0x83, 0, 0, 9, 4)
SHAPES = [
    "type=1 method=binary",
    *(f"type={t} method={m}" for m in ("binary", "comb") for t in "23"),
]
FAMILY = [f"coordinates={c} {shape}" for c in ("affine", "projective") for shape in SHAPES]
REGULAR = [f"coordinates={c} type={t}" for c in ("affine", "projective") for t in "123"]
DEFENCES = ["none", "coordinates", "duplication", "checks", "all"]


def build(curve, settings=""):
    pairs = dict(setting.split("=") for setting in settings.split())
    return registry.build(registry.resolve("genus2", curve, pairs))


@cache
def device_for(curve, settings=""):
    return simulating(build(curve, settings), seed=1)


def candidates(curve):
    return itertools.starmap(Divisor, itertools.product((0, 1), *[range(curve.field.size)] * 4))


@cache
def divisors_of(curve):
    return list(filter(curve.contains, candidates(curve)))


@pytest.mark.parametrize(
    ("curve", "settings"),
    [(GF8, ""), full(GF16, "type=1 method=binary inverter=eea unroll=3")],
    ids=["gf8", "gf16"],
)
def test_all_pairs_of_divisors(curve, settings):
    device, divisors = device_for(curve, settings), []
    for a in candidates(curve):
        status, result, _ = device.double_divisor(a)
        if curve.contains(a):
            assert result == curve.add(a, a)
            divisors.append(a)
        else:
            assert status == Status.BAD_POINT
    for a, b in itertools.product(divisors, repeat=2):
        assert device.add_divisors(a, b).results == curve.add(a, b), (a, b)
    for a, k in itertools.product(divisors[::3], range(1 << 2 * curve.bits)[::5]):
        assert device.mul_divisor(k, a).results == curve.multiply(k, a), (k, a)


@pytest.mark.parametrize(
    ("curve", "settings"),
    [
        (GF128, "coordinates=affine type=2"),
        (GF128, "coordinates=affine type=1 method=binary inverter=eea"),
        (GF128, "type=3 method=comb digit=1"),
        (GF128_AS_IN_PAPER, "type=2 method=binary formulas=paper digit=7"),
        full(GF128, "countermeasures=all"),
        *(full(GF128, f"{settings} countermeasures=all") for settings in FAMILY[::3]),
        full(GF128_AS_IN_PAPER, "type=1 method=binary formulas=paper"),
        *(full(GF128, settings) for settings in (*FAMILY, "", "type=1", "type=2")),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_multiples_on_a_small_curve(curve, settings):
    device, rng = device_for(curve, settings), random.Random(0)
    order_two = Divisor(0, 1, 0, 0, curve.field.sqrt(curve.f0))
    bases = [curve.multiply(rng.getrandbits(12), curve.base) for _ in range(6)]
    for a in (*bases, next(curve.points()), order_two, curve.add(order_two, next(curve.points()))):
        for k in (0, 1, 2, 3, (1 << 14) - 1, *(rng.getrandbits(14) for _ in range(20))):
            assert device.mul_divisor(k, a).results == curve.multiply(k, a), (k, a)
    assert device.mul_divisor(1 << 14).status == Status.BAD_SCALAR
    assert device.mul_divisor(1, curve.base._replace(v0=curve.base.v0 | 128))[0] == Status.BAD_POINT


@pytest.mark.parametrize("shape", [*SHAPES, "type=1", "type=2", "type=3"])
@pytest.mark.parametrize("coordinates", ["affine", "projective"])
@pytest.mark.parametrize("countermeasures", ["none", "all"])
def test_every_combination_compiles(shape, coordinates, countermeasures):
    core = build(GF128, f"{shape} coordinates={coordinates} countermeasures={countermeasures}")
    assert Operation.MUL in core.layout.operations


def test_a_curve_of_another_form_is_refused():
    for part in ({"f4": "1"}, {"h": "x^2+x+1"}):
        with pytest.raises(InputError, match="must be y"):
            genus2_from_record({"poly": 0x83, "f1": 3, "f0": 1} | part, "toy")


def test_the_comb_keeps_its_table_until_the_base_changes():
    device = device_for(GF128, "type=3 method=comb digit=1")
    device.reset()
    bases = (GF128.multiply(k, GF128.base) for k in itertools.count(1))

    def has_table(a):
        return device.precompute(a).cycles > 10 * device.precompute(a).cycles

    first, second = itertools.islice(filter(has_table, bases), 2)
    requests = [{"op": "mul", "k": "1234", "a": GF128.divisor_record(a)} for a in (first, first)]
    fresh, again = (batch.request(device, request) for request in requests)
    assert fresh.pop("precompute_cycles") > 1000 and fresh == again

    device.transport.start(Operation.PRECOMPUTE, dict(zip(DIVISOR_A, second, strict=True)))
    for _ in range(500):
        device.transport.port.read(0)
    device.transport.abort()
    for a in (second, first):
        assert device.mul_divisor(0x1234, a).results == GF128.multiply(0x1234, a)


def times(device, a, scalars):
    """The distinct cycle counts of multiples, which must all be right."""
    outcomes = {k: device.mul_divisor(k, a) for k in scalars}
    for k, (status, result, _) in outcomes.items():
        assert (status, result) == (Status.OK, device.curve.multiply(k, a)), (k, a)
    return {outcome.cycles for outcome in outcomes.values()}


@pytest.mark.parametrize(
    ("curve", "settings", "stride"),
    [
        (GF8, "", 12),
        (GF8, "countermeasures=all", 24),
        full(GF8, "", 1),
        full(GF8, "countermeasures=all", 1),
        full(GF16, "", 7),
        *(full(GF8, f"{each} countermeasures={c}", 24) for each in REGULAR for c in DEFENCES),
    ],
    ids=lambda value: f"gf{value.field.size}" if hasattr(value, "field") else value,
)
def test_no_scalar_shows_in_the_time_on_any_divisor(curve, settings, stride):
    device, scalars = device_for(curve, settings), range(1 << 2 * curve.bits)
    divisors = divisors_of(curve)
    for a in {*divisors[:3], *divisors[::stride]}:  # The first have weights 0 and 1, and order 2.
        assert len(times(device, a, scalars)) == 1, a


def test_a_peers_divisor_tests_no_guess_of_the_key():
    curve, rng = find_curve("g113-a"), random.Random(0)
    guess = rng.getrandbits(40) | 1
    points = (each for each in curve.points() if curve.multiply(curve.n, each) == IDENTITY)
    crafted = curve.multiply(pow(guess, -1, curve.n), next(points))
    keys = [start << 186 | rng.getrandbits(186) for start in (guess, guess ^ 4)]
    assert len(times(device_for(curve), crafted, keys)) == 1


@pytest.mark.parametrize(
    ("name", "settings", "most"),
    [
        ("g113-a", "", 15_193),
        full("g113-b", "", 17_000),
        *(
            full("g89-a", f"{each} countermeasures={c}", 30_000)
            for each in REGULAR
            for c in ("none", "all")
        ),
    ],
)
def test_no_scalar_shows_in_the_time_on_the_base(name, settings, most):
    curve = find_curve(name)
    n, top = curve.n, 1 << 2 * curve.bits
    shifted = [
        start << 2 * curve.bits - n.bit_length() - 1 & top - 1 for start in (n, n + 2, n + 6)
    ]
    scalars = [0, 1, 2, 3, *range(n - 2, n + 3), 2 * n, top - 1, *shifted]
    device = device_for(curve, settings) if settings else device_for(curve)
    (cycles,) = times(device, curve.base, scalars)
    assert cycles <= most


def test_both_sides_of_an_exchange_agree():
    assert genus2.exchange(device_for(find_curve("g113-a")))["agree"]


@pytest.mark.parametrize(
    ("curve", "settings"),
    [
        (find_curve("g113-a"), ""),
        *(full(curve, settings) for curve in GENUS2_CURVES for settings in FAMILY),
        full(find_curve("g89-b"), "formulas=paper"),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_vectors(shared, curve, settings):
    vectors = read_vectors(shared / "vectors" / "genus2.json")
    own = [vector for vector in vectors if vector.record["curve"] == curve.name]
    tally = check(device_for(curve, settings) if settings else device_for(curve), own)
    assert tally.failures == [] and tally.passed == len(own) > 100


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("type=1 method=comb", "type=2 or type=3"),
        ("formulas=paper", "f3 = f2 = 0"),
        ("formulas=paper coordinates=affine", "projective"),
    ],
)
def test_settings_that_do_not_go_together(settings, cause):
    with pytest.raises(InputError, match=cause):
        build("g113-a", settings)


@pytest.mark.parametrize(
    ("settings", "digit"),
    [
        ({}, 38),
        ({"type": 1}, 38),
        ({"coordinates": "affine", "type": 1}, 13),
        ({"coordinates": "affine", "type": 2, "method": "comb"}, 29),
        ({"coordinates": "affine", "type": 1, "digit": 32}, 32),
    ],
)
def test_the_default_digit_follows_the_core(settings, digit):
    assert registry.resolve("genus2", None, settings).number("digit") == digit
