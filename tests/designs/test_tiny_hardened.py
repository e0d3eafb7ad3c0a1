"""The design `tiny` with countermeasures, and what a command leaves behind."""

import itertools
import random

import pytest
from marks import full

from curvesmith.arith import signatures
from curvesmith.arith.toy import toy_binary_curve, toy_prime_curve
from curvesmith.designs import registry
from curvesmith.device.coprocessor import open_coprocessor
from curvesmith.device.transports.registers import random_words
from curvesmith.export.store import compiled, native_rtl
from curvesmith.formats.catalogue import find_curve
from curvesmith.interface.commands import Operation, Slot, Status
from curvesmith.measure import workload
from curvesmith.measure.security.probe import ProbedDevice
from curvesmith.programs.countermeasures import NAMES

PRIME, BINARY = toy_prime_curve(251), toy_binary_curve(7, cofactor=4)
each_field = pytest.mark.parametrize("curve", [PRIME, BINARY], ids=["prime", "binary"])


def spec_of(curve, countermeasures, **settings):
    return registry.resolve("tiny", curve, {"countermeasures": countermeasures, **settings})


def probed(spec):
    return ProbedDevice(compiled(spec), native_rtl(spec))


@pytest.mark.parametrize(
    "spec",
    [spec_of(PRIME, "all"), spec_of(BINARY, "all"), full(spec_of(PRIME, "all", method="coz"))]
    + [full(spec_of(curve, name)) for curve in (PRIME, BINARY) for name in NAMES],
    ids=lambda spec: f"{spec.curve.family} {','.join(spec.names('countermeasures'))}",
)
def test_every_scalar_under_many_blinds(spec):
    device, curve, rng = open_coprocessor(spec), spec.curve, random.Random(1)
    sources = [random_words(1), random_words(2), itertools.repeat(0), itertools.repeat(2**32 - 1)]
    for device.transport.randomness, k in itertools.product(sources, range(1, curve.n)):
        product = curve.multiply(k, curve.base)
        assert device.mul(k) == (Status.OK, product, device.core.cycles[Operation.MUL])
        if k % 8 > 1:
            continue
        shared = curve.multiply(curve.h, product)
        assert device.ecdh(k, curve.base, cofactor=True).results == shared[:1]
        d, e = rng.randrange(1, curve.n), rng.getrandbits(curve.n.bit_length())
        outcome = device.execute(Operation.SIGN, {Slot.D: d, Slot.E: e, Slot.K: k})
        signature = signatures.ecdsa_sign(curve, d, e, k)
        assert outcome[:2] == ((Status.OK, signature) if signature else (Status.RETRY, ()))
    for op in spec.names("ops"):
        assert workload.perform(device, workload.job(device.core, op))


@pytest.mark.full
@pytest.mark.parametrize("name", ["P-192", "c2tnb191v1", "P-256", "B-163"])
def test_extreme_scalars_and_randomness_at_full_size(name):
    device, curve = open_coprocessor(spec_of(name, "all")), find_curve(name)
    modulus = [curve.field.modulus >> 32 * at & 0xFFFFFFFF for at in range(-(-curve.bits // 32))]
    sources = [random_words(1), itertools.repeat(2**32 - 1), itertools.cycle(modulus)]
    for device.transport.randomness, k in itertools.product(
        sources, (1, 2, 3, curve.n - 2, curve.n - 1)
    ):
        assert device.mul(k).results == curve.multiply(k, curve.base)


@each_field
@pytest.mark.parametrize("abort_after", [None, 0.3, 0.9])
@pytest.mark.parametrize("countermeasures", ["none", full("all")])
def test_no_secret_outlives_its_command(curve, abort_after, countermeasures):
    """Keys and nonces that differ, but give one signature, must leave every bit the same."""
    e, k = 9, 5
    r, s = signatures.ecdsa_sign(curve, 7, e, k)
    other_key, states = (-s * k - e) * pow(r, -1, curve.n) % curve.n, set()
    for d, nonce in ((7, k), (other_key, curve.n - k)):
        with probed(spec_of(curve, countermeasures, ops="sign")) as device:
            device.transport.start(Operation.SIGN, {Slot.D: d, Slot.E: e, Slot.K: nonce})
            if abort_after:
                device.transport.port.tick(int(abort_after * device.core.cycles[Operation.SIGN]))
                device.transport.abort()
            else:
                assert device.transport.wait([1] * 64) == Status.OK
                assert device.transport.read_result(Slot.RESULT1) == s
            states.add(device.save())
    assert len(states) == 1
