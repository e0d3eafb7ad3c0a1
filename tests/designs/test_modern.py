"""XDH, EdDSA, BIP 340 and recovery on the Verilog. tests/programs has every input of toy curves."""

from random import Random

import pytest
from marks import full

from curvesmith import InputError, Status
from curvesmith.arith.references import example
from curvesmith.arith.toy import toy_edwards_curve, toy_prime_curve
from curvesmith.designs import registry
from curvesmith.device import self_check
from curvesmith.device.coprocessor import open_coprocessor
from curvesmith.device.vectors import check
from curvesmith.export.bundle import Bundle
from curvesmith.formats.catalogue import EDWARDS_CURVES, find_curve
from curvesmith.formats.vector_files import read_vectors
from curvesmith.interface.commands import Operation, Slot

WALLET = "ops=sign,recover,schnorr_sign,schnorr_verify"
EVERY_OP = "ops=all,recover,schnorr_sign,schnorr_verify,xdh,eddsa_public,eddsa_sign,eddsa_verify"
UNITS = "inverter=divstep table=auto"
HARDENED = "countermeasures=all"
TLS = "compact P-256 word=32 ops=sign,verify,xdh,eddsa_verify"
TWISTED, UNTWISTED, PRIME = toy_edwards_curve(32749), toy_edwards_curve(251), toy_prime_curve(251)


def spec_of(description, curve):
    design, *settings = description.split()
    return registry.resolve(design, curve, dict(each.split("=") for each in settings))


@pytest.mark.parametrize("curve", EDWARDS_CURVES, ids=lambda curve: curve.name)
def test_every_form_of_a_named_curve_has_a_base_of_order_n(curve):
    form = curve.edwards
    assert curve.contains(curve.base) and curve.multiply(curve.n, curve.base) is None
    assert form.decode(form.encode(form.base)) == form.base
    assert form.multiply(curve.n, form.base) == (0, 1)
    assert all(find_curve(name.upper()) is curve for name in curve.aliases)


@pytest.mark.parametrize(
    ("description", "curve"),
    [
        (f"compact word=8 {UNITS}", TWISTED),
        (f"compact word=8 {WALLET} countermeasures=all", PRIME),
        *(
            full(f"{design} {extra}", curve)
            for design in ("compact", f"fast {UNITS}", "pipelined", "tiny")
            for curve, ops in ((TWISTED, ""), (UNTWISTED, ""), (PRIME, WALLET))
            for extra in (ops, f"{ops} countermeasures=all")
        ),
    ],
    ids=lambda each: getattr(each, "name", each),
)
def test_right_and_in_constant_time_on_toy_curves(description, curve):
    with open_coprocessor(spec_of(description, curve)) as device:
        for command in (each for each in device.core.commands if each.operands):
            rng, cycles = Random(0), device.core.cycles[command.operation]
            assert cycles or command.name in ("eddsa_verify", "schnorr_verify", "recover")
            for _ in range(25):
                operands, results = example(command, curve, rng)
                outcome = device.run(command.operation, *operands)
                assert outcome[:2] == (Status.OK, tuple(results)), command.name
                assert cycles in (None, outcome.cycles), command.name


@pytest.mark.parametrize(
    ("description", "files", "stride"),
    [
        ("pipelined Curve25519", "xdh eddsa", 4),
        *(
            full(f"{design} {curve} {extra}", files, 1)
            for design, extras in (("pipelined", ("", HARDENED)), ("fast", ("", HARDENED, UNITS)))
            for curve, files in (
                ("Curve25519", "xdh eddsa"),
                ("Curve448", "xdh eddsa"),
                (f"secp256k1 {WALLET}", "secp256k1"),
            )
            for extra in extras
        ),
        full(f"compact Curve25519 {UNITS}", "xdh eddsa", 1),
        full("compact Curve25519 countermeasures=all", "xdh eddsa", 5),
        full(f"compact secp256k1 {WALLET} countermeasures=all", "secp256k1", 5),
    ],
)
def test_published_vectors(description, files, stride, shared, simulated):
    device = simulated(description)
    vectors = read_vectors(*(shared / "vectors" / f"{name}.json" for name in files.split()))
    own = [each for each in vectors if each.record["curve"] == device.curve.name][::stride]
    tally = check(device, own)
    assert (tally.failures, tally.passed) == ([], len(own))


