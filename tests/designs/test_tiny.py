"""The design `tiny` as it ships, against the reference arithmetic and published vectors."""

import hashlib
import io
import itertools
import json
import random
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from marks import full

from curvesmith.arith import signatures
from curvesmith.arith.fields import carryless_product
from curvesmith.arith.named_curves import plain_name
from curvesmith.arith.references import example
from curvesmith.arith.toy import affine_points, toy_binary_curve, toy_prime_curve
from curvesmith.designs import registry
from curvesmith.device.coprocessor import simulating
from curvesmith.device.vectors import check
from curvesmith.errors import InputError, ToolError
from curvesmith.export.store import compiled, native_rtl
from curvesmith.formats.catalogue import CURVES, find_curve
from curvesmith.formats.vector_files import read_vectors
from curvesmith.interface.commands import Operation, Slot, Status
from curvesmith.measure import workload

PAPER_CURVES = ["P-192", "c2tnb191v1"]
EXAMPLE = Path(__file__).parents[2] / "examples" / "tiny" / "one_time_tag.s"
VECTOR_FILES = [
    *("scalar_mul", "ecdh", "ecdsa_sign", "rfc6979", "ecdsa_verify"),
    *("public_key_validation", "edge_cases"),
]
PRIME_TOY, BINARY_TOY = toy_prime_curve(31, seed=1), toy_binary_curve(5, cofactor=4)


def resolve(curve, settings=""):
    return registry.resolve("tiny", curve, dict(pair.split("=") for pair in settings.split()))


@cache
def device_for(curve, settings=""):
    spec = resolve(curve, settings)
    return simulating(compiled(spec), native_rtl(spec), seed=1)


def toy_device(curve):
    return device_for(curve, "" if curve is BINARY_TOY else f"hash=sha1 routine={EXAMPLE}")


each_toy = pytest.mark.parametrize(
    "device",
    [
        pytest.param(lambda: toy_device(PRIME_TOY), id="prime"),
        pytest.param(lambda: toy_device(BINARY_TOY), id="binary"),
        *(
            full(
                lambda p=p, seed=seed, method=method: device_for(
                    toy_prime_curve(p, seed=seed), method
                )
            )
            for p, seed in ((7, 0), (13, 1), (31, 0), (17, 0))
            for method in ("method=hamburg", "method=coz")
        ),
        *(
            full(lambda bits=bits, h=h: device_for(toy_binary_curve(bits, cofactor=h)))
            for bits, h in ((5, 2), (6, 4), (7, 6))
        ),
    ],
)


def subgroup(curve):
    return [curve.multiply(k, curve.base) for k in range(1, curve.n)]


@each_toy
def test_every_scalar_and_point_of_a_small_curve(device):
    device = device()
    curve, cycles = device.curve, set()
    for point, k in itertools.product(subgroup(curve), range(1, curve.n)):
        outcome = device.mul(k, point)
        assert outcome.results == curve.multiply(k, point)
        cycles.add(outcome.cycles)
    assert cycles == {device.core.cycles[Operation.MUL]}
    for k in range(1, curve.n):
        assert device.ecdh(k, curve.base).results == curve.multiply(k, curve.base)[:1]
        shared = curve.multiply(k * curve.h, curve.base)
        assert device.ecdh(k, curve.base, cofactor=True).results == shared[:1]
    for k in (0, curve.n, curve.n + 1, 1 << 31):
        assert device.mul(k).status == Status.BAD_SCALAR


@each_toy
def test_every_pair_of_coordinates_is_judged(device):
    device = device()
    curve, good = device.curve, set(subgroup(device.curve))
    near = itertools.product(range(min(curve.field.size + 3, 40)), repeat=2)
    for point in {*near, *affine_points(curve), (curve.gx | 1 << 31, curve.gy)}:
        assert device.validate(point).status == (Status.OK if point in good else Status.BAD_POINT)


@each_toy
def test_signatures_on_a_small_curve(device):
    device, rng = device(), random.Random(1)
    curve, n = device.curve, device.curve.n
    for k, _ in itertools.product(range(1, n), range(8)):
        d, e = rng.randrange(1, n), rng.getrandbits(n.bit_length())
        signature = signatures.ecdsa_sign(curve, d, e, k)
        outcome = device.execute(Operation.SIGN, {Slot.D: d, Slot.E: e, Slot.K: k})
        assert outcome[:2] == ((Status.OK, signature) if signature else (Status.RETRY, ()))
        x, y = public = curve.multiply(d, curve.base)
        for r, s in (signature or (1, 1), (rng.randrange(n + 1), rng.randrange(n + 1))):
            operands = {Slot.X: x, Slot.Y: y, Slot.E: e, Slot.R: r, Slot.S: s}
            is_good = signatures.ecdsa_verify(curve, public, e, r, s)
            expected = Status.OK if is_good else Status.BAD_SIGNATURE
            assert device.execute(Operation.VERIFY, operands).status == expected


