"""With masking, a slot signs from shares and a random nonce, and blinds XDH."""

import itertools
from random import Random

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils
from marks import full

from curvesmith.arith import signatures
from curvesmith.arith.toy import toy_edwards_curve, toy_prime_curve
from curvesmith.designs import registry
from curvesmith.device.coprocessor import open_coprocessor
from curvesmith.export.store import compiled, native_rtl
from curvesmith.interface import registers as reg
from curvesmith.interface.commands import Operation, Slot, Status
from curvesmith.interface.keys import KeyUse
from curvesmith.measure.security import leakage

HARDENED = {"keys": 2, "key_port": "on", "countermeasures": "all"}


def hardened(design, curve, **settings):
    return open_coprocessor(registry.resolve(design, curve, HARDENED | settings))


@pytest.mark.parametrize(
    ("design", "p", "defences"),
    [
        ("fast", 32749, "masking"),
        full("fast", 65519, "all"),
        full("pipelined", 32749, "all"),
        full("tiny", 32749, "all"),
    ],
)
def test_blinded_xdh_is_rfc_7748s_on_the_curve_and_its_twist(design, p, defences):
    curve, rng = toy_edwards_curve(p), Random(0)
    size = curve.coordinate_bytes
    with hardened(design, curve, ops="xdh", countermeasures=defences) as core:
        cycles = set()
        for u in (0, 1, p - 1, p, *rng.sample(range(1 << 16), 40)):
            if u % 4 == 0:
                core.key_port(0, "xdh", scalar := rng.randbytes(size))
                core.key_public(0)
            shared = curve.edwards.xdh(int.from_bytes(scalar, "little"), u)
            outcome = core.key_xdh(0, u.to_bytes(size, "little"))
            expected = (Status.OK, (shared.to_bytes(size, "little"),))
            assert outcome[:2] == (expected if shared else (Status.BAD_POINT, ()))
            cycles |= {outcome.cycles} if shared else set()
        assert len(cycles) == 1


@pytest.fixture(params=[("fast", 65521), full(("pipelined", "P-192"))], ids=str)
def signer(request):
    design, curve = request.param
    is_toy = isinstance(curve, int)
    settings = {"ops": "sign,sm2_sign", "countermeasures": "masking" if is_toy else "all"}
    with hardened(design, toy_prime_curve(curve) if is_toy else curve, **settings) as core:
        yield core


def nonce_of(core, d, digest):
    curve, (r, s) = core.curve, core.key_sign(0, digest).results
    e = signatures.digest_to_int(curve, digest)
    assert signatures.ecdsa_verify(curve, curve.multiply(d, curve.base), e, r, s)
    return (e + r * d) * pow(s, -1, curve.n) % curve.n


@pytest.mark.parametrize("word", [0, 2**32 - 1])
def test_a_stuck_source_neither_repeats_nor_reveals_a_nonce(signer, word):
    """Firmware replays the same steps from each reset, once with a key that it knows."""
    signer.transport.randomness, nonces = itertools.repeat(word), []
    for d, digest in ((5, b"\1\1"), (6, b"\1\1"), (5, b"\2\1")):
        signer.reset()
        signer.key_port(0, "sign", d)
        nonces += [nonce_of(signer, d, digest) for _ in range(3)]
    assert len(set(nonces)) == len(nonces)


def test_an_abort_cannot_replay_a_nonce_that_the_engine_has_had(signer):
    signer.transport.randomness = itertools.repeat(0)
    signer.key_import(0, "sign", 5)
    first, cycles = signer.key_sign(0, bytes(2))[1:]
    signer.key_import(0, "sign", 5)
    port, operands = signer.transport.port, {Slot.KEY_SLOT: 0, Slot.KEY_USE: KeyUse.SIGN}
    signer.transport.start(Operation.KEY_SIGN, operands)
    while port.read(reg.CYCLES.address).data < cycles - 1000:
        if port.read(reg.STATUS.address).data & reg.HUNGRY.mask:
            port.write(reg.STREAM.address, 0)
        port.tick(20)
    signer.transport.abort()
    assert signer.key_sign(0, bytes(2)).results not in (first, ())


