"""Subroutines on points (X : Y : Z) of a prime curve, with x = X/Z and y = Y/Z."""

from curvesmith.compiler.traced import Traced
from curvesmith.compiler.tracer import Tracer
from curvesmith.formulas import prime
from curvesmith.programs.groups.base import Affine
from curvesmith.programs.groups.comb import Point


def complete_sum(t: Tracer, first: Point, second: Point) -> Point:
    def add(*both: Traced) -> Point:
        return prime.complete_add(both[:3], both[3:], t.parameter("a"), t.parameter("b"))

    return t.function("complete_add", add, *first, *second)


def from_jacobian(point: Point) -> Point:
    x, y, z = point
    return [x * z, y, z.square() * z]


def to_affine(t: Tracer, point: Point) -> Affine:
    def divide(x: Traced, y: Traced, z: Traced) -> Point:
        inverse = z.inverse()
        return [x * inverse, y * inverse]

    x, y = t.function("to_affine", divide, *point)
    return x, y