@pytest.mark.parametrize(
    ("curve", "settings", "stride"),
    [(curve, "", 9) for curve in PAPER_CURVES]
    + [full(curve, "", 1) for curve in (*PAPER_CURVES, "P-256", "B-163")]
    + [full("P-192", "method=coz hash=sha256", 1), full("K-233", "hash=sha256", 2)],
)
def test_published_vectors(curve, settings, stride, shared):
    device = device_for(curve, settings)
    names = {plain_name(name) for name in (device.curve.name, *device.curve.aliases)}
    vectors = [
        vector
        for name in VECTOR_FILES
        for vector in read_vectors(shared / "vectors" / f"{name}.json")
        if plain_name(vector.record["curve"]) in names
    ][::stride]
    own_hash = device.core.facts["hash"]
    hashes = read_vectors(shared / "vectors" / "sha.json")
    vectors += [vector for vector in hashes if vector.record["hash"] == own_hash]
    tally = check(device, vectors)
    assert (tally.failures, dict(tally.skipped)) == ([], {})
    assert tally.passed == len(vectors) > 20


@pytest.mark.parametrize(
    "curve", PAPER_CURVES + [full(c.name) for c in CURVES if c.name not in PAPER_CURVES]
)
def test_each_operation_takes_the_predicted_cycles(curve):
    device = device_for(curve)
    for op in device.core.spec.names("ops"):
        cycles = workload.perform(device, workload.job(device.core, op))
        hashing = device.hash(bytes(55)).cycles if op == "sign" else 0
        if op != "verify":
            assert cycles - hashing == device.core.cycles[Operation[op.upper()]]


@pytest.mark.parametrize("curve", PAPER_CURVES)
def test_cycles_do_not_depend_on_secrets(curve):
    device, n = device_for(curve), find_curve(curve).n
    for secret in (1, n - 1):
        assert device.mul(secret).cycles == device.core.cycles[Operation.MUL]
        outcome = device.sign(secret, b"digest", k=n - secret)
        assert outcome.cycles == device.core.cycles[Operation.SIGN]


@pytest.mark.parametrize(("curve", "name"), [(PRIME_TOY, "sha1"), (BINARY_TOY, "sha256")])
def test_messages_of_every_length_up_to_three_blocks(curve, name):
    device, rng = toy_device(curve), random.Random(2)
    for length in (*range(130), 8300):  # The last has more than 2^16 bits.
        message = rng.randbytes(length)
        expected = int.from_bytes(hashlib.new(name, message).digest())
        assert device.hash(io.BytesIO(message) if length % 2 else message).results == (expected,)


@pytest.mark.parametrize("curve", [toy_prime_curve(251), full(find_curve("secp256k1"))])
def test_a_recovery_id_and_a_digest_share_their_slot(curve):
    device, rng = device_for(curve, "ops=sign,recover"), random.Random(5)
    signing = Operation.SIGN_RECOVERABLE.on("prime")
    for _ in range(3):
        operands, results = example(signing, curve, rng)
        assert device.run(signing.operation, *operands).results == tuple(results)
        for slot in device.core.layout.inputs:
            device.transport.write_operand(slot, 5)
        assert device.hash(b"abc").results == (int.from_bytes(hashlib.sha256(b"abc").digest()),)
        assert (
            device.transport.read_result(Slot.RESULT0)
            == device.transport.read_result(Slot.RESULT1)
            == 0
        )


def test_the_core_hashes_only_with_its_own_hash():
    device = toy_device(PRIME_TOY)
    request = {"op": "sign", "d": "2", "k": "3", "msg": b"abc".hex()}
    hashed = device.request({"op": "hash", "msg": request["msg"], "hash": "SHA-1"})
    assert hashed["digest"] == hashlib.sha1(b"abc").hexdigest()
    given = device.request(request | {"digest": hashed["digest"]})
    total = given["cycles"] + hashed["cycles"]
    assert device.request(request | {"hash": "sha1"}) == given | {"cycles": total}
    assert device.request(request | {"hash": "sha256"})["cycles"] < total
    assert device.request({"op": "hash", "msg": "", "hash": "sha256"})["status"] == "unsupported"
    assert device.request({"op": "hash", "msg": "zz", "hash": "sha1"})["status"] == "bad_request"
    assert toy_device(BINARY_TOY).request({"op": "user"})["status"] == "unsupported"


