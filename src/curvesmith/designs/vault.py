"""The settings `hash` and `keys`, which put the vault in front of any elliptic design's engine."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from curvesmith.arith.curves import Curve
from curvesmith.arith.named_curves import BY_NAME
from curvesmith.arith.sha2 import SHA2
from curvesmith.backends.vault.isa import KeyPlan
from curvesmith.backends.vault.programs.commands import build_firmware
from curvesmith.backends.vault.programs.nonces import STATE_WORDS
from curvesmith.backends.vault.programs.slots import Plan, entropy_words
from curvesmith.backends.vault.programs.xdh import BLINDED_SHARES
from curvesmith.backends.vault.timing import cycle_limit, passing_cycles
from curvesmith.designs.core import Core, KeySlots, Spec
from curvesmith.designs.settings import Choice, Number, Setting, SettingValue
from curvesmith.errors import InputError
from curvesmith.gateware.engines.vault.engine import Vault
from curvesmith.interface.commands import Operation, commands_on
from curvesmith.interface.keys import (
    HEADER_BYTES,
    MAX_KEY_SLOTS,
    SYMMETRIC_BYTES,
    TAG_BYTES,
    KeyUse,
)
from curvesmith.interface.operands import WORD, Operand
from curvesmith.interface.registers import PortLayout, word_count
from curvesmith.programs.countermeasures import Defence

_HASH = Choice("hash", ("none", *SHA2), "a hash in the core; keys bring one", added=True)
_KEYS = (
    Number(
        "keys", 0, 0, MAX_KEY_SLOTS, "key slots, which firmware can use but not read", added=True
    ),
    Number("message", 2048, 64, 32768, "the longest that EdDSA or BIP 340 signs whole", added=True),
    Choice("key_port", ("off", "on"), "pins that fill and lock a key slot", added=True),
    Choice("derivation", ("off", "on"), "commands that derive, wrap and unwrap keys", added=True),
)
# Those of a processor, which takes a byte in each word.
_SOFTWARE_HASHES = ("sha1", "sha256")

_MANAGING = (
    Operation.KEY_IMPORT,
    Operation.KEY_GENERATE,
    Operation.KEY_PUBLIC,
    Operation.KEY_LOCK,
    Operation.KEY_ERASE,
    Operation.KEY_INFO,
)
# A core whose `ops` name no use gets those of these that suit its curve and its hash.
_USUAL = (KeyUse.SIGN, KeyUse.ECDH, KeyUse.XDH, KeyUse.EDDSA_SIGN)
_IN_SHARES = {
    KeyUse.SIGN: "reshare sign_shared",
    KeyUse.ECDH: "reshare ecdh",
    KeyUse.SM2_SIGN: "reshare sm2_sign_shared",
    KeyUse.XDH: "xdh_clear xdh_reblind xdh_blinded",
    KeyUse.EDDSA_SIGN: "reshare eddsa_scalar eddsa_point_shared eddsa_sign_shared",
    KeyUse.SCHNORR_SIGN: "reshare schnorr_commit_shared schnorr_sign_shared",
}


def with_vault_settings(settings: list[Setting], curve: Curve) -> list[Setting]:
    """A design with a hash of its own keeps its values, and gains the others."""
    if curve.family not in ("prime", "binary"):
        return settings
    widened = [
        replace(each, values=tuple(dict.fromkeys((*each.values, *SHA2))))
        if isinstance(each, Choice) and each.name == "hash"
        else each
        for each in settings
    ]
    added = [_HASH] * all(each.name != "hash" for each in settings)
    return [*widened, *added, *(_KEYS if curve.family == "prime" else ())]


def _suited_hash(curve: Curve) -> str:
    bits = 512 if curve.edwards else curve.n.bit_length()
    return "sha256" if bits <= 256 else "sha384" if bits <= 384 else "sha512"


def vault_defaults(
    curve: Curve, values: Mapping[str, Any], given: Mapping[str, Any]
) -> dict[str, SettingValue]:
    for name in ("key_port", "derivation"):
        if values.get(name) == "on" and not values["keys"]:
            raise InputError(f"{name}=on needs key slots: set keys too")
    if values.get("derivation") == "on" and Defence.MASKING in values.get("countermeasures", ()):
        raise InputError(
            "derivation=on cannot go with the countermeasure masking: it hashes a lasting key "
            "with chosen input, and the hash is not masked, so power analysis would find the key"
        )
    if values.get("keys") and values.get("inverter") == "kaliski":
        raise InputError(
            "keys need inverter=fermat: kaliski's time depends on keys and nonces, "
            "and firmware can read it"
        )
    wants_hash = values.get("keys") and given.get("hash", "none") == "none"
    return {"hash": _suited_hash(curve)} if wants_hash else {}


def _possible_uses(curve: Curve) -> list[KeyUse]:
    def is_its_curve(name: str) -> bool:
        return BY_NAME[name.lower()].parameters == curve.parameters

    fitting = (use for use in KeyUse if use.shape == curve.shape)
    return [use for use in fitting if not use.curve or is_its_curve(use.curve)]


def _uses(spec: Spec, hash_name: str) -> tuple[KeyUse, ...]:
    """Those among `ops` that are for the core's own curve. If it has none, then the usual ones of
    the curve are built for the slots alone."""
    if not spec.settings.get("keys"):
        return ()
    possible = _possible_uses(spec.curve)
    asked = tuple(use for use in possible if use.op in spec.names("ops"))
    for use in asked:
        if use.hash not in (None, hash_name):
            raise InputError(f"keys for {use.op} need hash={use.hash}, not {hash_name}")
    usual = tuple(use for use in possible if use in _USUAL and use.hash in (None, hash_name))
    return (asked or usual) + (KeyUse.DERIVE, KeyUse.WRAP) * (spec.settings["derivation"] == "on")


def _commands(
    spec: Spec, hash_name: str, uses: tuple[KeyUse, ...]
) -> tuple[list[Operation], list[Operation]]:
    """The vault's commands, and those that it needs of the engine."""
    ops = spec.names("ops")
    whole = [use for use in _possible_uses(spec.curve) if use.hash == hash_name]
    served = [*uses, *(use for use in whole if use.op in ops)]
    own = [Operation.HASH_WORDS, *_MANAGING * bool(uses), *(use.command for use in served)]
    own += [Operation.KEY_UNWRAP] * (KeyUse.WRAP in uses)
    verifiers = (use.verifier for use in whole if use.verifier)
    own += [each for each in verifiers if each.name.lower().removesuffix("_whole") in ops]
    shared = [each for use in uses for each in _needs_in_shares(spec, use)]
    # A scheme that the vault hashes whole also takes its key as an operand.
    plain = (use for use in served if use.verifier or not _needs_in_shares(spec, use))
    needed = [each for use in plain for each in use.needs]
    needed += [Operation.MUL] * any(use.is_scalar for use in uses)  # For their public keys.
    return own, needed + shared


