"""Wenger and Hutter's own inverter and integer multiplier."""

import random

import pytest
from marks import full

from curvesmith.arith import signatures
from curvesmith.arith.toy import toy_binary_curve, toy_prime_curve
from curvesmith.backends.tiny.model import Model
from curvesmith.designs import registry
from curvesmith.device.coprocessor import open_coprocessor
from curvesmith.errors import InputError
from curvesmith.interface.commands import Operation, Status
from curvesmith.measure import workload


def resolve(curve, settings):
    return registry.resolve("tiny", curve, dict(pair.split("=") for pair in settings.split()))


@pytest.mark.parametrize(
    ("curve", "settings"),
    [
        (toy_binary_curve(5), "inverter=kaliski integers=mac8"),
        (toy_prime_curve(31, seed=1), "inverter=kaliski method=coz"),
        full(toy_prime_curve(31), "inverter=kaliski"),
        full(toy_prime_curve(61), "inverter=kaliski countermeasures=all"),
        full(toy_binary_curve(7, 6), "integers=mac8 countermeasures=all"),
    ],
)
def test_every_scalar(curve, settings):
    spec = resolve(curve, f"hash=none {settings}")
    with open_coprocessor(spec) as device:
        assert any("kaliski" in each for each in device.core.warnings) == ("kaliski" in settings)
        for k in range(1, curve.n):
            d, e = curve.n - k, 3 * k % curve.n
            public, pair = curve.multiply(d, curve.base), signatures.ecdsa_sign(curve, d, e, k)
            assert device.mul(d).results == public
            assert device.run(Operation.SIGN, k, d, e).results == (pair or ())
            assert not pair or device.run(Operation.VERIFY, public, e, pair).status == Status.OK


@pytest.mark.parametrize("curve", ["c2tnb191v1", "B-163"])
def test_the_bytewise_product_at_its_extremes(curve):
    spec = resolve(curve, "integers=mac8 ops=sign hash=none")
    image, n = registry.build(spec).make_engine.args[0], spec.curve.n
    radix, rng = 1 << 16 * image.machine.words, random.Random(0)
    for a, b in ((n - 1, radix - 1), (0, 1), (rng.randrange(n), rng.randrange(radix))):
        model = Model(image)
        model.pointers = {"d": 0, "a": 1, "b": 2}
        for slot, number in enumerate((radix - 1, a, b)):
            model.write(slot, number)
        model.run(image.labels["order_mul"])
        assert model.read(0) < 2 * n and model.read(0) * radix % n == a * b % n


@pytest.mark.full
@pytest.mark.parametrize(
    ("curve", "settings"), [("P-192", ""), ("P-256", ""), ("c2tnb191v1", "integers=mac8")]
)
def test_on_real_curves(curve, settings):
    with open_coprocessor(resolve(curve, f"inverter=kaliski {settings}")) as device:
        for op in ("mul", "sign", "verify"):
            assert workload.perform(device, workload.job(device.core, op))


def test_a_prime_curve_has_no_use_for_mac8():
    with pytest.raises(InputError, match="for binary curves"):
        registry.build(resolve("P-192", "integers=mac8"))
