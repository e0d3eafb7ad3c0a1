"""One operation from files and hex: reads the inputs, asks the core, writes the outputs.

It asks by a batch request. The `HANDLERS` of its module in device/schemes/ turn that into
commands, and device/transports/registers.py writes those to the port.
"""

import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from curvesmith.arith.curves import Curve
from curvesmith.arith.named_curves import edwards_curves, plain_name
from curvesmith.arith.signatures import hash_name
from curvesmith.designs.core import Spec
from curvesmith.designs.settings import suggestion
from curvesmith.designs.shapes import SECP256K1
from curvesmith.device.batch import answer_line
from curvesmith.device.coprocessor import Coprocessor, open_coprocessor
from curvesmith.device.request import Reply, reply
from curvesmith.device.schemes import genus2
from curvesmith.errors import InputError
from curvesmith.formats import keys
from curvesmith.formats.rfc8410 import Rfc8410Type
from curvesmith.formats.signature_files import (
    encode_signature,
    parse_recovery_id,
    read_octets,
    read_signature,
)
from curvesmith.formats.text import (
    check_new_file,
    parse_hex,
    read_text,
    standard_input,
    write_new_file,
)
from curvesmith.interface.commands import Operation
from curvesmith.tools.process import progress

_SIGNING = "key d k file digest hash hedged output raw"
_VERIFYING = "pub x y sig r s file digest hash"
# The options that each operation takes.
OPERATIONS = {
    "mul": "k key pub x y",
    "keygen": "output pub",
    "ecdh": "key d pub x y cofactor output",
    "sign": f"{_SIGNING} low_s",
    "verify": _VERIFYING,
    "verify_signer": "sig r s file digest hash",
    "validate": "pub x y",
    "sm2_sign": f"{_SIGNING} id",
    "sm2_verify": f"{_VERIFYING} id",
    "hash": "file hash",
    "xdh": "key d pub x output",
    "eddsa_public": "key d output",
    "eddsa_sign": "key d file context prehash output",
    "eddsa_verify": "pub x sig file context prehash",
    "schnorr_sign": "key d file aux output",
    "schnorr_verify": "pub x sig file",
    "recover": "sig r s recovery_id file digest hash output",
    "key_info": "slot",
    "key_import": "slot use key d output",
    "key_generate": "slot use output",
    "key_public": "slot output",
    "key_lock": "slot",
    "key_erase": "slot",
    "key_derive": "slot parent use file output",
    "key_wrap": "slot wrapper output",
    "key_unwrap": "slot wrapper file output",
}
# With --slot in place of a private key.
_BY_SLOT = ("ecdh", "sign", "sm2_sign", "xdh", "eddsa_sign", "schnorr_sign")
_ON_EDWARDS = {"ecdh": "xdh", "sign": "eddsa_sign", "verify": "eddsa_verify"}
_KEY_USES = {"xdh": False, "ecdh": False, "eddsa": True, "eddsa_sign": True, "sign": True}


def flag(name: str) -> str:
    return {"file": "FILE", "output": "-o"}.get(name, f"--{name}".replace("_", "-"))


def plain_operation(name: str) -> str:
    return name.strip().lower().replace("-", "_")


@contextmanager
def _recording(
    spec: Spec, vcd: Path | None, url: str | None, random: str = "port"
) -> Iterator[Coprocessor]:
    """A run that is refused or interrupted leaves an older waveform as it was."""
    with open_coprocessor(spec, vcd, url, random=random) as device:
        try:
            yield device
        except (InputError, KeyboardInterrupt):
            if device.transport.waveform:
                device.transport.waveform.wanted = False
            raise


