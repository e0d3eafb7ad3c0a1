"""`inverter=divstep` and `table=auto` on compact and fast, as they ship."""

import itertools
import random
from dataclasses import replace
from functools import cache

import pytest
from marks import full

from curvesmith.arith import signatures
from curvesmith.arith.toy import toy_prime_curve
from curvesmith.compiler.tables import CombTable
from curvesmith.designs import registry
from curvesmith.device import batch
from curvesmith.device.coprocessor import simulating
from curvesmith.device.vectors import check
from curvesmith.formats.catalogue import find_curve
from curvesmith.formats.vector_files import read_vectors
from curvesmith.interface.commands import Operation, Status

UNITS = {"inverter": "divstep", "table": "auto"}
TOY, P256 = toy_prime_curve(1021), find_curve("P-256")
each_design = pytest.mark.parametrize("design", ["compact", "fast"])


def build(design, curve, **settings):
    return registry.build(registry.resolve(design, curve, UNITS | settings))


@cache
def device_for(design, curve=TOY, **settings):
    return simulating(build(design, curve, **settings), seed=1)


@pytest.mark.parametrize(
    ("design", "settings"),
    [("compact", {}), ("fast", {}), full("compact", {"word": 11}), full("compact", {"word": 8})],
)
def test_every_scalar_takes_the_same_cycles(design, settings):
    """The short curves keep to the complete law, and some of their entries are the identity."""
    device = device_for(design, **settings)
    for curve in (*(toy_prime_curve(p) for p in (7, 13, 31)), TOY):
        device.load_curve(curve)
        outcomes = [device.mul(k) for k in range(1, curve.n)]
        points = itertools.accumulate([curve.base] * (curve.n - 1), curve.add)
        assert [outcome.results for outcome in outcomes] == list(points)
        assert len({outcome.cycles for outcome in outcomes}) == 1
    assert outcomes[0].cycles == device.core.cycles[Operation.MUL_BASE]


@each_design
@pytest.mark.parametrize("p", [7, 31, 251])
def test_every_quotient_modulo_n(design, p):
    device, curve = device_for(design), toy_prime_curve(p)
    device.load_curve(curve)
    for k in range(1, curve.n):
        outcome = device.run(Operation.SIGN, k, 2, 3)
        assert outcome.results == (signatures.ecdsa_sign(curve, 2, 3, k) or ())
        if outcome.results and k < 20:
            public = curve.multiply(2, curve.base)
            assert device.run(Operation.VERIFY, public, 3, outcome.results).status == Status.OK


def keys_that_end_in_a_doubling(curve, table):
    """The last addition doubles if k is n plus twice the scalar of the entry that it adds."""
    rows = range((table.tables - 1) * table.teeth, table.tables * table.teeth)
    for signs in itertools.product((1, -1), repeat=table.teeth):
        k = curve.n + 2 * sum(s << row * table.spacing for s, row in zip(signs, rows, strict=True))
        digits = [(k >> row * table.spacing + 1 & 1) * 2 - 1 for row in rows]
        if k < curve.n and digits == list(signs):
            yield k


@pytest.mark.parametrize(
    ("design", "curve"),
    [("fast", "P-256"), full("compact", "P-256"), full("fast", "P-384"), full("compact", "P-384")],
)
def test_keys_whose_last_addition_is_a_doubling(design, curve):
    device, found = device_for(design, find_curve(curve)), 0
    table = CombTable(*(device.core.facts[f"comb_{n}"] for n in ("teeth", "tables", "spacing")))
    for name in ["P-256", "secp256k1", "SM2", "brainpoolP256r1"] if curve == "P-256" else [curve]:
        other = find_curve(name)
        for k in keys_that_end_in_a_doubling(other, table):
            device.load_curve(other)
            found += 1
            for key in (k, other.n - k):
                expected = other.multiply(key, other.base), device.core.cycles[Operation.MUL_BASE]
                assert device.mul(key)[1:] == expected
    assert found or curve != "P-256"


@pytest.mark.parametrize("design", ["compact", full("fast")])
@pytest.mark.parametrize("abort_after", [None, 0.3, 0.95])
def test_the_wipe_clears_the_units(design, abort_after, states_after_signing):
    assert len(states_after_signing(device_for(design), TOY, abort_after)) == 1


@each_design
def test_a_table_is_never_used_half_built(design):
    device, other = device_for(design), toy_prime_curve(251)
    device.load_curve(TOY)
    total = device.core.cycles[Operation.LOAD_CURVE]
    for delay in random.Random(0).sample(range(total), 6):
        device.transport.start(Operation.LOAD_CURVE)
        device.transport.port.tick(delay)
        device.transport.abort()
        assert device.mul(77).status == Status.NO_CURVE
        assert device.execute(Operation.LOAD_CURVE).status == Status.OK
        assert device.mul(77).results == TOY.multiply(77, TOY.base)
    device.transport.start(Operation.LOAD_CURVE, device.core.curve_image(other))
    device.transport.port.tick(total // 2)
    device.transport.abort()
    assert device.mul(77).status == Status.NO_CURVE
    device.load_curve(TOY)


def test_batch_reports_the_table_apart():
    device = device_for("fast")
    device.load_curve(TOY)
    other = replace(TOY, name="other", gy=TOY.field.size - TOY.gy)
    reply = batch.request(device, {"op": "mul", "k": "1", "curve": other.to_record()})
    assert int(reply["qy"], 16) == other.gy
    assert reply["cycles"] == device.core.cycles[Operation.MUL_BASE]
    assert reply["precompute_cycles"] == device.core.cycles[Operation.LOAD_CURVE]


def test_what_no_command_needs_is_not_built():
    for settings in ({"ops": "ecdh"}, {"countermeasures": "blinding"}):
        assert "comb_teeth" not in build("compact", TOY, **settings).facts
    assert "left out" in build("compact", TOY, countermeasures="all").warnings[0]
    assert not build("compact", TOY, ops="validate").make_engine.args[-1].divides


@pytest.mark.parametrize(
    ("design", "name", "stride"),
    [
        ("fast", "comb_edges", 4),
        *(
            full(design, name, 1)
            for design in ("fast", "compact")
            for name in ("comb_edges", "edge_cases", "ecdsa_sign", "ecdsa_verify", "sm2", "rfc6979")
        ),
    ],
)
def test_published_vectors(shared, design, name, stride):
    fitting = ("prime256v1", "secp256k1", "SM2", "brainpoolP256r1", "secp224r1")
    records = read_vectors(shared / "vectors" / f"{name}.json")
    chosen = [each for curve in fitting for each in records if each.record["curve"] == curve]
    tally = check(device_for(design, P256), chosen[::stride])
    assert (tally.failures, tally.passed) == ([], len(chosen[::stride])), tally.skipped
