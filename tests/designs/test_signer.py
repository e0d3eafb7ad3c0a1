"""A public key that is built into the core, and the command `verify_signer`."""

import json
import shlex
from dataclasses import replace
from random import Random

import pytest
from marks import full

from curvesmith.arith import signatures
from curvesmith.arith.toy import toy_prime_curve
from curvesmith.backends.curve_slots import CurveSlot
from curvesmith.designs.files import choose, parse_assignments
from curvesmith.device.coprocessor import open_coprocessor
from curvesmith.errors import InputError
from curvesmith.export.bundle import Bundle
from curvesmith.formats import keys
from curvesmith.formats.catalogue import find_curve
from curvesmith.formats.encoding import encode_point
from curvesmith.interface.commands import Operation, Status

P256, TOY, D = find_curve("P-256"), toy_prime_curve(2**7 - 1, a=0), 45
KEY = P256.multiply(D, P256.base)


def digits(curve):
    return encode_point(curve, curve.multiply(D, curve.base)).hex()


def running(description, curve):
    design, *settings = description.split()
    settings = parse_assignments(settings) | {"signer": digits(curve)}
    return open_coprocessor(choose(design, curve, settings)[0])


@pytest.mark.parametrize(
    "description",
    [
        "compact ops=verify_signer",
        "pipelined multipliers=16 ops=mul",
        full("compact ops=mul table=auto inverter=divstep"),
        full("compact ops=verify_signer countermeasures=checks"),
        full("fast ops=mul table=auto"),
        full("fast ops=mul countermeasures=blinding"),
        full("fast ops=verify_signer countermeasures=checks"),
        full("pipelined multipliers=16 ops=mul reduction=generic"),
        full("pipelined multipliers=16 ops=mul reduction=generic table=none"),
        full("pipelined multipliers=16 ops=verify_signer countermeasures=checks"),
        full("pipelined ops=mul contexts=auto"),
    ],
)
def test_every_r_on_a_toy_curve(description):
    """Among them sums that double and cancel, and a digest of zero."""
    curve, rng, n = TOY, Random(0), TOY.n
    public, accepted = curve.multiply(D, curve.base), 0
    with running(description, curve) as device:
        for r in range(n + 1):
            e = (0, r * D % n, -r * D % n, rng.randrange(n))[r % 4]
            made = signatures.ecdsa_sign(curve, D, e, r % (n - 1) + 1) or (1, 0)
            for signature in (made, (r, rng.randrange(n))):
                is_good = signatures.ecdsa_verify(curve, public, e, *signature)
                status = device.run(Operation.VERIFY_SIGNER, e, signature).status
                assert status == (Status.OK if is_good else Status.BAD_SIGNATURE), (e, signature)
                accepted += is_good
            if r % 16 == 1 and device.has(Operation.MUL):  # The key's bank does not stay open.
                assert device.mul(r).results == curve.multiply(r, curve.base)
    assert accepted > n // 2


def test_no_other_curve_or_base_point_stands_in():
    """With the key as the base point, its private key would be 1."""
    swapped = replace(TOY, **dict(zip(("gx", "gy"), TOY.multiply(D, TOY.base), strict=True)))
    negated, signature = replace(TOY, gy=127 - TOY.gy), signatures.ecdsa_sign(TOY, D, 9, 5)
    with running("compact ops=verify_signer", TOY) as device:
        for curve in (swapped, negated, toy_prime_curve(103), toy_prime_curve(31), TOY):
            device.load_curve(curve)
            status = device.run(Operation.VERIFY_SIGNER, 9, signature).status
            assert status == (Status.OK if curve is TOY else Status.UNSUPPORTED)


