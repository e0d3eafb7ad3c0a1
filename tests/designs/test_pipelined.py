"""`pipelined` built for one curve. test_prime.py has it beside the other prime designs."""

import itertools
import random
from dataclasses import replace
from functools import cache

import pytest
from marks import full

from curvesmith.arith import signatures
from curvesmith.arith.endomorphism import endomorphism
from curvesmith.arith.references import example
from curvesmith.arith.toy import affine_points, toy_prime_curve
from curvesmith.designs import registry
from curvesmith.device.coprocessor import simulating
from curvesmith.device.device import UnsupportedError
from curvesmith.device.vectors import check
from curvesmith.errors import InputError
from curvesmith.formats.catalogue import find_curve
from curvesmith.formats.vector_files import read_vectors
from curvesmith.interface.commands import Operation, Slot, Status
from curvesmith.measure.security.probe import ProbedDevice

P256 = find_curve("P-256")
# The first prime folds, and the second has Montgomery's reduction.
FOLDED, SPARSE = toy_prime_curve(2**7 - 1, a=0), toy_prime_curve(2**8 + 1, a=-3)
VECTOR_FILES = ["scalar_mul", "ecdh", "ecdsa_sign", "rfc6979", "ecdsa_verify", "sm2"]
VECTOR_FILES += ["public_key_validation", "edge_cases", "comb_edges"]


@cache
def build(curve, settings=""):
    pairs = dict(setting.split("=") for setting in settings.split())
    return registry.build(registry.resolve("pipelined", curve, pairs))


@cache
def device_for(curve, settings=""):
    return simulating(build(curve, settings), seed=1)


def check_every_protocol(device, d, e, k):
    curve, cycles = device.curve, device.core.cycles
    public = curve.multiply(d, curve.base)
    assert device.mul(d) == (
        Status.OK,
        public,
        cycles.get(Operation.MUL_BASE, cycles[Operation.MUL]),
    )
    assert device.mul(k, public) == (
        Status.OK,
        curve.multiply(k, public),
        cycles[Operation.MUL],
    )
    for signing, reference, verifying in (
        (Operation.SIGN, signatures.ecdsa_sign, Operation.VERIFY),
        (Operation.SM2_SIGN, signatures.sm2_sign, Operation.SM2_VERIFY),
    ):
        outcome = device.execute(signing, {Slot.D: d, Slot.E: e, Slot.K: k})
        if not (signature := reference(curve, d, e, k)):
            assert outcome.status == Status.RETRY
            continue
        assert outcome == (Status.OK, signature, cycles[signing])
        signed = dict(zip((Slot.X, Slot.Y, Slot.R, Slot.S), (*public, *signature), strict=True))
        assert device.execute(verifying, signed | {Slot.E: e}).status == Status.OK
        verdict = signatures.ecdsa_verify if signing == Operation.SIGN else signatures.sm2_verify
        is_good = verdict(curve, public, e + 1, *signature)
        assert (device.execute(verifying, signed | {Slot.E: e + 1}).status == Status.OK) == is_good


@pytest.mark.parametrize(
    ("curve", "settings"),
    [(FOLDED, "multipliers=16"), (SPARSE, "countermeasures=all")]
    + [full(SPARSE, "multipliers=144"), full(toy_prime_curve(2**11 - 9), "")],
)
def test_every_scalar_on_small_curves(curve, settings):
    device, rng = device_for(curve, settings), random.Random(0)
    assert device.core.facts["reduction"] == "special"
    point = next(affine_points(curve))
    for k in range(1, curve.n):
        assert device.mul(k, point).results == curve.multiply(k, point)
        check_every_protocol(device, k % (curve.n - 2) + 1, rng.randrange(2**31), k)


@pytest.mark.parametrize("table", ["auto", full("none")])
def test_every_scalar_by_the_endomorphism(table):
    device = device_for(FOLDED, f"multipliers=144 table={table} ops=mul,recover")
    assert "; ladders" in device.core.listing
    point, cycles = next(affine_points(FOLDED)), device.core.cycles[Operation.MUL]
    for k in range(1, FOLDED.n):
        assert device.mul(k, point) == (Status.OK, FOLDED.multiply(k, point), cycles)
        operands, results = example(Operation.RECOVER.on("prime"), FOLDED, random.Random(k))
        assert device.run(Operation.RECOVER, *operands).results == tuple(results)


@pytest.mark.full
def test_scalars_whose_halves_are_at_their_limits():
    curve = find_curve("secp256k1")
    device, factor = device_for(curve), endomorphism(curve).factor
    for u, v in itertools.product((-1, 0, 1, 2**128), repeat=2):
        if k := (u + v * factor) % curve.n:
            expected = Status.OK, curve.multiply(k, curve.base), device.core.cycles[Operation.MUL]
            assert device.run(Operation.MUL, k, curve.base) == expected