@pytest.mark.parametrize(
    ("settings", "name"),
    [("", "sha256"), ("ops=verify", "sha256"), ("ops=mul", "none"), ("ops=mul hash=sha1", "sha1")],
)
def test_only_cores_for_signatures_hash_by_default(settings, name):
    assert resolve("P-192", settings).settings["hash"] == name


@pytest.mark.parametrize("curve", [PRIME_TOY, full("P-192"), full("P-256")])
def test_the_example_routine(curve):
    device, rng = device_for(curve, f"routine={EXAMPLE}"), random.Random(3)
    p = device.curve.field.modulus
    for k, x, y in ([rng.randrange(p) for _ in "kxy"] for _ in range(20)):
        device.transport.write_operand(Slot.D, 5)  # It must not come out as the second result.
        assert device.user(k, x, y)[:2] == (Status.OK, ((k * x + y) % p, 0))
    assert device.user(p, 1, 1).status == Status.BAD_SCALAR
    reply = device.request({"op": "user", "k": "2", "x": "3", "y": "1"})
    assert int(reply["result0"], 16) == 7
    assert device.mul(2).results == device.curve.multiply(2, device.curve.base)


@pytest.mark.parametrize("curve", [BINARY_TOY, full("c2tnb191v1"), full("B-163")])
def test_a_routine_can_reduce_a_binary_product(curve, tmp_path):
    source = tmp_path / "product.s"
    text = "main: call field_mul t0, k, x\njump field_reduce result0, t0, aligner\n"
    source.write_text(f"# A comment\u2028runs to its line feed.\n{text}", "utf-8")
    device, rng = device_for(curve, f"ops=validate routine={source}"), random.Random(4)
    field = device.curve.field
    for k, x in ([rng.randrange(field.size) for _ in "kx"] for _ in range(20)):
        assert device.user(k, x).results[0] == field.reduce(carryless_product(k, x))


def test_a_routine_that_asks_for_words_for_ever_is_an_error(tmp_path):
    (tmp_path / "greedy.s").write_text("main: receive t0[0]\njump main\n")
    device = device_for(BINARY_TOY, f"ops=validate routine={tmp_path / 'greedy.s'}")
    device.core = replace(device.core, cycle_limit=10_000)
    with pytest.raises(ToolError, match="did not finish"):
        device.user()


def test_a_routine_travels_with_its_core(cli, tmp_path):
    (tmp_path / "design").mkdir()
    (tmp_path / "design" / "tag.s").write_bytes(
        b"\xef\xbb\xbf" + EXAMPLE.read_bytes().replace(b"\n", b"\r\n")
    )
    (tmp_path / "design" / "core.toml").write_text(
        'format=1\ndesign="tiny"\nops="validate"\nroutine="tag.s"'
    )
    assert cli("generate design/core.toml -o out --no-check").status == 0
    manifest = json.loads((tmp_path / "out" / "manifest.json").read_text())
    assert "routine=routine.s" in manifest["command"]
    assert (tmp_path / "out" / "routine.s").read_text() == EXAMPLE.read_text()
    assert registry.resolve("tiny", "P-192", manifest["settings"]).build == int(
        manifest["build"], 16
    )
    assert "nothing.s" in cli("generate tiny -o other --set routine=nothing.s").error


def test_only_what_the_program_uses_is_built():
    small, large = (compiled(resolve("c2tnb191v1", ops)) for ops in ("ops=validate", ""))
    assert "halve" in large.listing and "halve" not in small.listing
    for fact in ("program_words", "instruction_bits", "constants", "ram_words"):
        assert small.facts[fact] < large.facts[fact]


def test_blinding_refuses_a_curve_too_small_for_it():
    with pytest.raises(InputError, match="too small for blinding"):
        registry.build(resolve(toy_prime_curve(31), "countermeasures=blinding"))


def test_a_prime_curve_with_a_cofactor_is_refused():
    with pytest.raises(InputError, match="cofactor 1"):
        resolve(replace(PRIME_TOY, h=4))