def _needs_in_shares(spec: Spec, use: KeyUse) -> list[Operation]:
    """What a hardened slot needs of the engine, in place of its use's own commands."""
    if Defence.MASKING not in spec.names("countermeasures"):
        return []
    names = _IN_SHARES[use]
    if Operation.SIGN_RECOVERABLE in spec.operations and use is KeyUse.SIGN:
        names = "reshare sign_recoverable_shared"
    return [Operation[name] for name in names.upper().split()]


def _key_words(spec: Spec) -> int:
    least = 8 * SYMMETRIC_BYTES * (spec.settings.get("derivation") == "on")
    return word_count(max(spec.curve.number_bits, least))


def _key_plan(spec: Spec, uses: tuple[KeyUse, ...]) -> KeyPlan:
    is_masked = Defence.MASKING in spec.names("countermeasures")
    is_blinded = is_masked and KeyUse.XDH in uses
    signs = is_masked and any(use.op.endswith("sign") for use in uses)
    return KeyPlan(
        slots=spec.number("keys"),
        words=_key_words(spec),
        shares=BLINDED_SHARES if is_blinded else 1 + is_masked,
        public=word_count(spec.curve.number_bits) * (KeyUse.EDDSA_SIGN in uses),
        uses=uses,
        has_port=spec.settings["key_port"] == "on",
        state=STATE_WORDS if signs else int(is_blinded),
    )


