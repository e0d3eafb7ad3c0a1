"""Every command, declared once. Ports, drivers, the batch protocol and data sheets follow."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial
from itertools import count
from typing import ClassVar

from curvesmith.errors import InputError
from curvesmith.interface import operands as kind
from curvesmith.interface.operands import CURVE_SLOTS as CURVE_SLOTS
from curvesmith.interface.operands import (
    DIGEST,
    DIVISOR,
    MULTIPLIER,
    NUMBER,
    POINT,
    SCALAR,
    SIGNATURE,
    WORD,
    Numbers,
    Operand,
    Slot,
)
from curvesmith.interface.operands import DIVISOR_A as DIVISOR_A
from curvesmith.interface.operands import DIVISOR_B as DIVISOR_B
from curvesmith.interface.operands import RESULT_SLOTS as RESULT_SLOTS
from curvesmith.interface.statuses import Status as Status

# The first release reads only the low four bits of a code. They are 0 in every later one, so that
# those cores answer UNSUPPORTED to it.
SHORT_BITS = 4
SHORT_CODES = range(1, 16)
PLUGIN_CODES = range(0x8000, 0x10000, 16)
PLUGIN_NAME = "[a-z][a-z0-9_]{0,23}"

ELLIPTIC, GENUS2 = ("prime", "binary"), ("genus-2",)
# The shapes of elliptic curve. Curve25519 and Curve448 are `EDWARDS`, for XDH too.
WEIERSTRASS, EDWARDS = "weierstrass", "edwards"


@dataclass(frozen=True)
class Command:
    """A command on some families of curves. On others its code may have other operands.

    `op` is the name by which `ops` and a batch request ask for it, if not its own. Among the
    commands of one `op`, a request's `flag` picks this one. With `op` None, a design adds it.
    One that `needs` a second op is built only with both. One with a `shape` answers `UNSUPPORTED`
    while a curve of the other is loaded.
    """

    code: int
    name: str
    meaning: str
    operands: tuple[Operand, ...] = ()
    results: tuple[Operand, ...] = ()
    _: KW_ONLY
    families: tuple[str, ...] = ELLIPTIC
    op: str | None = ""
    flag: str | None = None
    needs: str | None = None
    shape: str | None = None
    takes_message: bool = False  # From STREAM.
    is_quick: bool = False  # It multiplies no point.
    in_vault: bool = False  # The settings `hash` and `keys` add it.

    @property
    def operation(self) -> Operation:
        return Operation(self.code)

    @property
    def asked_as(self) -> str | None:
        return self.name if self.op == "" else self.op

    @property
    def operand_slots(self) -> list[int]:
        return [slot for operand in self.operands for slot in operand.slots]

    @property
    def result_slots(self) -> list[int]:
        return [slot for result in self.results for slot in result.slots]

    def place(self, values: Iterable[Numbers]) -> dict[int, int]:
        """What to write to each slot, given a value for each operand."""
        pairs = zip(self.operands, values, strict=True)
        return {slot: n for operand, value in pairs for slot, n in operand.place(value).items()}


_K, _D = Operand("k", SCALAR, Slot.K), Operand("d", SCALAR, Slot.D)
_E, _Q = Operand("digest", DIGEST, Slot.E), Operand("qx qy", POINT, Slot.X)
_P, _PEER = Operand("px py", POINT, Slot.X, optional=True), Operand("peer_x peer_y", POINT, Slot.X)
_A, _B = Operand("a", DIVISOR, Slot.A_U2), Operand("b", DIVISOR, Slot.B_U2)
_BASE, _R = Operand("a", DIVISOR, Slot.A_U2, optional=True), Operand("r", DIVISOR, Slot.RESULT0)

# Operands and results that several commands share.
_MUL = (_K, _P), (Operand("qx qy", POINT, Slot.RESULT0),)
_ECDH = (Operand("d", SCALAR, Slot.K), _PEER), (Operand("z", NUMBER, Slot.RESULT0),)
_SIGN = (_K, _D, _E), (Operand("r s", SIGNATURE, Slot.RESULT0),)
_VERIFY = (_Q, _E, Operand("r s", SIGNATURE, Slot.R))
_HALF = Operand("scalar", kind.EDDSA_SCALAR, Slot.D)
_KEY = Operand("public", kind.EDDSA_POINT, Slot.RESULT0)
_NONCE = Operand("nonce", kind.EDDSA_HASH, Slot.R)
_CHALLENGE = Operand("challenge", kind.EDDSA_HASH, Slot.Y)
_E340 = Operand("challenge", DIGEST, Slot.E)

_classic = partial(Command, shape=WEIERSTRASS)
_prime = partial(_classic, families=("prime",))
_edwards = partial(_prime, shape=EDWARDS)

COMMANDS = [
    _classic(1, "mul", "Scalar multiplication.", *_MUL),
    Command(1, "mul", "Scalar multiplication.",
            (Operand("k", MULTIPLIER, Slot.K), _BASE), (_R,), families=GENUS2),
    _classic(2, "ecdh", "The abscissa of k times the point.", *_ECDH),
    _classic(3, "ecdh_cofactor", "The same, times the cofactor.",
            *_ECDH, op="ecdh", flag="cofactor"),
    _classic(4, "validate", "Whether the point is in range, on the curve and in the subgroup.",
            (_Q,), is_quick=True),
    _classic(5, "sign", "ECDSA: r and s from the nonce k, the key d and the digest e, "
            "cut to n's bits.", *_SIGN),
    _classic(6, "verify", "ECDSA: whether r and s sign e under the point.", _VERIFY),
    _classic(7, "sm2_sign", "SM2: r and s from the nonce k, the key d and the whole digest e.",
            *_SIGN),
    _classic(8, "sm2_verify", "SM2: whether r and s sign e under the point.", _VERIFY),
    Command(9, "hash", "Hashes a message: one byte in each STREAM word, and then 0x100.",
            (), (Operand("digest", DIGEST, Slot.RESULT2),), takes_message=True, is_quick=True),
    Command(10, "load_curve", "Takes the curve slots, which then hold until reset.",
            op=None, is_quick=True),
    Command(11, "add", "The sum of two divisors.", (_A, _B), (_R,), families=GENUS2, is_quick=True),
    Command(12, "double", "Twice a divisor.", (_A,), (_R,), families=GENUS2, is_quick=True),
    Command(13, "precompute", "Builds the table of a fixed base.",
            (_BASE,), families=GENUS2, op=None),
    _classic(14, "secret_mul", "Scalar multiplication in constant time, for private keys.",
            *_MUL, op=None),
    Command(15, "user", "A program of the user's own.",
            tuple(Operand(name, NUMBER, Slot[name.upper()], optional=True) for name in "kxy"),
            tuple(Operand(f"result{i}", NUMBER, RESULT_SLOTS[i]) for i in range(2))),
    _prime(0x20, "mul_base", "k times the base point, by its table and in constant time.",
           (_K,), _MUL[1], op=None),
    _classic(0x40, "mul_digits", "The sum of signed digits times 2^i (mode 0) or tau^i (mode 1) "
             "times the point. Its time reveals the digits.",
             (Operand("magnitude", kind.DIGITS, Slot.MAGNITUDE),
              Operand("sign", kind.DIGITS, Slot.SIGN), Operand("mode", kind.RADIX, Slot.MODE), _P),
             _MUL[1], families=("binary",)),
    _prime(0x60, "verify_signer", "ECDSA: whether r and s sign e under the built-in key.",
           _VERIFY[1:]),
    _edwards(0x100, "xdh", "X25519 or X448. The core clamps the scalar.",
             (Operand("scalar", kind.XDH_SCALAR, Slot.K), Operand("u", kind.XDH_POINT, Slot.X)),
             (Operand("shared", kind.XDH_POINT, Slot.RESULT0),)),
    _edwards(0x110, "eddsa_public", "The public key, from the first half of the seed's hash.",
             (_HALF,), (_KEY,)),
    _edwards(0x120, "eddsa_sign", "S, from the scalar, the nonce and the challenge.",
             (_HALF, _NONCE, _CHALLENGE), (Operand("s", kind.EDDSA_SCALAR, Slot.RESULT0),),
             is_quick=True),
    _edwards(0x130, "eddsa_commit", "The public key and R, over which the challenge is hashed.",
             (_HALF, _NONCE), (_KEY, Operand("r", kind.EDDSA_POINT, Slot.RESULT1)),
             op="eddsa_sign"),
    _edwards(0x140, "eddsa_verify", "Whether R and S answer the challenge, with the cofactor.",
             (Operand("public", kind.EDDSA_POINT, Slot.X), _CHALLENGE,
              Operand("signature", kind.EDDSA_SIGNATURE, Slot.R))),
    _prime(0x150, "schnorr_sign", "BIP 340: s, from the even nonce and key, and the challenge.",
           (_K, _D, _E340), (Operand("s", SCALAR, Slot.RESULT0),), is_quick=True),
    _prime(0x160, "schnorr_public", "The x of d*G, and whichever of d and n - d gives an even y.",
           (_D,),
           (Operand("public", kind.X_ONLY, Slot.RESULT0), Operand("d", SCALAR, Slot.RESULT1)),
           op="schnorr_sign"),
    _prime(0x170, "schnorr_commit", "The same for the nonce's hash, modulo n.",
           (Operand("nonce", DIGEST, Slot.K),),
           (Operand("r", kind.X_ONLY, Slot.RESULT0), Operand("k", SCALAR, Slot.RESULT1)),
           op="schnorr_sign"),
    _prime(0x180, "schnorr_verify", "BIP 340: whether r and s answer the challenge.",
           (Operand("public", kind.X_ONLY, Slot.X), _E340,
            Operand("signature", kind.SCHNORR_SIGNATURE, Slot.R))),
    _prime(0x190, "recover", "The public key under which r and s sign e, given the recovery id.",
           (*_VERIFY[1:], Operand("recovery_id", kind.RECOVERY_ID, Slot.X)), _MUL[1]),
    _prime(0x1A0, "sign_recoverable", "As `sign`, and also the recovery id.",
           _SIGN[0], (*_SIGN[1], Operand("recovery_id", kind.RECOVERY_ID, Slot.RESULT2)),
           op="sign", needs="recover"),
]  # fmt: skip

_vault = partial(Command, in_vault=True)
_whole = partial(_vault, op=None, takes_message=True)
_SLOT, _USE = Operand("slot", WORD, Slot.KEY_SLOT), Operand("use", WORD, Slot.KEY_USE)
_OPTIONS = Operand("options", WORD, Slot.OPTIONS, optional=True)
_WRAPPER = Operand("wrapper", WORD, Slot.OTHER_SLOT)
_BLOB_IN, _BLOB_OUT = (
    tuple(map(Operand, ("header", "tag", "ciphertext"), [kind.BLOB_PART] * 3, range(at, at + 3)))
    for at in (Slot.BLOB_HEADER, Slot.RESULT0)
)
_SHARES = (Operand("a", SCALAR, Slot.K), Operand("b", SCALAR, Slot.D))

COMMANDS += [
    _vault(0x200, "hash_words", "Hashes a message from STREAM, four bytes a word.",
           (), (Operand("digest", DIGEST, Slot.RESULT2),), takes_message=True, is_quick=True,
           op="hash"),
    _vault(0x210, "key_import", "Puts a key in a slot, for one use, and gives its public key.",
           (_SLOT, _USE, Operand("d", SCALAR, Slot.INPUT0)), _MUL[1]),
    _vault(0x220, "key_generate", "The same, with a key that the core draws.",
           (_SLOT, _USE), _MUL[1]),
    _vault(0x230, "key_public", "The public key of a slot.", (_SLOT,), _MUL[1]),
    _vault(0x240, "key_lock", "Refuses any new key in a slot until reset.",
           (_SLOT,), is_quick=True),
    _vault(0x250, "key_erase", "Empties a slot. A lock stays.", (_SLOT,), is_quick=True),
    _vault(0x260, "key_sign", "Signs a digest with a slot's key and the core's own nonce.",
           (_SLOT, _USE, _OPTIONS, Operand("digest", DIGEST, Slot.INPUT0)), _SIGN[1], op=None),
    _vault(0x270, "key_ecdh", "The abscissa of a slot's key times the point.",
           (_SLOT, Operand("peer_x peer_y", POINT, Slot.INPUT0)), _ECDH[1], op=None),
    _vault(0x280, "key_xdh", "X25519 or X448 with a slot's key.",
           (_SLOT, Operand("u", kind.XDH_POINT, Slot.INPUT0)),
           (Operand("shared", kind.XDH_POINT, Slot.RESULT0),), op=None),
    _whole(0x290, "eddsa_sign_whole", "Ed25519 of the message at STREAM, by a slot or a seed.",
           (_SLOT, _OPTIONS, Operand("seed", kind.EDDSA_SCALAR, Slot.INPUT0)),
           (Operand("signature", kind.EDDSA_SIGNATURE, Slot.RESULT0),)),
    _whole(0x2A0, "eddsa_verify_whole", "Ed25519: whether R and S sign the message at STREAM.",
           (_OPTIONS, Operand("public", kind.EDDSA_POINT, Slot.INPUT0),
            Operand("signature", kind.EDDSA_SIGNATURE, Slot.INPUT1))),
    _whole(0x2B0, "schnorr_sign_whole", "BIP 340 of the message at STREAM, by a slot or by d.",
           (_SLOT, _OPTIONS, Operand("d", SCALAR, Slot.INPUT0),
            Operand("aux", DIGEST, Slot.INPUT1)),
           (Operand("signature", kind.SCHNORR_SIGNATURE, Slot.RESULT0),)),
    _whole(0x2C0, "schnorr_verify_whole", "BIP 340: whether r and s sign the message at STREAM.",
           (Operand("public", kind.X_ONLY, Slot.INPUT0),
            Operand("signature", kind.SCHNORR_SIGNATURE, Slot.INPUT1))),
    _vault(0x300, "key_info", "The use of a slot, plus its flags.",
           (_SLOT,), (Operand("info", WORD, Slot.RESULT0),), is_quick=True),
    _vault(0x310, "key_derive", "Fills a slot from another's key and the message at STREAM.",
           (_SLOT, Operand("parent", WORD, Slot.OTHER_SLOT), _USE), _MUL[1], takes_message=True),
    _vault(0x320, "key_wrap", "A slot's key as a blob, encrypted under another's.",
           (_SLOT, _WRAPPER), _BLOB_OUT, is_quick=True),
    _vault(0x330, "key_unwrap", "Fills a slot from such a blob.",
           (_SLOT, _WRAPPER, *_BLOB_IN), _MUL[1]),
    # Only the vault can start these.
    _edwards(0x2D0, "eddsa_nonce_point", "R alone, for a signer that keeps its public key.",
             (_NONCE,), (Operand("r", kind.EDDSA_POINT, Slot.RESULT0),), op=None),
    Command(0x2E0, "reshare", "Two other factors of a*b modulo n.",
            _SHARES, (Operand("a b", SIGNATURE, Slot.RESULT0),), op=None, is_quick=True),
]  # fmt: skip

# So can these. A signature takes its nonce as the factors k0 and k1, and its key as d0 and d1.
_K01 = (Operand("k0", SCALAR, Slot.K), Operand("k1", SCALAR, Slot.R))
_KD01 = (*_K01, Operand("d0", SCALAR, Slot.D), Operand("d1", SCALAR, Slot.S))
_ONE = (Operand("result", SCALAR, Slot.RESULT0),)
_TWO = (*_ONE, Operand("more", SCALAR, Slot.RESULT1))
_BLINDED = (Operand("high", NUMBER, Slot.K), Operand("low", NUMBER, Slot.D))
_U = Operand("u", NUMBER, Slot.R)

COMMANDS += [
    _prime(0x400, "sign_shared", "ECDSA.", (*_KD01, _E), _TWO, op=None),
    _prime(0x410, "sign_recoverable_shared", "ECDSA, with the recovery id.",
           (*_KD01, _E), (*_TWO, Operand("recovery_id", kind.RECOVERY_ID, Slot.RESULT2)), op=None),
    _prime(0x420, "sm2_sign_shared", "SM2.", (*_KD01, _E), _TWO, op=None),
    _prime(0x430, "schnorr_commit_shared", "r, and whichever of k0 and n - k0 gives an even y.",
           _K01, _TWO, op=None),
    _prime(0x440, "schnorr_sign_shared", "BIP 340's s. The public key's y gives the key's sign.",
           (*_KD01, _E340, Operand("y", NUMBER, Slot.Y)), _ONE, op=None),
    _edwards(0x450, "eddsa_scalar", "The secret scalar modulo n.", (_HALF,), _ONE, op=None),
    _edwards(0x460, "eddsa_point_shared", "The encoded k0*k1*B.", _K01, _ONE, op=None),
    _edwards(0x470, "eddsa_sign_shared", "EdDSA's S.", (*_KD01, _CHALLENGE), _ONE, op=None),
    _edwards(0x480, "xdh_clear", "The cofactor times a point, and whether that is on the twist.",
             (_U,), _TWO, op=None),
    _edwards(0x490, "xdh_reblind", "Another high*2^t + low that is the same modulo an order.",
             (*_BLINDED, Operand("order", NUMBER, Slot.R), Operand("unblind", NUMBER, Slot.S)),
             _TWO, op=None),
    _edwards(0x4A0, "xdh_blinded", "high*2^t + low times a point.", (*_BLINDED, _U), _ONE, op=None),
]  # fmt: skip


class _ByName(type):
    """Lets `Operation` be used as an enumeration, to which `declare` can add."""

    def __iter__(cls) -> Iterator[Operation]:
        return iter(sorted({command.operation for command in COMMANDS}))

    def __getattr__(cls, name: str) -> Operation:
        for command in COMMANDS:
            if command.name.upper() == name:
                return command.operation
        raise AttributeError(f"no command is called {name}")

    def __getitem__(cls, name: str) -> Operation:
        return getattr(cls, name)


class Operation(int, metaclass=_ByName):
    """The code of a declared command, such as `Operation.MUL`. There is one object for each."""

    _made: ClassVar[dict[int, Operation]] = {}

    def __new__(cls, code: int) -> Operation:
        return cls._made.setdefault(int(code), int.__new__(cls, code))

    @property
    def name(self) -> str:
        return next(command.name for command in COMMANDS if command.code == self).upper()

    def on(self, family: str) -> Command:
        """Its declaration for a family of curves."""
        return {command.code: command for command in commands_on(family)}[self]


def commands_on(family: str) -> list[Command]:
    return sorted((each for each in COMMANDS if family in each.families), key=lambda c: c.code)


def shapes_of(operations: Iterable[Operation], own: str) -> set[str]:
    """The shapes of curve that a core takes: that of its own, and those of its commands."""
    codes = set(operations)
    return {own, *(each.shape for each in COMMANDS if each.code in codes and each.shape)}


def check_plugin_name(name: str) -> None:
    if not re.fullmatch(PLUGIN_NAME, name):
        raise InputError(f"{name!r} must be up to 24 small letters, digits and underscores")


def declare(command: Command, replaces: bool = False) -> Operation:
    """Add a plug-in's command. With `replaces`, one of the same name gives way to it."""
    if command.code not in PLUGIN_CODES:
        raise InputError(f"the code of {command.name} must be a multiple of 16, 0x8000 to 0xfff0")
    check_plugin_name(command.name)
    others = [each for each in COMMANDS if not replaces or each.name != command.name]
    for other in others:
        if command.code == other.code or command.name == other.name:
            raise InputError(f"{command.name} has the code or name of the command {other.name}")
    COMMANDS[:] = [*others, command]
    return command.operation


def entry_numbers(operations: Iterable[Operation]) -> dict[Operation, int]:
    """The short number by which the host port names each command to the engine. A code below 16
    is its own number, and any other takes the lowest that is free. 0 starts a wipe."""
    ordered = sorted(operations)
    free = (number for number in count(1) if number not in ordered or number >= 16)
    return {each: int(each) if each < 16 else next(free) for each in ordered}


def entry_bits(operations: Iterable[Operation]) -> int:
    """The width of an entry number on a core with these commands."""
    return max(SHORT_BITS, max(entry_numbers(operations).values(), default=0).bit_length())
