"""`tiny` with a comb in ROM, and on a prime that is shorter than its slots."""

import random
from functools import cache
from pathlib import Path

import pytest
from marks import full

from curvesmith.arith import signatures
from curvesmith.arith.toy import toy_prime_curve
from curvesmith.backends.tiny.comb import comb_table
from curvesmith.designs import registry
from curvesmith.designs.files import choose
from curvesmith.device.coprocessor import simulating
from curvesmith.errors import InputError
from curvesmith.interface.commands import Operation, Slot, Status
from curvesmith.measure import workload
from curvesmith.programs.groups.fixed_comb import doubling_scalars

ROOT = Path(__file__).parents[2]
SECP160R1 = str(ROOT / "benchmarks" / "secp160r1.toml")


def build(curve, **settings):
    return registry.build(choose("tiny", curve, settings)[0])


@cache
def device_for(curve, **settings):
    return simulating(build(curve, **settings), seed=1)


def last_additions(table, order):
    """For each odd scalar, the two multiples that the comb adds last."""
    for k in range(1, order, 2):
        digits = k >> 1 | 1 << table.digits - 1
        teeth = range(0, table.digits, table.spacing)
        entry = sum(2 * (digits >> at & 1) - 1 << at for at in teeth)
        yield k, (k - entry) % order, entry % order


def test_the_scalars_that_double_are_all_the_exceptions():
    found = 0
    for order in (*range(513, 1024, 2), (1 << 19) + 3):
        table = comb_table(order)
        sums = last_additions(table, order)
        failing = [k for k, total, entry in sums if total in (0, entry, order - entry)]
        assert failing == sorted(doubling_scalars(table, order))
        found += len(failing)
    assert found


@pytest.mark.parametrize(
    "curve",
    [
        toy_prime_curve(563, a=-3),  # One scalar doubles in the last column.
        full(toy_prime_curve(541, a=-3)),  # None does.
        full(toy_prime_curve(557, a=2)),
        full(toy_prime_curve(251)),  # These take the complete law throughout.
        full(toy_prime_curve(13, seed=1)),
    ],
)
def test_every_scalar_of_a_small_curve(curve):
    device = device_for(curve, table="auto", ops="mul,sign", hash="none")
    for k in range(1, curve.n):
        outcome = device.execute(Operation.MUL_BASE, {Slot.K: k})
        assert outcome[1:] == (
            curve.multiply(k, curve.base),
            device.core.cycles[Operation.MUL_BASE],
        )
        signature = signatures.ecdsa_sign(curve, 3, 5, k)
        outcome = device.execute(Operation.SIGN, {Slot.D: 3, Slot.E: 5, Slot.K: k})
        assert outcome[:2] == ((Status.OK, signature) if signature else (Status.RETRY, ()))
    for k in (0, curve.n):
        assert device.execute(Operation.MUL_BASE, {Slot.K: k}).status == Status.BAD_SCALAR


@pytest.mark.parametrize(
    "curve", [SECP160R1, *map(full, ("P-192", "P-224", "P-256", "secp256k1", "brainpoolP256r1"))]
)
def test_a_real_curve_at_its_edges(curve):
    device = device_for(curve, table="auto")
    curve, n = device.curve, device.curve.n
    doubling = doubling_scalars(device.core.table, n)
    for k in (1, 2, random.Random(0).randrange(n), *doubling):
        for each in (k, n - k):
            outcome = device.execute(Operation.MUL_BASE, {Slot.K: each})
            assert outcome.results == curve.multiply(each, curve.base)
            assert outcome.cycles == device.core.cycles[Operation.MUL_BASE]
    for op in device.core.spec.names("ops"):
        assert workload.perform(device, workload.job(device.core, op))
    assert device.validate((curve.gx + curve.field.p, curve.gy)).status == Status.BAD_POINT


@pytest.mark.full
@pytest.mark.parametrize(
    ("curve", "settings"),
    [
        ("Curve25519", {"table": "auto"}),
        ("Curve448", {"ops": "xdh,eddsa_verify"}),
        (SECP160R1, {"inverter": "kaliski", "method": "coz"}),
        (SECP160R1, {"countermeasures": "all"}),
    ],
)
def test_each_operation_modulo_a_multiple_of_p(curve, settings):
    device = device_for(curve, **settings)
    for op in device.core.spec.names("ops"):
        assert workload.perform(device, workload.job(device.core, op))


def test_a_shorter_prime_and_a_table_sign_more_quickly():
    def cycles(curve, **settings):
        return build(curve, ops="sign", hash="sha1", **settings).cycles[Operation.SIGN]

    assert cycles("P-192", table="auto") < 500_000 < cycles(SECP160R1) < cycles("P-192")


def test_a_users_routine_keeps_results_below_p():
    routine = str(ROOT / "examples" / "tiny" / "one_time_tag.s")
    assert build(SECP160R1, ops="validate", routine=routine).facts["reduction"] == "montgomery"


def test_where_there_is_no_table():
    curve = toy_prime_curve(251)
    with pytest.raises(InputError, match="needs a prime curve"):
        build("B-163", table="auto")
    defended = build(curve, table="auto", ops="sign", countermeasures="blinding")
    assert defended.table is None and "left out" in defended.warnings[0]
    assert build(curve, table="auto", ops="ecdh").listing == build(curve, ops="ecdh").listing
