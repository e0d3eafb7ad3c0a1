"""Derived and wrapped keys are, byte for byte, those that `cryptography` computes."""

import hashlib
import hmac
import itertools
from random import Random

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.kdf.kbkdf import KBKDFHMAC, CounterLocation, Mode
from marks import full

from curvesmith.arith.toy import toy_edwards_curve, toy_prime_curve
from curvesmith.designs import registry
from curvesmith.device.coprocessor import open_coprocessor
from curvesmith.errors import InputError
from curvesmith.interface.commands import Status

TOY = toy_prime_curve(251)
CODES = {"sign": 1, "ecdh": 2, "sm2_sign": 3, "xdh": 4, "eddsa_sign": 5, "derive": 7, "wrap": 8}
SYMMETRIC = ("derive", "wrap")
SETTINGS = {"keys": 3, "key_port": "on", "derivation": "on"}


class Reference:
    """Keys are bytes, as in SEC 1 or their RFC."""

    def __init__(self, core):
        self.curve, self.name = core.curve, core.core.hash_unit

    def kdf(self, key, label, context, size):
        algorithm, place = getattr(hashes, self.name.upper())(), CounterLocation.BeforeFixed
        kdf = KBKDFHMAC(algorithm, Mode.CounterMode, size, 4, 4, place, label, context, None)
        return kdf.derive(key)

    def header(self, use, sealed):
        return bytes([1, CODES[use], sealed, 0]) + (self.curve.n % 2**32).to_bytes(4)

    def size(self, use):
        own = self.curve.coordinate_bytes if self.curve.edwards else self.curve.scalar_bytes
        return 32 if use in SYMMETRIC else own

    def outputs(self, seed, size):
        """Of SP 800-90A's HMAC-DRBG."""
        length = hashlib.new(self.name).digest_size
        key, value = bytes(length), b"\1" * length
        for data in itertools.chain([b"\0" + seed, b"\1" + seed], itertools.repeat(b"\0")):
            key = hmac.digest(key, value + data, self.name)
            value, output = hmac.digest(key, value, self.name), b""
            if data != b"\0" + seed:
                while len(output) < size:
                    value = hmac.digest(key, value, self.name)
                    output += value
                yield output[:size]

    def child(self, parent, use, sealed, message):
        context = self.header(use, sealed) + hashlib.new(self.name, message).digest()
        seed, n = self.kdf(parent, b"child", context, 32), self.curve.n
        outputs = self.outputs(seed + CODES[use].to_bytes(4), self.size(use))
        if use in SYMMETRIC or self.curve.edwards:
            return seed if use in SYMMETRIC else next(outputs)
        candidates = (int.from_bytes(each) >> -n.bit_length() % 8 for each in outputs)
        return next(c + 1 for c in candidates if c <= n - 3).to_bytes(self.size(use))

    def blob(self, wrapper, use, sealed, key):
        tag = self.kdf(wrapper, b"tag", self.header(use, sealed) + key, 32)
        pad = self.kdf(wrapper, b"pad", tag, len(key))
        return self.header(use, sealed) + tag + bytes(a ^ b for a, b in zip(key, pad, strict=True))

    def public(self, use, key):
        if use == "eddsa_sign":
            return (Ed25519PrivateKey.from_private_bytes(key).public_key().public_bytes_raw(),)
        if form := use == "xdh" and self.curve.edwards:
            u = form.xdh(int.from_bytes(key, "little"), form.base_u)
            return (u.to_bytes(len(key), "little"),)
        return () if use in SYMMETRIC else self.curve.multiply(int.from_bytes(key), self.curve.base)


