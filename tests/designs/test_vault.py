"""The hash unit and the key slots, in front of each engine."""

import hashlib
import hmac
import io
import itertools
from random import Random

import pytest
from marks import full

from curvesmith.arith import signatures
from curvesmith.arith.toy import toy_binary_curve, toy_prime_curve
from curvesmith.designs import registry
from curvesmith.device.coprocessor import open_coprocessor
from curvesmith.errors import InputError
from curvesmith.interface.commands import Operation, Status
from curvesmith.interface.keys import message_words

TOY = toy_prime_curve(251)


def toy(design, curve=TOY, **settings):
    return open_coprocessor(registry.resolve(design, curve, settings))


def expected_signature(curve, d, digest, name):
    e = signatures.digest_to_int(curve, digest)
    nonces = signatures.rfc6979_nonces(curve, d, digest, name)
    return next(filter(None, (signatures.ecdsa_sign(curve, d, e, k) for k in nonces)))


@pytest.mark.parametrize(
    ("design", "curve", "name"),
    [
        ("digit-serial", toy_binary_curve(7), "sha384"),
        full("compact", TOY, "sha256"),
        full("tiny", TOY, "sha512"),
    ],
)
def test_hash_of_every_length_and_division(design, curve, name):
    rng = Random(1)
    with toy(design, curve, hash=name, ops="mul") as core:
        for length in (*range(140), *range(235, 260), 70_000):
            message = rng.randbytes(length)
            digest = int.from_bytes(hashlib.new(name, message).digest())
            assert core.hash(io.BytesIO(message)).results == (digest,)
            cuts = sorted([0, length, *(rng.randint(0, length) for _ in range(3))])
            parts = message_words(message[a:b] for a, b in itertools.pairwise(cuts))
            assert core.execute(Operation.HASH_WORDS, stream=parts).results == (digest,)
        outcome = core.mul(3)
        assert outcome.results == curve.multiply(3, curve.base)
        assert outcome.cycles == core.core.cycles[Operation.MUL]


@pytest.mark.parametrize(
    ("design", "settings"),
    [
        ("fast", {}),
        full("compact", {"word": 13, "hash": "sha384"}),
        full("tiny", {"hash": "sha1"}),
        full("pipelined", {"reduction": "generic"}),
        full("fast", {"countermeasures": "all"}),
        full("tiny", {"countermeasures": "all"}),
        full("pipelined", {"countermeasures": "all"}),
    ],
)
def test_slots_agree_with_the_references(design, settings):
    """A third of the nonces on this curve are out of range, and some give r = 0."""
    rng = Random(2)
    with toy(design, keys=3, **settings) as core:
        name = core.core.facts["hash_unit"]
        for d in (1, TOY.n - 2, *rng.sample(range(2, TOY.n - 2), 12)):
            public, digest = TOY.multiply(d, TOY.base), rng.randbytes(32)
            assert core.key_import(2, "sign", d).results == public
            assert core.key_import(0, "ecdh", d).results == public
            assert core.key_public(2).results == public
            is_random = core.core.has_random_nonces
            if not is_random:
                assert core.key_sign(2, digest).results == expected_signature(TOY, d, digest, name)
            pair = core.key_sign(2, digest, hedged=not is_random).results
            assert signatures.ecdsa_verify(
                TOY, public, signatures.digest_to_int(TOY, digest), *pair
            )
            assert core.key_ecdh(0, public).results == TOY.multiply(d, public)[:1]
        if "sm2_sign" in core.core.facts["key_uses"]:
            core.key_import(1, "sm2_sign", d)
            pair = core.key_sign(1, b"\x55", sm2=True).results
            assert signatures.sm2_verify(TOY, public, 0x55, *pair)
        for operation, operands in (("mul", (5, None)), ("validate", (TOY.base,))):
            operation = Operation[operation.upper()]
            assert core.run(operation, *operands).cycles == core.core.cycles[operation]


def test_generation_is_fips_186_5_on_hmac_drbg():
    """The generator here is RFC 6979's, with the entropy and the use in place of its seed."""

    def candidates(seed):
        key, value = bytes(32), b"\1" * 32
        for data in (b"\0" + seed, b"\1" + seed, *[b"\0"] * 99):
            key = hmac.digest(key, value + data, "sha256")
            value = hmac.digest(key, value, "sha256")
            if data != b"\0" + seed:
                value = hmac.digest(key, value, "sha256")
                yield signatures.digest_to_int(TOY, value)

    rng = Random(3)
    with toy("fast", keys=3) as core:
        for _ in range(20):
            words = [rng.getrandbits(32) for _ in range(core.core.facts["seed_words"])]
            core.transport.randomness = iter(words)
            seed = b"".join(word.to_bytes(4) for word in (*reversed(words), 2))
            d = 1 + next(c for c in candidates(seed) if c < TOY.n - 2)
            assert core.key_generate(1, "ecdh").results == TOY.multiply(d, TOY.base)


