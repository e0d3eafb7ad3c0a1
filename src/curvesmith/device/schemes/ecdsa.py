"""ECDSA and SM2. The host makes the digest and the nonce, where the core does not."""

from itertools import islice

from curvesmith.arith import signatures
from curvesmith.device.device import Device, Outcome, UnsupportedError
from curvesmith.device.request import Handler, InSlot, Reply, Request, reply
from curvesmith.device.schemes import hashing, points, slots
from curvesmith.device.schemes.hashing import named_hash
from curvesmith.device.schemes.points import Pair
from curvesmith.errors import InputError
from curvesmith.formats.signature_files import parse_recovery_id
from curvesmith.interface.commands import ELLIPTIC, Command, Operation, Slot, Status
from curvesmith.interface.keys import KeyUse, Option
from curvesmith.interface.operands import POINT, Operand

# Only a toy curve needs a second nonce; on some, no nonce works for a given key and digest.
_NONCE_LIMIT = 256
_SIGNER = Operand("qx qy", POINT, Slot.X, optional=True)


def _number(device: Device, digest: bytes, sm2: bool) -> int:
    device.require_family(*ELLIPTIC)
    return int.from_bytes(digest) if sm2 else signatures.digest_to_int(device.curve, digest)


def sign(
    device: Device,
    d: int | InSlot,
    digest: bytes,
    *,
    k: int | None = None,
    hash: str = "sha256",
    sm2: bool = False,
    low_s: bool = False,
    recoverable: bool = False,
) -> Outcome:
    """Sign a digest. The results are r, s and, if `recoverable`, the recovery id.

    With no `k`, RFC 6979 over `hash` gives the nonce. `low_s` takes the lower of s and n - s.
    """
    if sm2 and (low_s or recoverable):
        raise InputError("low_s and the recovery id belong to ECDSA, not to SM2")
    use = KeyUse.SM2_SIGN if sm2 else KeyUse.SIGN
    operation = Operation.SIGN_RECOVERABLE if recoverable else use.needs[0]
    if isinstance(d, InSlot):
        operands = slots.serving(device, d, use), use, Option.HEDGED * d.hedged
        results = device.require(operation).result_slots if recoverable else None
        # The core itself denies a signature for which it is offered a nonce.
        offered = None if k is None else {int(Slot.K): k if device.fits(Slot.K, k) else 0}
        e = _number(device, digest, sm2)
        outcome = device.run(use.command, *operands, e, undeclared=offered, results=results)
    else:
        e = _number(device, digest, sm2)
        derive = signatures.sm2_nonces if sm2 else signatures.rfc6979_nonces
        nonces = derive(device.curve, d, digest, hash) if k is None else [k]
        for nonce in islice(nonces, _NONCE_LIMIT):
            if (outcome := device.run(operation, nonce, d, e)).status != Status.RETRY:
                break
    if low_s and outcome.results and 2 * outcome.results[1] > device.curve.n:
        r, s, *ids = outcome.results
        return outcome._replace(results=(r, device.curve.n - s, *(each ^ 1 for each in ids)))
    return outcome


def verify(
    device: Device, public: Pair | bytes, digest: bytes, signature: Pair, *, sm2: bool = False
) -> Outcome:
    """Verify the signature (r, s) of a digest."""
    operation = Operation.SM2_VERIFY if sm2 else Operation.VERIFY
    return device.run(operation, public, _number(device, digest, sm2), signature)


def verify_signer(device: Device, digest: bytes, signature: Pair) -> Outcome:
    """Verify the signature (r, s) of a digest, under the key that is built into the core."""
    return device.run(Operation.VERIFY_SIGNER, _number(device, digest, sm2=False), signature)


def recover(device: Device, digest: bytes, signature: Pair, recovery_id: int) -> Outcome:
    """The public key under which (r, s) signs a digest. The results are x and y."""
    e = _number(device, digest, sm2=False)
    return device.run(
        Operation.RECOVER, e, signature, parse_recovery_id(recovery_id, "recovery_id")
    )


def _given_digest(request: Request) -> bytes:
    """Its length matters. That is as written, or a named hash's if zeros were dropped or added."""
    number = request.number("digest")
    digits = "".join(filter(str.isalnum, request["digest"].lower())).removeprefix("0x")
    size = (len(digits) + 1) // 2
    if "hash" in request:
        named = signatures.digest_bytes(named_hash(request))
        is_of_shorter_hash = size < named and size in signatures.USUAL_HASHES
        if number.bit_length() <= 8 * named and not is_of_shorter_hash:
            size = named
    return number.to_bytes(size, "big")