def test_sm2(signer):
    curve = signer.curve
    public = signer.key_import(1, "sm2_sign", 7).results
    assert signatures.sm2_verify(curve, public, 9, *signer.key_sign(1, b"\x09", sm2=True).results)
    signer.key_import(1, "sm2_sign", curve.n - 1)
    assert signer.key_sign(1, b"\x09", sm2=True).status is Status.BAD_SCALAR


@pytest.mark.full
@pytest.mark.parametrize(
    ("design", "name"), [("pipelined", "P-256"), ("fast", "P-192"), ("tiny", "P-192")]
)
def test_ecdsa_on_a_real_curve(design, name):
    curve = {"P-256": ec.SECP256R1(), "P-192": ec.SECP192R1()}[name]
    key, digest = ec.derive_private_key(2**190 - 11, curve), bytes(range(32))
    with hardened(design, name, ops="sign") as core:
        core.key_port(0, "sign", key.private_numbers().private_value)
        outcome = core.key_sign(0, digest)
    scheme = ec.ECDSA(utils.Prehashed(hashes.SHA256()))
    key.public_key().verify(utils.encode_dss_signature(*outcome.results), digest, scheme)
    assert design != "pipelined" or outcome.cycles <= 48_000


@pytest.mark.full
@pytest.mark.parametrize(("design", "defences"), [("pipelined", "all"), ("fast", "masking")])
def test_ed25519(design, defences):
    seed, found = bytes(range(32)), set()
    public = ed25519.Ed25519PrivateKey.from_private_bytes(seed).public_key()
    settings = {"ops": "eddsa_sign,eddsa_verify", "countermeasures": defences}
    with hardened(design, "Ed25519", **settings) as core:
        core.transport.randomness = itertools.repeat(0)
        assert core.key_import(1, "eddsa_sign", seed).results == (public.public_bytes_raw(),)
        modes = ({}, {"context": b"c"}, {"prehash": True})
        for message, mode in ((b"other", {}), *((b"text", mode) for mode in modes)):
            core.key_port(0, "eddsa_sign", seed)  # Each first signature has the same state.
            for _ in range(2):
                (signature,) = core.key_eddsa_sign(0, message, **mode).results
                found.add(signature[:32])
            verdict = core.eddsa_verify(public.public_bytes_raw(), message, signature, **mode)
            assert verdict.status is Status.OK
            if not mode:
                public.verify(signature, message)
        assert len(found) == 8 and core.key_public(0).results == core.key_public(1).results


@pytest.mark.full
def test_bip_340_and_recovery():
    with hardened("pipelined", "secp256k1", ops="sign,recover,schnorr_sign,schnorr_verify") as core:
        parities = set()
        for d in range(4, 8):
            x, y = core.key_import(0, "schnorr_sign", d).results
            (signature,) = core.key_schnorr_sign(0, b"text").results
            assert core.schnorr_verify(x.to_bytes(32), b"text", signature).status is Status.OK
            parities.add(y % 2)
        assert parities == {0, 1}
        public = core.key_import(1, "sign", 9).results
        r, s, recovery_id = core.key_sign(1, bytes(range(32)), recoverable=True).results
        assert core.recover(bytes(range(32)), (r, s), recovery_id).results == public


@pytest.mark.full
@pytest.mark.parametrize(("curve", "op"), [("P-256", "sign"), ("Curve25519", "eddsa_sign")])
def test_a_whole_signature_leaks_only_when_the_masks_are_constant(curve, op):
    spec = registry.resolve("pipelined", curve, {"keys": 4, "ops": op, "countermeasures": "all"})
    for is_constant in (False, True):
        plan = leakage.Plan(40, f"key_{op}", constant_randomness=is_constant)
        figures = leakage.assess(compiled(spec), native_rtl(spec), plan).figures
        assert [(w["start"], w["end"]) for w in figures["windows"]] == [(0, figures["cycles"])]
        assert figures["leaks"] == is_constant