@pytest.mark.parametrize("period", [1, 2, 5, 7])
def test_a_source_that_repeats_itself_fails_that_command_alone(period):
    with toy("fast", keys=3) as core:
        assert core.core.facts["seed_words"] == 7
        kept = [core.key_import(slot, "sign", 5 + slot)[:2] for slot in range(3)]
        core.transport.randomness = itertools.cycle(range(100, 100 + period))
        statuses = [core.key_generate(1, "sign").status for _ in range(2)]
        assert statuses == [Status.OK if period == 7 else Status.FAULT, Status.FAULT]
        untouched = [True, period != 7, True]
        assert [core.key_public(slot)[:2] == kept[slot] for slot in range(3)] == untouched
        core.transport.randomness = itertools.count(200)
        assert core.key_generate(1, "sign").status == Status.OK


@pytest.mark.parametrize("count", [1 << 16, (1 << 16) + 4, 1 << 31])
def test_a_part_that_is_too_long_for_its_count_is_refused(count):
    with toy("fast", keys=3) as core:
        for before in ([], [1, 0x61]):
            stream = [*before, count, *[0] * 9]
            assert core.execute(Operation.HASH_WORDS, stream=stream)[:2] == (Status.UNSUPPORTED, ())
        longest = [0xFFFF, *[0] * (1 << 14), 0]
        (digest,) = core.execute(Operation.HASH_WORDS, stream=longest).results
        assert digest.to_bytes(32) == hashlib.sha256(bytes(0xFFFF)).digest()


def test_batch():
    with toy("fast", keys=3) as core:

        def status(op, **fields):
            return core.request({"op": op, **fields})["status"]

        x, y = (f"{n:x}" for n in TOY.base)
        peer, signing = {"peer_x": x, "peer_y": y}, {"msg": "abcd", "hash": "sha256"}
        assert status("sign", slot=0, **signing) == status("mul", slot=0) == "no_key"
        assert status("key_import", slot=0, use="sign", d="0") == "bad_scalar"
        assert status("key_import", slot=0, use="sign", d="7") == "ok"
        ours, theirs = (
            core.request({"op": "sign", **signing, **key}) for key in ({"slot": 0}, {"d": "7"})
        )
        assert (ours["r"], ours["s"]) == (theirs["r"], theirs["s"])
        assert status("sign", slot=0, k="5", **signing) == "denied"
        assert status("ecdh", slot=0, **peer) == status("mul", slot=0) == "denied"
        assert status("sm2_sign", slot=0, digest="01") == "denied"
        assert status("sign", slot=0, msg="ab", hash="sha512") == "unsupported"
        assert status("sign", slot=0, msg="ab", hash="sha512", hedged=True) == "ok"
        for bad in ({"slot": 3}, {"slot": "0"}, {"slot": True}, {"slot": 0, "d": "7"}):
            assert status("sign", **bad, **signing) == "bad_request"
        assert status("key_generate", slot=1, use="everything") == "bad_request"
        assert status("key_generate", slot=1, use="xdh") == "unsupported"
        assert status("key_lock", slot=0) == "ok"
        assert status("key_import", slot=0, use="ecdh", d="7") == "denied"
        assert status("key_generate", slot=0, use="sign") == "denied"
        assert status("key_erase", slot=0) == "ok"
        assert status("key_public", slot=0) == "no_key"
        assert status("key_import", slot=0, use="sign", d="7") == "denied"
        core.reset()
        assert (
            status("key_import", slot=0, use="ecdh", d="7")
            == status("ecdh", slot=0, **peer)
            == "ok"
        )


def test_settings():
    plain = registry.resolve("fast", "P-384")
    assert plain.settings["hash"] == "none" and "vault" not in registry.build(plain).listing
    assert registry.resolve("fast", "P-384", {"keys": 1}).settings["hash"] == "sha384"
    with pytest.raises(InputError, match="key_port"):
        registry.resolve("fast", "P-256", {"key_port": "on"})
    with pytest.raises(InputError, match="keys need inverter=fermat"):
        registry.resolve("tiny", "P-192", {"keys": 1, "inverter": "kaliski"})
    with pytest.raises(InputError, match="no setting 'keys'"):
        registry.resolve("karatsuba", None, {"keys": 1})


@pytest.mark.full
@pytest.mark.parametrize("name", ["sha256", "sha384", "sha512"])
def test_published_hashes(name, vectors):
    records = [each for each in vectors("sha512") if each["request"]["hash"] == name]
    with toy("compact", hash=name, ops="mul") as core:
        for record in records:
            assert core.request(record["request"])["digest"] == record["expect"]["digest"]
    assert records


@pytest.mark.full
@pytest.mark.parametrize(
    ("curve", "name"),
    [
        ("prime256v1", "sha256"),
        ("secp384r1", "sha384"),
        ("secp521r1", "sha512"),
        ("secp521r1", "sha256"),
        ("secp224r1", "sha512"),
        ("prime192v1", "sha256"),
    ],
)
def test_rfc_6979_through_a_slot(curve, name, vectors, simulated):
    records = [r for r in vectors("rfc6979") if (r["curve"], r["hash"]) == (curve, name)]
    with simulated(f"fast {curve} keys=1 ops=sign hash={name}") as core:
        for record in records:
            public = core.request(record | {"op": "key_import", "slot": 0, "use": "sign"})
            signed = core.request({"op": "sign", "slot": 0, "msg": record["msg"], "hash": name})
            for field in ("qx", "qy", "r", "s"):
                assert int((public | signed)[field], 16) == int(record[field], 16)
    assert records