def _signer(device: Device, request: Request, d: int | InSlot) -> Outcome:
    """The public key that SM2's Z_A covers. Its cycles count if a slot gives it."""
    if isinstance(d, InSlot):
        return slots.key_public(device, d.slot)
    if (point := request.read(_SIGNER)) is None:
        outcome = points.public_key(device, d)
        return outcome._replace(cycles=None) if outcome.results else outcome
    numbers = device.numbers(POINT, point)
    if isinstance(numbers, tuple) and not max(numbers) >> 8 * device.curve.coordinate_bytes:
        return Outcome(Status.OK, numbers, None)
    return Outcome(Status.BAD_POINT, (), None)


def _digest(device: Device, request: Request, sm2: bool, d: int | InSlot = 0) -> Outcome:
    """The request's digest, or the refusal that stands in its way."""
    if "digest" in request:
        return Outcome(Status.OK, (_given_digest(request),), None)
    if "msg" not in request:
        raise InputError("give digest, or msg and hash")
    name, message = named_hash(request, "sm3" if sm2 else None), request.message()
    if not sm2:
        if name in hashing.own_hashes(device):
            return hashing.digest_on_core(device, message, name)
        return Outcome(Status.OK, (signatures.hash_message(name, message),), None)
    if not (signer := _signer(device, request, d)).results:
        return signer
    identity = request.octets("id") if "id" in request else signatures.SM2_DEFAULT_ID
    digest = signatures.sm2_digest(device.curve, signer.results, message, identity, name)
    return signer._replace(results=(digest,))


def _signing_key(device: Device, request: Request, sm2: bool) -> int | InSlot:
    if not isinstance(d := request.value("d"), InSlot):
        return d
    d, own = d._replace(hedged=request.flag("hedged")), device.core.hash_unit
    slots.serving(device, d, KeyUse.SM2_SIGN if sm2 else KeyUse.SIGN)
    is_random = d.hedged or device.core.has_random_nonces
    if not (sm2 or is_random or "k" in request) and (name := named_hash(request, own)) != own:
        raise UnsupportedError(
            f"RFC 6979's nonce would need {name}, and this core has {own}; ask for hedged"
        )
    return d


def _sign(device: Device, command: Command, request: Request) -> Reply:
    curve, sm2 = device.curve, command.operation is Operation.SM2_SIGN
    d = _signing_key(device, request, sm2)
    k = request.number("k") if "k" in request else None
    if not (hashed := _digest(device, request, sm2, d)).results:
        return reply(curve, command, hashed)
    (digest,) = hashed.results
    name = "sm3" if sm2 else signatures.USUAL_HASHES.get(len(digest), "sha256")
    if isinstance(d, int):
        if sm2 and "digest" not in request and request.gives(_SIGNER) and 0 < d < curve.n:
            if curve.multiply(d, curve.base) != device.numbers(POINT, request.read(_SIGNER)):
                raise InputError("qx and qy do not match d, so the signature would not verify")
        name = named_hash(request, name) if k is None else name
    if recovers := not sm2 and device.has(Operation.SIGN_RECOVERABLE):
        command = Operation.SIGN_RECOVERABLE.on(curve.family)
    low_s = request.flag("low_s")
    outcome = sign(device, d, digest, k=k, hash=name, sm2=sm2, low_s=low_s, recoverable=recovers)
    return reply(curve, command, outcome.after(hashed))


def _verify(device: Device, command: Command, request: Request) -> Reply:
    sm2 = command.operation is Operation.SM2_VERIFY
    public, signature = map(request.read, command.operands[::2])
    if (outcome := _digest(device, request, sm2)).results:
        outcome = verify(device, public, outcome.results[0], signature, sm2=sm2).after(outcome)
    return reply(device.curve, command, outcome)


def _verify_signer(device: Device, command: Command, request: Request) -> Reply:
    if request.gives(_SIGNER):  # The verdict would seem to be about that key.
        raise InputError("verify_signer uses the built-in key, and takes no other; use verify")
    signature = request.read(command.operands[1])
    if (outcome := _digest(device, request, sm2=False)).results:
        outcome = verify_signer(device, outcome.results[0], signature).after(outcome)
    return reply(device.curve, command, outcome)


def _recover(device: Device, command: Command, request: Request) -> Reply:
    if (outcome := _digest(device, request, sm2=False)).results:
        signature, recovery_id = map(request.read, command.operands[1:])
        outcome = recover(device, outcome.results[0], signature, recovery_id).after(outcome)
    return reply(device.curve, command, outcome)


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(("sign", "sm2_sign"), _sign),
    **dict.fromkeys(("verify", "sm2_verify"), _verify),
    "verify_signer": _verify_signer,
    "recover": _recover,
}