def test_the_endomorphism_fits_in_block_ram_and_gives_way_to_defences():
    curve = find_curve("secp256k1")
    assert build(curve).facts["microcode_words"] <= 1024  # More would spill into LUTs.
    assert "; ladders" not in build(curve, "ops=mul countermeasures=blinding").listing


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("P-256", ""),
        *(full(name, "") for name in ("P-192", "P-224", "secp256k1", "SM2", "P-384", "P-521")),
        *(full("P-256", f"multipliers={count}") for count in (16, 144)),
        full("secp256k1", "countermeasures=all"),
        full("P-256", "countermeasures=all"),
        full("P-384", "reduction=generic multipliers=144"),
    ],
)
class TestRealCurves:
    def test_extreme_secrets_take_the_compiled_cycles(self, name, settings):
        device = device_for(find_curve(name), settings)
        n = device.curve.n
        for d, k in ((1, n - 1), (n - 2, 2), (n // 3, 2**80)):
            check_every_protocol(device, d, n - 5, k)

    @pytest.mark.parametrize("stride", [7, full(1)])
    def test_published_vectors(self, shared, name, settings, stride):
        curve, files = find_curve(name), (shared / f"vectors/{f}.json" for f in VECTOR_FILES)
        names = {curve.name, *curve.aliases}
        records = [each for path in files for each in read_vectors(path)]
        chosen = [each for each in records if each.record["curve"] in names][::stride]
        tally = check(device_for(curve, settings), chosen)
        assert chosen and (tally.failures, tally.passed) == ([], len(chosen)), tally.skipped


@pytest.mark.parametrize("share", [None, 0.1, 0.5, 0.9])
def test_the_wipe_leaves_no_trace_of_the_secrets(share):
    """Opposite nonces and these keys give one signature."""
    curve, e, k = FOLDED, 99, 57
    r, s = signatures.ecdsa_sign(curve, 100, e, k)
    other_key = (-s * k - e) * pow(r, -1, curve.n) % curve.n
    first, states = device_for(FOLDED, "multipliers=16"), set()
    for d, nonce in ((100, k), (other_key, curve.n - k)):
        with ProbedDevice(first.core, first.transport.port.model) as device:
            device.transport.start(Operation.SIGN, {Slot.D: d, Slot.E: e, Slot.K: nonce})
            if share:
                device.transport.port.tick(int(share * first.core.cycles[Operation.SIGN]))
                device.transport.abort()
            else:
                assert device.transport.wait() == Status.OK
            states.add(device.save())
    assert len(states) == 1


@pytest.mark.full
@pytest.mark.parametrize("name", VECTOR_FILES)
def test_published_vectors_on_tables_built_on_chip(shared, name):
    curves = ("prime192v1", "secp224r1", "prime256v1", "secp256k1", "brainpoolP256r1", "SM2")
    records = read_vectors(shared / f"vectors/{name}.json")
    chosen = [each for each in records if each.record["curve"] in curves]
    chosen.sort(key=lambda each: each.record["curve"])
    # It ends on another curve.
    with simulating(build(P256, "reduction=generic"), seed=1) as device:
        tally = check(device, chosen)
    assert (tally.failures, tally.passed) == ([], len(chosen))


def test_a_special_core_takes_no_other_curve():
    with pytest.raises(UnsupportedError):
        device_for(FOLDED, "multipliers=16").load_curve(SPARSE)


def test_the_reduction_follows_the_prime():
    brainpool = find_curve("brainpoolP256r1")
    assert build(brainpool, "ops=validate").facts["reduction"] == "generic"
    with pytest.raises(InputError, match="no special form"):
        build(brainpool, "reduction=special")
    with pytest.raises(InputError, match="cofactor 4"):
        build(replace(P256, h=4))


@pytest.mark.parametrize("settings", ["", full("multipliers=16"), full("reduction=generic")])
def test_keys_for_which_the_last_addition_could_be_a_doubling(settings):
    """Then the key is twice the scalar of an entry of the last table, modulo n."""
    device = device_for(P256, settings)
    teeth, tables, spacing = (
        device.core.facts[f"comb_{n}"] for n in ("teeth", "tables", "spacing")
    )
    for signs in itertools.product((1, -1), repeat=teeth):
        weights = (((tables - 1) * teeth + tooth) * spacing for tooth in range(teeth))
        k = 2 * sum(sign << at for sign, at in zip(signs, weights, strict=True)) % P256.n
        assert device.mul(k).results == P256.multiply(k, P256.base)