@pytest.mark.parametrize("curve", ["Curve25519", full("Curve448")])
def test_disputed_signatures_get_the_safe_verdict(curve, vectors, simulated):
    device = simulated(f"pipelined {curve}")
    records = [record for record in vectors("eddsa_disputed") if record["curve"] == curve]
    statuses = [device.request(record["request"])["status"] for record in records]
    assert records and statuses == [record["safe"] for record in records]


@pytest.mark.parametrize(
    "description",
    [
        "pipelined Curve25519",
        full(f"fast Curve25519 {UNITS}"),
        full(f"fast Curve448 {UNITS} ops=eddsa_verify"),  # It has a walk for each of two curves.
    ],
)
def test_challenges_at_the_limits_of_half_size_scalars(description, simulated):
    """Zero, the longest partial quotients and the most of them. No wrong S may pass."""
    device = simulated(description)
    for curve in EDWARDS_CURVES[: 1 + ("448" in description)]:
        if device.core.curve_image:
            device.load_curve(curve)
        form, n, half = curve.edwards, curve.n, 1 << (curve.n.bit_length() + 1) // 2
        key, r = (form.encode(form.multiply(k, form.base)) for k in (7, 11))
        for k in (0, half - 1, half + 1, n // 2, n * 0x9E3779B97F4A7C15 >> 64, n - 1):
            for wrong, status in enumerate((Status.OK, Status.BAD_SIGNATURE)):
                signature = r, (11 + 7 * k + wrong) % n
                outcome = device.run(Operation.EDDSA_VERIFY, key, (k, 0), signature)
                assert outcome.status == status and outcome.cycles <= device.core.cycle_limit


@pytest.mark.full
@pytest.mark.parametrize(
    ("curve", "last"),
    [
        ("Curve25519", "684cf59ba83309552800ef566f2f4d3c1c3887c49360e3875f2eb94d99532c51"),
        (
            "Curve448",
            "aa3b4749d55b9daf1e5b00288826c467274ce3ebbdd5c17b975e09d4af6c67cf10d087202db88286"
            "e2b79fceea3ec353ef54faa26e219f38",
        ),
    ],
)
def test_the_thousand_iterations_of_rfc_7748(curve, last, simulated):
    device = simulated(f"pipelined {curve}")
    k = u = device.curve.edwards.base_u.to_bytes(device.curve.coordinate_bytes, "little")
    for _ in range(1000):
        k, u = device.xdh(k, u).results[0], k
    assert k.hex() == last


@pytest.mark.full
def test_one_core_serves_tls_on_both_shapes(simulated):
    device, scalar = simulated(TLS), bytes(range(32))
    assert device.execute(Operation.XDH, {Slot.K: 8, Slot.X: 9}).status == Status.UNSUPPORTED
    with pytest.raises(InputError, match="xdh is no operation on P-256"):
        device.xdh(scalar)
    reply = device.request({"op": "xdh", "scalar": scalar.hex(), "u": "09" + "00" * 31})
    expected = device.curve.edwards.xdh(int.from_bytes(scalar, "little"), 9)
    assert bytes.fromhex(reply["shared"]) == expected.to_bytes(32, "little")
    assert device.execute(Operation.SIGN, {Slot.K: 1, Slot.D: 1}).status == Status.UNSUPPORTED
    assert device.request({"op": "sign", "d": "1", "k": "1", "digest": "01"})["r"].startswith(
        "6b17"
    )


@pytest.mark.full
@pytest.mark.parametrize("core", [f"compact P-256 {UNITS}", "fast P-256 countermeasures=all"])
def test_a_core_with_every_operation(core, chosen, tmp_path):
    """Its program is too long for a jump's two operand fields."""
    bundle = Bundle(*chosen(f"{core} {EVERY_OP}"))
    self_check.write(bundle, tmp_path)
    assert bundle.core.facts["microcode_words"] > 4096
    assert self_check.confirm(bundle, tmp_path) == []


@pytest.mark.parametrize(
    ("description", "curve", "cause"),
    [
        ("compact ops=xdh", "P-192", "needs Curve25519"),
        ("pipelined ops=sign reduction=special", "Curve25519", "needs a curve such as P-256"),
        ("compact ops=recover", "P-224", "3 modulo 4"),
        ("tiny ops=xdh", "P-256", "needs Curve25519"),
    ],
)
def test_operations_with_no_curve_are_refused(description, curve, cause):
    with pytest.raises(InputError, match=cause):
        registry.build(spec_of(description, curve))


def test_a_core_without_the_operations_refuses_the_curve():
    with pytest.raises(InputError, match="no operation on Curve25519"):
        registry.build(registry.resolve("compact")).curve_image(find_curve("Curve25519"))
