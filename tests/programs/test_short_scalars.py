"""The methods that halve a scalar, and the wallets' commands on the comb, on the interpreter."""

import itertools
from functools import partial
from random import Random

import pytest

from curvesmith.arith.endomorphism import endomorphism
from curvesmith.arith.references import REFERENCES
from curvesmith.arith.toy import toy_edwards_curve, toy_prime_curve
from curvesmith.compiler.interpreter import Interpreter
from curvesmith.compiler.tables import CombTable
from curvesmith.compiler.tracer import trace
from curvesmith.formats.catalogue import CURVES, find_curve
from curvesmith.interface.commands import Operation, Slot, Status
from curvesmith.programs.groups.glv import halves
from curvesmith.programs.groups.half_size import as_quotient, half_bits
from curvesmith.programs.groups.prime import PrimeGroup
from curvesmith.programs.groups.prime_comb import CombGroup
from curvesmith.programs.protocols import write_commands


def function_of_k(curve, body):
    def write(t):
        t.command(Operation.USER)
        t.finish(*body(t, t.declassify(t.operand(Slot.K))))

    machine = Interpreter(trace(write, curve), curve)
    return lambda k: machine.run(Operation.USER, {Slot.K: k})[1]


def with_comb(curve, *operations):
    group = partial(CombGroup, table=CombTable.best(curve.number_bits, 4))
    machine = Interpreter(trace(partial(write_commands, operations, group), curve), curve)
    assert machine.run(Operation.LOAD_CURVE, {}) == (Status.OK, ())
    return machine


def assert_as_reference(machine, curve, operation, cases):
    command, verdicts = operation.on("prime"), set()
    for operands in cases:
        expected = REFERENCES[command.name].answer(curve, *operands)
        status, results = machine.run(operation, command.place(operands))
        assert status != Status.FAULT, operands
        found = results if status == Status.OK else None
        assert found == (expected if expected is None else tuple(expected)), operands
        verdicts.add(status == Status.OK)
    assert verdicts == {True, False}


@pytest.mark.parametrize("p", [127, 163, 211, pytest.param(4093, marks=pytest.mark.full)])
def test_every_scalar_by_the_endomorphism(p):
    curve = toy_prime_curve(p, a=0)
    assert (split := endomorphism(curve))
    group, point = partial(PrimeGroup, endomorphism=split), curve.multiply(5, curve.base)
    machine = Interpreter(trace(partial(write_commands, [Operation.MUL], group), curve), curve)
    for k in range(1, curve.n):
        outcome = machine.run(Operation.MUL, {Slot.K: k, Slot.X: point[0], Slot.Y: point[1]})
        assert outcome == (Status.OK, curve.multiply(k, point)), k


@pytest.mark.parametrize("curve", [c for c in CURVES if c.family == "prime"], ids=lambda c: c.name)
def test_the_halves_have_their_length_at_each_corner(curve):
    split, n = endomorphism(curve), curve.n
    assert (split is None) == (curve.a != 0)
    if split:
        assert split.bits <= n.bit_length() // 2 + 3
        of = function_of_k(curve, lambda t, k: halves(t, split, k))
        corners = itertools.product(range(-2, 3), repeat=2)
        for k in ((u + v * split.factor) % n for u, v in corners):
            u, v = of(k)
            assert u.bit_length() == v.bit_length() == split.bits
            assert (u + v * split.factor) % n == k


@pytest.mark.parametrize("name", [109, 251, 32749, "Curve25519", "Curve448"])
def test_a_quotient_is_short_and_its_denominator_is_never_zero(name):
    """On the real curves: the longest partial quotients, and the most of them."""
    curve = find_curve(name) if isinstance(name, str) else toy_edwards_curve(name)
    n, bits = curve.n, half_bits(curve.n)

    def quotient(t, k):
        u, v, is_negative = as_quotient(t, k, t.integer(1 << bits), bits)
        return u, v, t.select(is_negative, t.integer(1), t.integer(0))

    of, golden = function_of_k(curve, quotient), n * 0x9E3779B97F4A7C15 >> 64
    edges = (0, 1, (1 << bits) - 1, 1 << bits, n // 2, n // 3, golden, n - (1 << bits), n - 1)
    for k in edges if n >> 16 else range(0, n, 1 + n // 600):
        u, v, is_negative = of(k)
        assert 0 <= u < 1 << bits and 0 < v < 1 << bits
        assert (v * k + (u if is_negative else -u)) % n == 0


@pytest.mark.parametrize("p", [109, 251])
def test_every_challenge_by_half_size_scalars(p):
    """With each point of small order added to the key and to R, and a wrong S beside the right."""
    curve, rng = toy_edwards_curve(p), Random(p)
    form, n, machine = curve.edwards, curve.n, with_comb(curve, Operation.EDDSA_VERIFY)
    points = filter(None, map(form.decode, range(1 << 8 * curve.scalar_bytes)))
    small, cases = [each for each in points if form.multiply(curve.h, each) == (0, 1)], []
    for k, torsion, wrong in itertools.product(range(n), small, (0, 1)):
        d, nonce = rng.randrange(1, n), rng.randrange(n)
        key = form.add(form.multiply(d, form.base), torsion)
        r = form.add(form.multiply(nonce, form.base), rng.choice(small))
        cases.append((form.encode(key), (k, 0), (form.encode(r), (nonce + k * d + wrong) % n)))
    assert_as_reference(machine, curve, Operation.EDDSA_VERIFY, cases)
    for key in map(form.encode, small):
        operands = {Slot.X: key, Slot.R: form.encode(form.base), Slot.S: 1}
        assert machine.run(Operation.EDDSA_VERIFY, operands) == (Status.BAD_POINT, ())


@pytest.mark.parametrize("curve", [toy_prime_curve(31, seed=1), toy_prime_curve(19, a=0)])
def test_recovery_and_bip340_on_the_comb(curve):
    """Either scalar is zero, and the two multiples are equal and opposite."""
    machine, n = with_comb(curve, Operation.RECOVER, Operation.SCHNORR_VERIFY), curve.n
    signatures = list(itertools.product(range(n + 1), (0, 1, 2)))
    cases = itertools.product((0, 2), signatures, range(4))
    assert_as_reference(machine, curve, Operation.RECOVER, cases)
    signatures = itertools.product(range(curve.field.size), range(0, n, 3))
    cases = itertools.product([curve.gx], (0, 3), signatures)
    assert_as_reference(machine, curve, Operation.SCHNORR_VERIFY, cases)