@pytest.mark.parametrize(
    ("design", "curve", "settings"),
    [
        ("fast", TOY, {}),
        full("fast", toy_edwards_curve(32749), {"ops": "xdh"}),
        full("fast", TOY, {"countermeasures": "duplication,checks", "hash": "sha384"}),
        full("tiny", TOY, {}),
        full("pipelined", "P-256", {"ops": "sign"}),
        full("fast", "P-521", {"ops": "ecdh", "hash": "sha256"}),
        full("fast", "Curve25519", {"ops": "xdh,eddsa_sign"}),
    ],
)
def test_every_use_is_derived_wrapped_and_unwrapped(design, curve, settings):
    rng = Random(0)
    with open_coprocessor(registry.resolve(design, curve, SETTINGS | settings)) as core:
        model = Reference(core)
        for use, sealed in itertools.product((u.op for u in core.core.key_uses), (False, True)):
            root, message = rng.randbytes(32), rng.randbytes(rng.randrange(200))
            (core.key_port if sealed else core.key_import)(0, "derive", root)
            key = model.child(root, use, sealed, message)
            assert core.key_derive(1, 0, use, message).results == (public := model.public(use, key))
            assert core.key_info(1).results == ((use, False, sealed, False),)
            if use == "derive":  # Its own child shows it.
                root = key
                assert core.key_derive(0, 1, "wrap", b"").status is Status.OK
            else:
                assert core.key_derive(0, 0, "wrap", b"").status is Status.OK
            if use != "wrap":
                blob = model.blob(model.child(root, "wrap", sealed, b""), use, sealed, key)
                assert core.key_unwrap(2, 0, blob)[:2] == (Status.OK, public)
                assert core.key_info(2).results == ((use, False, sealed, True),)
                assert core.key_wrap(2, 0).results == (blob,)


def test_batch_keeps_a_generated_key_across_a_reset():
    with open_coprocessor(registry.resolve("fast", TOY, SETTINGS)) as core:

        def ask(op, **fields):
            answer = core.request({"op": op, **fields})
            return {name: value for name, value in answer.items() if name != "cycles"}

        def boot():
            assert ask("key_port", slot=0, use="derive", lock=True, key="5a" * 32) == ok
            assert ask("key_derive", slot=1, parent=0, use="wrap", msg="01") == ok

        ok, empty = {"status": "ok"}, {"use": None, "sealed": False, "portable": False}
        boot()
        public = ask("key_generate", slot=2, use="sign")
        info = {"use": "sign", "locked": False, "sealed": True, "portable": True}
        assert ask("key_info", slot=2) == ok | info
        blob = ask("key_wrap", slot=2, wrapper=1)["blob"]
        assert ask("zeroize") == ok and ask("key_info", slot=0) == ok | empty | {"locked": True}
        assert ask("reset") == ok and ask("key_info", slot=0) == ok | empty | {"locked": False}
        assert ask("key_unwrap", slot=2, wrapper=1, blob=blob) == {"status": "no_key"}
        boot()
        assert ask("key_unwrap", slot=2, wrapper=1, blob=blob) == public and "qx" in public
        for wrong in ("", blob[:-2], blob + "00"):
            assert ask("key_unwrap", slot=2, wrapper=1, blob=wrong) == {"status": "denied"}
        assert ask("key_import", slot=2, use="wrap", key="00" * 31) == {"status": "bad_scalar"}
        assert "32 bytes" in ask("key_port", slot=2, use="wrap", key="00")["message"]
        assert "parent must" in ask("key_derive", slot=1, parent=3, use="wrap", msg="")["message"]
        assert "no op" in ask("derive", slot=0)["message"]


def test_a_core_without_them_says_so():
    with open_coprocessor(registry.resolve("fast", TOY, {"keys": 3})) as core:
        fields = {"slot": 0, "parent": 1, "wrapper": 1, "use": "sign", "msg": "", "blob": "00"}
        for op in ("key_derive", "key_wrap", "key_unwrap", "key_port"):
            assert core.request({"op": op, "d": "5", **fields})["status"] == "unsupported"
        core.key_import(0, "ecdh", 5), core.key_lock(0)
        answer = core.request({"op": "key_info", "slot": 0})
        assert answer.pop("cycles") < core.key_public(0).cycles // 4
        assert answer == {"status": "ok", "use": "ecdh", "locked": True}
        core.zeroize()
        assert core.key_info(0).results[0][:2] == (None, True)


def test_settings():
    with pytest.raises(InputError, match="derivation=on needs key slots"):
        registry.resolve("fast", "P-256", {"derivation": "on"})
    with pytest.raises(InputError, match="hash is not masked"):
        registry.resolve("fast", "P-256", SETTINGS | {"countermeasures": "all"})
