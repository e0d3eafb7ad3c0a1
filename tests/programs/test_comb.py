"""The signed comb on the interpreter: every scalar of toy curves, for each kind of shape."""

import itertools
from functools import partial

import pytest
from marks import full

from curvesmith.arith import signatures
from curvesmith.arith.toy import toy_prime_curve
from curvesmith.compiler.interpreter import Interpreter
from curvesmith.compiler.tables import CombTable
from curvesmith.compiler.tracer import trace
from curvesmith.interface.commands import Operation, Slot, Status
from curvesmith.programs.groups.prime_comb import CombGroup
from curvesmith.programs.protocols import write_commands

OPERATIONS = [Operation.MUL_BASE, Operation.VERIFY]


def loaded(curve, table, bits=0, **options):
    write = partial(write_commands, OPERATIONS, partial(CombGroup, table=table, **options))
    machine = Interpreter(trace(write, curve), curve, bits)
    assert machine.run(Operation.LOAD_CURVE, {}) == (Status.OK, ())
    return machine


@pytest.mark.parametrize(
    ("p", "shape", "has_jacobian_columns"),
    [
        (251, (2, 1, 5), False),
        (251, (2, 2, 2), False),
        (251, (3, 1, 3), False),
        (13, (3, 2, 2), False),  # Some entries are the identity.
        (1021, (2, 1, 5), True),
        full(32749, (3, 1, 5), True),
    ],
)
def test_every_scalar(p, shape, has_jacobian_columns):
    curve, table = toy_prime_curve(p), CombTable(*shape)
    if table.digits < curve.n.bit_length():
        table = CombTable(*shape[:2], shape[2] + 1)
    assert (curve.n >= table.least_order) == has_jacobian_columns
    machine, point = loaded(curve, table, 16), None
    for k in range(1, curve.n):
        point = curve.add(point, curve.base)
        assert machine.run(Operation.MUL_BASE, {Slot.K: k}) == (Status.OK, point), k


@pytest.mark.parametrize("method", ["hamburg", "xonly"])
@pytest.mark.parametrize("curve", [toy_prime_curve(7), toy_prime_curve(17)], ids=["7", "17"])
def test_every_verification(curve, method):
    """Sums double and cancel, u1 is zero, and r + n or r itself lies beyond p."""
    machine, n = loaded(curve, CombTable(2, 1, 3), 8, method=method), curve.n
    command = Operation.VERIFY.on("prime")
    for d, e, r, s in itertools.product((1, 2, n - 1), (0, 3), range(1, n), range(1, n)):
        public = curve.multiply(d, curve.base)
        status, _ = machine.run(Operation.VERIFY, command.place([public, e, (r, s)]))
        assert (status == Status.OK) == signatures.ecdsa_verify(curve, public, e, r, s)


@pytest.mark.parametrize("bits", [192, 224, 255, 256, 384, 448, 521])
@pytest.mark.parametrize("entries", [32, 256])
def test_the_shape_suits_a_curve_of_full_length(bits, entries):
    table = CombTable.best(bits, entries)
    assert table.entries <= entries and table.digits >= bits
    assert table.least_order <= 1 << bits - 1