def _layout(
    spec: Spec, engine: PortLayout, own: list[Operation], hidden: set[Operation], digest_words: int
) -> PortLayout:
    curve = spec.curve
    inputs, results = dict(engine.inputs), dict(engine.results)
    blob = {"header": HEADER_BYTES // 4, "tag": TAG_BYTES // 4, "ciphertext": _key_words(spec)}

    def words(operand: Operand) -> int:
        return 1 if operand.kind is WORD else blob.get(operand.names, word_count(curve.number_bits))

    for command in (each for each in commands_on(curve.family) if each.code in own):
        inputs |= {slot: words(each) for each in command.operands for slot in each.slots}
        for each in command.results:
            length = digest_words if command.operation is Operation.HASH_WORDS else words(each)
            results |= {slot: max(length, results.get(slot, 0)) for slot in each.slots}
    return replace(
        engine,
        build=spec.build,
        operations=tuple(sorted({*engine.operations, *own} - hidden)),
        inputs=dict(sorted(inputs.items())),
        results=dict(sorted(results.items())),
        counter_bits=32,
        has_stream=True,
    )


def with_vault(spec: Spec, build: Callable[[Spec], Core], has_software_hash: bool) -> Core:
    """Builds the design, and around it a vault if the settings ask for one."""
    curve, name = spec.curve, str(spec.settings.get("hash", "none"))
    in_software = has_software_hash and name in _SOFTWARE_HASHES
    if not spec.settings.get("keys") and (name == "none" or in_software):
        return build(spec)
    sha = SHA2.get(name) or SHA2[_suited_hash(curve)]
    uses = _uses(spec, sha.name)
    own, needed = _commands(spec, sha.name, uses)
    settings = spec.settings | {"hash": name if in_software else "none"}
    inner = build(replace(spec, settings=settings, internal=tuple(needed)))
    hidden = set(needed) - set(spec.operations)
    layout = _layout(spec, inner.layout, own, hidden, sha.digest_bytes // 4)

    message_bytes = int(str(spec.settings.get("message", 0)))
    keys = _key_plan(spec, uses) if uses else None
    image = inner.curve_image(curve) if inner.curve_image else {}
    checked = Defence.CHECKS in spec.names("countermeasures")
    plan = Plan(curve, sha, layout, inner.layout, image, keys, checked, message_bytes)
    firmware, writer = build_firmware(plan)
    passed = {op: n and passing_cycles(firmware, n) for op, n in inner.cycles.items()}
    # The vault's own steps never follow a secret, so its commands are as even as the engine's.
    uneven = {use.verifier for use in KeyUse}
    uneven |= set() if inner.constant_time >= set(needed) else set(own) - {Operation.HASH_WORDS}
    slots = None
    if keys:
        seed_words = entropy_words(curve)
        slots = KeySlots(keys.slots, uses, keys.shares, seed_words, keys.has_port, keys.words)
    return replace(
        inner,
        evenly_timed=(*inner.evenly_timed, *(op for op in own if op not in uneven)),
        spec=spec,
        layout=layout,
        make_engine=partial(Vault, firmware, layout, inner.layout, inner.make_engine),
        cycles={op: None if op in own else passed[op] for op in layout.operations},
        cycle_limit=cycle_limit(firmware, inner.cycle_limit),
        listing=f"{inner.listing}\n; The vault\n{writer.listing()}",
        hash_unit=sha.name,
        message_bytes=message_bytes * any(use.hash and use.command in own for use in KeyUse),
        keys=slots,
    )