class Job:
    """Everything is checked before the simulation is built, and only a waveform is replaced."""

    def __init__(self, operation: str, options: Mapping[str, Any], also: str = "") -> None:
        self._op = op = plain_operation(operation)
        if op not in OPERATIONS:
            raise InputError(f"there is no operation {op[:40]!r}; {suggestion(op, OPERATIONS)}")
        self._options = {name: v for name, v in options.items() if v is not None and v is not False}
        takes = [*OPERATIONS[op].split(), *["slot"] * (op in _BY_SLOT), also]
        for name in self._options:
            if name not in (*takes, *["before"] * ("slot" in takes)):
                raise InputError(f"{op} does not take {flag(name)}")
        self._is_by_slot = op in _BY_SLOT and "slot" in self._options
        if self._is_by_slot and self._options.keys() & {"key", "d"}:
            raise InputError("give --slot or a private key, not both")
        if "raw" in self._options and "output" not in self._options:
            raise InputError("--raw is the format of -o, so it needs that")

    def _either(self, file: str, *numbers: str) -> tuple[int, ...] | None:
        """The numbers, or None if the file stands in for them."""
        given = [name for name in (file, *numbers) if name in self._options]
        if given == [file]:
            return None
        if given != list(numbers):
            others = " and ".join(map(flag, numbers))
            raise InputError(f"{self._op} needs either {flag(file)} or {others}")
        return tuple(parse_hex(self._options[name], flag(name)) for name in numbers)

    def _needed(self, name: str) -> Any:
        if name not in self._options:
            raise InputError(f"{self._op} needs {flag(name)}")
        return self._options[name]

    def _message(self, files: ExitStack) -> BinaryIO:
        path = self._needed("file")
        try:
            return standard_input() if str(path) == "-" else files.enter_context(open(path, "rb"))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None

    def _key(self, option: str, *kinds: Curve | keys.KeyType, **halves: bool) -> keys.Key:
        key = keys.read_key(self._options[option], *kinds, **halves)
        if key.warning:
            progress.warning("warning: %s: %s", self._options[option], key.warning)
        return key

    def _numbers(self, curve: Curve) -> dict[str, int]:
        options, op = self._options, self._op
        takes = OPERATIONS[op].split()
        numbers: dict[str, int] = {}
        if "key" in takes and not self._is_by_slot:
            name = "k" if op == "mul" else "d"
            if given := self._either("key", name):
                numbers[name] = given[0]
            else:
                needs_point = op == "sm2_sign" and "file" in options  # Z_A covers the public key.
                key = self._key("key", curve, private=True, public=needs_point)
                numbers[name] = key.d
                if needs_point and key.point:
                    numbers["qx"], numbers["qy"] = key.point
        if "k" in options:
            numbers["k"] = parse_hex(options["k"], "--k")
        if "x" in takes and (op != "mul" or options.keys() & {"pub", "x", "y"}):
            x, y = self._either("pub", "x", "y") or self._key("pub", curve).point
            stem = {"mul": "p", "ecdh": "peer_"}.get(op, "q")
            numbers |= {f"{stem}x": x, f"{stem}y": y}
        return numbers | (self._signature(curve) if "sig" in takes else {})

    def _signature(self, curve: Curve) -> dict[str, int]:
        pair = self._either("sig", "r", "s")
        (r, s), stored = (pair, None) if pair else read_signature(self._options["sig"], curve)
        if self._op != "recover":
            return {"r": r, "s": s}
        given = self._needed("recovery_id") if stored is None else self._options.get("recovery_id")
        chosen = parse_recovery_id(stored if given is None else given, "--recovery-id")
        if stored not in (None, chosen):
            raise InputError(f"--recovery-id is {chosen}, but the signature's v means {stored}")
        return {"r": r, "s": s, "recovery_id": chosen}

    def _request(self, curve: Curve, files: ExitStack) -> dict[str, Any]:
        options, takes = self._options, OPERATIONS[self._op].split()
        request: dict[str, Any] = {"op": self._op}
        request |= {name: f"{n:x}" for name, n in self._numbers(curve).items()}
        request |= {name: options.get(name) for name in ("digest", "cofactor", "low_s", "hedged")}
        if "hedged" in options:
            self._needed("slot")
        if "digest" in takes:
            self._either("file", "digest")
        elif "file" in takes:
            self._needed("file")
        if "hash" in options or ("file" in options and self._op != "hash"):
            usual = "sm3" if self._op.startswith("sm2") else "sha256"
            request["hash"] = hash_name(options.get("hash", usual))
        if "id" in options:
            request["id"] = os.fsencode(options["id"]).hex()
        if "file" in options:
            request["msg"] = self._message(files)
        return request

    def _check_outputs(self, vcd: Path | None) -> None:
        names = ("output", "pub") if self._op == "keygen" else ("output",)
        outputs = [Path(self._options[name]) for name in names if name in self._options]
        if vcd and not (vcd.suffix.lower() == ".vcd" and vcd.is_file()):
            outputs.append(vcd)
        if len({os.path.realpath(path) for path in outputs}) < len(outputs):
            raise InputError("two outputs have the same name")
        for path in outputs:
            check_new_file(path)

    def _save_keys(self, kind: Curve | keys.KeyType, d: Any, point: Any) -> bool:
        """Writes both files, or neither. Returns whether the private key has one."""
        with ExitStack() as undo:
            if path := self._options.get("pub"):
                keys.write_public_key(path, kind, point)
                undo.callback(os.unlink, path)
            if "output" in self._options:
                keys.write_private_key(self._options["output"], kind, d, point)
            undo.pop_all()
        return "output" in self._options

    def _keygen(self, device: Coprocessor) -> Reply:
        curve, outcome = device.curve, device.keygen()
        point = outcome._replace(results=outcome.results[1:])
        answer = reply(curve, Operation.MUL.on(curve.family), point)
        if outcome.results:
            d, x, y = outcome.results
            if not self._save_keys(curve, d, (x, y)):
                answer["d"] = f"{d:0{2 * curve.scalar_bytes}x}"
        return answer

    def _write_public_key(self, curve: Curve, answer: Reply, path: Path) -> None:
        keys.write_public_key(path, curve, (int(answer["qx"], 16), int(answer["qy"], 16)))

    def _write(self, curve: Curve, answer: Reply, path: Path) -> None:
        # A secret that goes to a file is not printed as well.
        if secret := answer.pop("z", None) or answer.pop("shared", None):
            write_new_file(path, bytes.fromhex(secret), 0o600)
        elif "signature" in answer:
            write_new_file(path, bytes.fromhex(answer["signature"]))
        elif "r" in answer:
            r, s = int(answer["r"], 16), int(answer["s"], 16)
            write_new_file(path, encode_signature(curve, r, s, "raw" in self._options))
        else:
            self._write_public_key(curve, answer, path)

    def _run_genus2(self, spec: Spec, vcd: Path | None, url: str | None) -> Reply:
        if (self._op, *self._options) not in (("ecdh",), ("mul", "k")):
            raise InputError(
                "a genus-2 core runs `mul --k HEX`, or `ecdh` with no options, which draws "
                "ephemeral keys; `batch` takes any divisor"
            )
        k = parse_hex(self._options.get("k", "0"), "--k")
        with _recording(spec, vcd, url) as device:
            device.require(Operation.MUL)
            if self._op == "ecdh":
                return genus2.exchange(device)
            return device.request({"op": "mul", "k": f"{k:x}"})

    def run(
        self, spec: Spec, vcd: Path | None = None, url: str | None = None, random: str = "port"
    ) -> Reply:
        """Return the core's reply. What the core cannot be asked raises `InputError`."""
        self._check_outputs(vcd)
        if not isinstance(spec.curve, Curve):
            return self._run_genus2(spec, vcd, url)
        with ExitStack() as resources:
            request = self._request(spec.curve, resources) | {"slot": self._options.get("slot")}
            before = read_text(self._options["before"]) if "before" in self._options else ""
            device = resources.enter_context(_recording(spec, vcd, url, random))
            for number, line in enumerate(before.splitlines(), 1):
                if (found := answer_line(device, line)) and found["status"] != "ok":
                    cause = found.get("message", f"the core answered {found['status']}")
                    raise InputError(f"{self._options['before']}, line {number}: {cause}")
            if self._op == "keygen":
                return self._keygen(device)
            answer = device.request(request)
            if "message" in answer:
                raise InputError(answer["message"])
            if device.transport.waveform and "cycles" not in answer:  # It never reached the core.
                device.transport.waveform.wanted = False
            if answer["status"] == "ok" and "output" in self._options:
                self._write(spec.curve, answer, self._options["output"])
        is_ecdsa = self._op in ("verify", "verify_signer")
        is_guessed = is_ecdsa and not self._options.keys() & {"hash", "digest"}
        if answer["status"] == "bad_signature" and is_guessed and spec.curve.n.bit_length() > 256:
            progress.warning("note: SHA-256 was used; if the signer used another, give --hash")
        return answer