@pytest.mark.parametrize(
    "description",
    [
        "compact ops=verify_signer",
        full("compact ops=verify_signer countermeasures=checks"),
        full("fast ops=mul table=auto"),
        full("pipelined multipliers=16 ops=mul reduction=generic"),
    ],
)
def test_no_derived_constant_stands_in(description):
    """`load_curve` takes slots that only agree with each other. With R^2 = 0 modulo another n,
    the two scalars would not depend on the digest."""
    signature = signatures.ecdsa_sign(TOY, D, 9, 5)
    with running(description, TOY) as device:
        own, loaded = device.core.curve_image(TOY), 0
        moduli = {slot: TOY.n if slot > CurveSlot.UNIT else TOY.field.p for slot in own}
        changes = [{slot: own[slot] + step} for slot in own for step in (1, 16, moduli[slot])]
        changes += [{CurveSlot.N_ONE: 0, CurveSlot.N_SQUARE: 0}, {}]
        for change in changes:
            if device.execute(Operation.LOAD_CURVE, own | change).status == Status.OK:
                status, loaded = (
                    device.run(Operation.VERIFY_SIGNER, 9, signature).status,
                    loaded + 1,
                )
                assert status == (Status.UNSUPPORTED if change else Status.OK), change
    assert loaded > 5


def test_a_request_names_no_key():
    r, s = signatures.ecdsa_sign(TOY, D, signatures.digest_to_int(TOY, b"\x40"), 5)
    request = {"op": "verify_signer", "r": f"{r:x}", "s": f"{s:x}", "digest": "40"}
    with running("compact ops=verify_signer", TOY) as device:
        assert device.request(request)["status"] == "ok"
        assert device.verify_signer(b"\x40", (r, s)).status == Status.OK
        assert "built-in key" in device.request(request | {"qx": "1", "qy": "2"})["message"]


def test_every_form_of_a_key_gives_one_core_and_build_covers_it(tmp_path):
    keys.write_public_key(tmp_path / "key.pem", P256, KEY)
    keys.write_public_key(tmp_path / "key.der", P256, KEY)
    keys.write_private_key(tmp_path / "private.pem", P256, D, KEY)
    (tmp_path / "core.toml").write_text('format = 2\ndesign = "fast"\nsigner = "key.pem"')
    spec = choose(tmp_path / "core.toml")[0]
    assert spec.signer == KEY and spec.names("ops")[-1] == "verify_signer"
    short = "0x" + encode_point(P256, KEY, compressed=True).hex().upper()
    for form in (tmp_path / "key.der", tmp_path / "private.pem", digits(P256), short):
        assert choose("fast", None, {"signer": form})[0] == spec
    other = choose("fast", None, {"signer": encode_point(P256, P256.negate(KEY)).hex()})[0]
    assert len({spec.build, other.build, choose("fast")[0].build}) == 3


@pytest.mark.parametrize(
    ("design", "curve", "settings", "cause"),
    [
        ("fast", "P-256", {"signer": digits(P256)[:-1] + "0"}, "no point of P-256"),
        ("fast", "P-384", {"signer": digits(P256)}, "65 bytes"),
        ("fast", "P-256", {"signer": "absent.pem"}, "cannot read"),
        ("fast", "Curve25519", {"signer": digits(P256)}, "key of ECDSA"),
        ("fast", "P-256", {"ops": "verify_signer"}, "set signer=FILE"),
        ("tiny", "P-256", {"ops": "verify_signer"}, "only compact, fast and pipelined"),
    ],
)
def test_what_is_refused(design, curve, settings, cause):
    with pytest.raises(InputError, match=cause):
        choose(design, curve, settings)


def test_the_bundle_holds_the_key_and_needs_no_file_to_be_made_again(tmp_path):
    keys.write_public_key(tmp_path / "key.pem", P256, KEY)
    bundle = Bundle(*choose("compact", None, {"signer": tmp_path / "key.pem", "ops": "validate"}))
    assert f"signer={digits(P256)}" in shlex.split(bundle.command)
    assert digits(P256) in json.dumps(bundle.manifest()["settings"])
    assert f"{KEY[0]:064x}" in bundle.files()["datasheet.md"]
    answers = [each for each in bundle.known_answers if each.command.name == "verify_signer"]
    assert {each.status for each in answers} == {Status.OK, Status.BAD_SIGNATURE}
