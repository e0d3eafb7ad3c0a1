"""The prime-field formulae against the affine group law, on every case of small curves."""

import itertools

import pytest

from curvesmith.arith.toy import affine_points, toy_prime_curve
from curvesmith.formulas import prime
from curvesmith.formulas.prime_ladders import Hamburg, XOnly

CURVES = [toy_prime_curve(p, seed=seed) for p in (7, 13, 31, 43) for seed in (0, 1)]
CURVES += [toy_prime_curve(37, a=-3), toy_prime_curve(43, a=0)]
CURVES = [curve for curve in CURVES if curve.n > 3]
each_curve = pytest.mark.parametrize("curve", CURVES, ids=lambda curve: curve.name)


def lifted(curve, point, z=3):
    x, y = map(curve.field, point)
    return x * z**2, y * z**3, curve.field(z)


def flattened(point):
    x, y, z = point
    if z == 0:
        return None
    scale = z.inverse()
    return (x * scale.square()).value, (y * scale.square() * scale).value


def climb(curve, make_ladder, k, point):
    padded = k + curve.n if (k + curve.n) >> curve.n.bit_length() else k + 2 * curve.n
    ladder = make_ladder(curve, tuple(map(curve.field, point)))
    state = ladder.start()
    for bit in map(int, f"{padded:b}"[1:]):
        double, total, carried = ladder.step(state, lambda *slots, bit=bit: slots[bit])
        state = (total, double, carried) if bit else (double, total, carried)
    return tuple(coordinate.value for coordinate in ladder.recover(state))


def hamburg(curve, point):
    return Hamburg(point, curve.field(curve.a), lambda u, v: u if point[0] == 0 else v)


def xonly(curve, point):
    return XOnly(point, curve.field(curve.a), curve.field(curve.b))


def test_some_curve_has_a_point_with_x_zero():
    assert any(curve.lift_x(0) for curve in CURVES)


@each_curve
@pytest.mark.parametrize("make_ladder", [hamburg, xonly])
def test_ladder_on_every_point_and_ordinary_scalar(curve, make_ladder):
    for point, k in itertools.product(affine_points(curve), range(2, curve.n - 2)):
        assert climb(curve, make_ladder, k, point) == curve.multiply(k, point)


@each_curve
def test_residual_vanishes_only_on_the_curve(curve):
    a, b = curve.field(curve.a), curve.field(curve.b)
    for point in itertools.product(range(curve.field.size), repeat=2):
        residual = prime.curve_residual(tuple(map(curve.field, point)), a, b)
        assert (residual == 0) == curve.contains(point)


@each_curve
def test_jacobian_law_and_its_exceptions(curve):
    for first, second in itertools.product(affine_points(curve), repeat=2):
        total, rise = prime.add_affine(lifted(curve, first), tuple(map(curve.field, second)))
        if first == second:
            assert total[2] == 0 and rise == 0
            total = prime.double(lifted(curve, first), curve.field(curve.a))
        elif first[0] == second[0]:
            assert rise != 0
        assert flattened(total) == curve.add(first, second)


@each_curve
def test_rescaled_points_double_on_the_isomorphic_curve(curve):
    z = curve.field(5)
    (point,), a = prime.rescale([tuple(map(curve.field, curve.base))], curve.field(curve.a), z)
    x, y, denominator = prime.double((*point, curve.field(1)), a)
    assert flattened((x, y, denominator * z)) == curve.multiply(2, curve.base)