class SchnorrJob(Job):
    def _public_key(self) -> bytes:
        """The x-only key, or the x of a point in any form."""
        if given := self._either("pub", "x"):
            if given[0].bit_length() <= 256:
                return given[0].to_bytes(32)
            point = keys.parse_key(self._options["x"], "--public", SECP256K1).point
        else:
            with suppress(InputError):
                return read_octets(self._options["pub"], 32, "an x-only key")
            point = self._key("pub", SECP256K1).point
        if not SECP256K1.contains(point):  # The core never sees y.
            raise InputError("the public key is not on secp256k1")
        return point[0].to_bytes(32)

    def _request(self, curve: Curve, files: ExitStack) -> dict[str, Any]:
        request = {"op": self._op, "msg": self._message(files), "aux": self._options.get("aux")}
        if self._op == "schnorr_sign":
            return request | {name: f"{n:x}" for name, n in self._numbers(SECP256K1).items()}
        signature = read_octets(self._needed("sig"), 64, "a BIP 340 signature")
        return request | {"public": self._public_key().hex(), "signature": signature.hex()}


class EdwardsJob(Job):
    """On a core for another curve, the first key says which of the two is meant."""

    def __init__(self, operation: str, options: Mapping[str, Any], spec: Spec, signs: bool) -> None:
        super().__init__(operation, options, also="use" if operation == "keygen" else "")
        own = spec.curve
        curves = [own] if own.edwards else edwards_curves(own)
        if not curves:
            raise InputError(f"{self._op} needs --curve Curve25519 or Curve448")
        self._types = [Rfc8410Type(curve, signs) for curve in curves]

    @property
    def _type(self) -> Rfc8410Type:
        return self._types[0]

    def _half(self, file: str, digits: str) -> str:
        private = file == "key"
        if self._either(file, digits):
            key = keys.parse_key(self._options[digits], flag(digits), *self._types, private=private)
        else:
            key = self._key(file, *self._types, private=private)
        self._types = [key.type]
        return (key.d if private else key.point).hex()

    def _request(self, curve: Curve, files: ExitStack) -> dict[str, Any]:
        options, takes = self._options, OPERATIONS[self._op].split()
        request: dict[str, Any] = {"op": self._op, "prehash": options.get("prehash")}
        if "key" in takes and not self._is_by_slot:
            request["seed" if self._type.signs else "scalar"] = self._half("key", "d")
        if "x" in takes:
            request["public" if self._type.signs else "u"] = self._half("pub", "x")
        if "sig" in takes:
            what = f"an {self._type.name} signature"
            request["signature"] = read_octets(self._needed("sig"), 2 * self._type.size, what).hex()
        if "file" in takes:
            request["msg"] = self._message(files)
            request["context"] = os.fsencode(options.get("context", "")).hex()
        return request | {"curve": self._type.curve.name}

    def _keygen(self, device: Coprocessor) -> Reply:
        secret = secrets.token_bytes(self._type.size)
        derive = device.eddsa_public if self._type.signs else device.xdh
        status, results, cycles = derive(secret)
        answer: Reply = {"status": status.name.lower(), "type": self._type.name}
        for half in results:
            answer["public"] = half.hex()
            if not self._save_keys(self._type, secret, half):
                answer["seed" if self._type.signs else "scalar"] = secret.hex()
        return answer | {"cycles": cycles}

    def _write_public_key(self, curve: Curve, answer: Reply, path: Path) -> None:
        keys.write_public_key(path, self._type, bytes.fromhex(answer["public"]))


