"""Inversion-free genus-2 formulae on (U1, U0, V1, V0, Z), for weight-2 divisors.

A result has Z = 0 exactly when the step was not generic or an input had Z = 0, so one test at the
end of a multiplication finds any exception.
"""

from curvesmith.formulas.genus2 import Coefficients, Element, Mumford, compose_differences

Projective = tuple[Element, Element, Element, Element, Element]


def add(first: Projective, second: Projective) -> Projective:
    """40M + 3S, or 32M + 3S when the first Z is the constant 1."""
    za, zc = first[4], second[4]
    z = za * zc
    e1, e0, f1, f0 = (each * za for each in second[:4])
    z1, z2, w1, w0 = (x * zc + y for x, y in zip(first[:4], (e1, e0, f1, f0), strict=True))
    _, _, z3, _, _, r, unscaled_s1, s0 = compose_differences(first[:4], z1, z2, w1, w0, za)
    s1 = unscaled_s1 * za
    ss, rr, g = s1.square(), r.square(), s1 * z
    n, k, h, t = g * s1, g * r, g * s0, z1 * rr
    ell = k * ss
    p1 = (z1 + z) * (ss + rr) + (t + n)
    p0 = z * s0.square() + (z3 * (ss if s1 is unscaled_s1 else s1 * unscaled_s1) + (k + t))
    y1, y0 = e1 * ss + p1, e0 * ss + p0
    z_sum = k * n
    v1 = n * y0 + (y1 * (h + p1) + (ell * f1 + z_sum))
    return k * p1, k * p0, v1, h * y0 + (y1 * p0 + ell * f0), z_sum


def double(divisor: Projective, f: Coefficients) -> Projective:
    """14M + 9S, and the products by the curve's coefficients."""
    a1, a0, b1, b0, z = divisor
    zz, n = z.square(), a0.square()
    d, y = f.f0 * zz + b0.square(), f.f3 * zz + a1.square()
    q, w, yd = zz * d, n * zz, y * d
    qq, ww, mixed = q.square(), w.square(), yd + w
    e = d * qq
    p0 = (f.f3 * q + mixed) * q + (y * n).square()
    z_double = q * qq
    v1 = w * (yd * mixed + ww) + (b1.square() * e + f.f2 * z_double)
    return ww * q, p0 * q, v1, mixed * p0 + (n * e + f.f1 * z_double), z_double


def paper_add(first: Projective, second: Projective) -> Projective:
    """Table 1 of Kim et al. (ETRI Journal, 2008). 45M + 5S."""
    (a1, a0, b1, b0, za), zc = first, second[4]
    z = za * zc
    e1, e0, f1, f0 = (each * za for each in second[:4])
    z1, z2, w0, w1 = a1 * zc + e1, a0 * zc + e0, b0 * zc + f0, b1 * zc + f1
    z3 = a1 * z1 + z2 * za
    r = z2 * z3 + z1.square() * a0
    w2, w3 = z3 * w0, z1 * w1
    s1, s0 = (z3 + za * z1) * (w0 + w1) + (w3 * (a1 + za) + w2), a0 * w3 + w2
    rz, s2, s3 = z * r, s0 * z, s1 * z
    ra, s3_squared, s, sa = rz * s3, s3.square(), s2 * s1, s3 * s1
    l2, l0 = sa * e1, s * e0
    l1 = (sa + s) * (e1 + e0) + (l2 + l0)
    p0 = s1.square() * z1 * (z1 + e1) + (z2 * sa + (rz * (r * z1 + s3) + s2.square()))
    p1 = sa * z1 + rz.square()
    l3, rb = s2 * s3 + (l2 + p1), ra * sa
    v1 = p1 * l3 + (s3_squared * (p0 + l1) + rb * (f1 + z))
    return ra * p1, ra * p0, v1, p0 * l3 + (s3_squared * l0 + rb * f0), ra * s3_squared


def paper_double(divisor: Projective, f: Coefficients) -> Projective:
    """Table 2 of Kim et al., for f3 = f2 = 0 only. 31M + 7S."""
    a1, a0, b1, b0, z = divisor
    w1, w3 = a1.square(), a1 * z
    k0 = a1 * w1 + z * (z * b1 + b1.square())
    w4, w5 = k0 * w3, w1 * z
    s3 = (w3 + z) * (k0 + w1) + ((a1 + 1) * w5 + w4)
    s1, s0, r = s3 * z, z * a0 * w5 + w4, z.square().square() * a0
    ra, s1_squared, s4, s5 = r * s1, s1.square(), s3 * s1, s0 * s3
    l2, l0, rb = a1 * s4, a0 * s5, ra * s4
    l1 = (s4 + s5) * (a1 + a0) + (l2 + l0)
    p0, p1 = r * s3 * z + s0.square(), r.square()
    l3, z_double = s5 * z + (l2 + p1), s1_squared * ra
    v1 = p1 * l3 + (s1_squared * (p0 + l1) + (rb * b1 + z_double))
    return ra * p1, ra * p0, v1, p0 * l3 + (s1_squared * l0 + rb * b0), z_double


def to_affine(divisor: Projective) -> Mumford:
    """I + 4M."""
    inverse = divisor[4].inverse()
    u1, u0, v1, v0 = (each * inverse for each in divisor[:4])
    return u1, u0, v1, v0