def _makes_signing_key(spec: Spec, use: str | None) -> bool:
    if use is None:
        is_for_xdh = plain_name(spec.curve_as_written) in ("x25519", "x448")
        return "eddsa_public" in spec.names("ops") and not is_for_xdh
    if plain_operation(use) not in _KEY_USES:
        raise InputError(f"--use must be xdh or eddsa_sign, not {use[:40]!r}")
    return _KEY_USES[plain_operation(use)]


def job_for(spec: Spec, operation: str, options: Mapping[str, Any]) -> Job:
    """On Curve25519 and Curve448, `ecdh`, `sign` and `verify` mean XDH and EdDSA."""
    op, is_prime = plain_operation(operation), spec.curve.family == "prime"
    if is_prime and spec.curve.edwards:
        op = _ON_EDWARDS.get(op, op)
        if op == "keygen":
            return EdwardsJob(op, options, spec, _makes_signing_key(spec, options["use"]))
        if op in ("xdh", "eddsa_sign") and options.get("slot") is not None:  # Whatever `ops` says
            return EdwardsJob(op, options, spec, signs=op != "xdh")
    if op not in OPERATIONS or not op.startswith(("xdh", "eddsa_", "schnorr_")):
        return Job(op, options)
    if op not in spec.names("ops"):
        hint = f"add it with --set ops={op}" if is_prime else "it needs a prime curve"
        raise InputError(f"{op} is not built into this core; {hint}")
    if op.startswith("schnorr_"):
        return SchnorrJob(op, options)
    return EdwardsJob(op, options, spec, signs=op != "xdh")
