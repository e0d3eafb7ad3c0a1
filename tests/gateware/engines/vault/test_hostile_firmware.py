"""Firmware that skips the driver, and does as it likes with the port, gains nothing."""

import hashlib
from dataclasses import replace
from random import Random

import pytest
from marks import full

from curvesmith.arith.signatures import digest_to_int, ecdsa_verify
from curvesmith.arith.toy import toy_prime_curve
from curvesmith.designs import registry
from curvesmith.designs.files import choose
from curvesmith.device import pins, self_check
from curvesmith.device.coprocessor import open_coprocessor
from curvesmith.export.bundle import Bundle
from curvesmith.export.store import compiled, native_rtl
from curvesmith.interface import registers as reg
from curvesmith.interface.commands import COMMANDS, Operation, Slot, Status
from curvesmith.interface.keys import KeyUse
from curvesmith.measure.security.probe import ProbedDevice

TOY, WEAK = toy_prime_curve(251), toy_prime_curve(61)
D, DIGEST = 77, b"\x35"
PUBLIC = TOY.multiply(D, TOY.base)
SIGNING = {Slot.KEY_SLOT: 0, Slot.KEY_USE: KeyUse.SIGN, Slot.OPTIONS: 0, Slot.INPUT0: 0x35}


CORES = [
    "fast",
    full("fast table=auto inverter=divstep"),
    full("compact table=auto"),
    full("pipelined reduction=generic"),
    full("fast countermeasures=all"),
]


def spec_of(description, **more):
    design, *settings = description.split()
    return registry.resolve(design, TOY, dict(s.split("=") for s in settings) | {"keys": 3} | more)


@pytest.fixture(params=CORES)
def core(request, on_a_board):
    """Slot 0 signs and slot 1 agrees, both with D."""
    with on_a_board(spec_of(request.param, key_port="on")) as device:
        assert device.key_import(0, "sign", D).results == PUBLIC
        assert device.key_import(1, "ecdh", D).results == PUBLIC
        yield device


def uses_of_keys(core):
    return {
        core.key_public(0).status,
        core.execute(Operation.KEY_SIGN, SIGNING).status,
        core.key_ecdh(1, core.curve.base).status,
        core.key_generate(2, "sign").status,
        core.key_import(2, "sign", 5).status,
    }


def is_signature(core, pair, usual):
    """The `usual` one, or any that verifies if the nonce is random."""
    e = digest_to_int(TOY, DIGEST)
    return ecdsa_verify(TOY, PUBLIC, e, *pair) and (core.core.has_random_nonces or pair == usual)


def readable(core):
    slots = range(reg.SLOT_COUNT)
    answers = (
        core.transport.port.read(reg.operand_address(s, word)) for s in slots for word in range(9)
    )
    return {data for data, _ in answers} - {0}


def state_of(core):
    saved, found = core.save(), {}
    for signal in reversed(core.signals):
        size = core._sizes[signal]
        found[signal.path], saved = saved[-size:], saved[:-size]
    return {path: data for path, data in found.items() if "cycles" not in path}


def test_another_curve_or_base_point(core):
    signature = core.key_sign(0, DIGEST).results
    gx, gy = TOY.multiply(2, TOY.base)
    for other in (WEAK, replace(TOY, gx=gx, gy=gy)):
        core.load_curve(other)
        assert uses_of_keys(core) == {Status.DENIED}
        core.from_the_port(2, KeyUse.ECDH, D)  # This key arrives after the curve.
        assert core.key_ecdh(2, other.base).status == Status.DENIED
        # The right constants, written over a table that was built from the wrong ones.
        for slot, value in core.core.curve_image(TOY).items():
            core.transport.write_operand(slot, value)
        assert uses_of_keys(core) == {Status.NO_CURVE}
    core.load_curve(TOY)
    assert is_signature(core, core.key_sign(0, DIGEST).results, signature)


def test_any_one_word_of_the_curve(core):
    image = core.core.curve_image(TOY)
    for slot, value in image.items():
        for word in range(core.core.layout.inputs[slot]):
            core.execute(Operation.LOAD_CURVE, image | {slot: value ^ 2 << 32 * word})
            assert core.key_public(0).status == Status.DENIED


def test_a_load_of_the_curve_that_is_cut_short(core):
    cycles = core.load_curve(TOY).cycles
    for cycle in range(0, cycles, cycles // 150 + 1):
        core.load_curve(TOY if cycle % 2 else WEAK)
        core.transport.start(
            Operation.LOAD_CURVE, None if cycle % 2 else core.core.curve_image(TOY)
        )
        core.transport.port.tick(cycle)
        core.transport.abort()
        assert core.key_public(0)[:2] in ((Status.OK, PUBLIC), (Status.NO_CURVE, ()))


def test_a_reset_leaves_no_word_of_the_curve_trusted(core):
    """The engine's RAM outlasts a reset, so a word that is not written again may be anything."""
    image = core.core.curve_image(TOY)
    for skipped in image:
        for word in range(core.core.layout.inputs[skipped]):
            core.reset(load=False)
            core.from_the_port(0, KeyUse.SIGN, D, lock=True)
            for slot, value in image.items():
                for at, data in enumerate(reg.words_of(value, core.core.layout.inputs[slot])):
                    if (slot, at) != (skipped, word):
                        core.transport.port.write(reg.operand_address(slot, at), data)
            core.execute(Operation.LOAD_CURVE)
            assert core.execute(Operation.KEY_SIGN, SIGNING).status == Status.DENIED


def test_a_key_serves_one_use(core):
    assert core.key_ecdh(0, TOY.base).status == Status.DENIED
    assert core.key_sign(1, DIGEST).status == Status.DENIED
    assert core.key_sign(0, DIGEST, sm2=True).status == Status.DENIED
    for use in (0, KeyUse.ECDH, 8 + KeyUse.SIGN, 1 << 31 | KeyUse.SIGN):
        for slot in (0, 1):
            operands = SIGNING | {Slot.KEY_SLOT: slot, Slot.KEY_USE: use}
            assert core.execute(Operation.KEY_SIGN, operands).status == Status.DENIED
    for slot in (3, 4, 1 << 31):
        assert (
            core.execute(Operation.KEY_PUBLIC, {Slot.KEY_SLOT: slot}).status == Status.UNSUPPORTED
        )
    core.key_sign(0, DIGEST)
    assert core.execute(Operation.MUL, {Slot.X: TOY.gx, Slot.Y: TOY.gy}).status == Status.BAD_SCALAR


def test_invalid_peers(core):
    off_the_curve = [(x, y) for x in range(6) for y in range(6) if not TOY.contains((x, y))]
    for peer in (*off_the_curve, (TOY.gx + 251, TOY.gy), (2**32 - 1, 0)):
        assert core.key_ecdh(1, peer).status == Status.BAD_POINT and not readable(core)


def test_the_nonce_is_not_the_hosts(core):
    signature = core.key_sign(0, DIGEST).results
    assert core.execute(Operation.KEY_SIGN, SIGNING | {Slot.K: 5}).status == Status.DENIED
    others = {Slot.D: 1, Slot.E: 2, Slot.X: 3, Slot.INPUT1: 4}
    assert is_signature(core, core.execute(Operation.KEY_SIGN, SIGNING | others).results, signature)
    # These bits would be signed but not hashed, and so give one nonce for two digests.
    for bit in (TOY.n.bit_length(), 31):
        longer = SIGNING | {Slot.INPUT0: 0x35 | 1 << bit}
        assert core.execute(Operation.KEY_SIGN, longer).status == Status.BAD_SCALAR


def test_the_hash_and_every_other_code_after_a_signature(core):
    signature = core.key_sign(0, DIGEST).results
    assert readable(core) == set(signature)
    assert core.hash(b"").results == (int.from_bytes(hashlib.sha256().digest()),)
    for code in {each.code for each in COMMANDS} - set(core.core.layout.operations):
        core.key_sign(0, DIGEST)
        assert core.execute(code, results=()).status == Status.UNSUPPORTED and not readable(core)


def test_a_key_from_the_port(core):
    core.from_the_port(2, KeyUse.SIGN, D, lock=True)
    assert is_signature(core, core.key_sign(2, DIGEST).results, core.key_sign(0, DIGEST).results)
    assert (
        core.key_import(2, "ecdh", 5).status == core.key_generate(2, "ecdh").status == Status.DENIED
    )
    assert core.key_ecdh(2, TOY.base).status == Status.DENIED
    assert core.key_erase(2).status == Status.OK
    assert core.key_import(2, "ecdh", 5).status == Status.DENIED
    # Firmware cannot keep a slot from the key manager by locking it first.
    core.key_lock(0)
    core.from_the_port(0, KeyUse.ECDH, 9)
    assert core.key_ecdh(0, TOY.base).results == TOY.multiply(9, TOY.base)[:1]
    core.from_the_port(0, 0, 9)
    assert core.key_public(0).status == Status.NO_KEY
    core.from_the_port(0, KeyUse.SIGN, TOY.n)
    assert core.key_sign(0, DIGEST).status == Status.BAD_SCALAR
    # A use that the port did not lock can be changed only along with the key.
    core.from_the_port(1, KeyUse.SIGN, D)
    assert (
        core.execute(Operation.KEY_IMPORT, {Slot.KEY_SLOT: 1, Slot.KEY_USE: 2}).status
        == Status.BAD_SCALAR
    )
    assert core.key_ecdh(1, TOY.base).status == Status.DENIED


@pytest.mark.parametrize("derivation", ["off", full("on")])
def test_the_key_ram_shows_neither_an_erased_key_nor_an_unused_one(tmp_path, derivation):
    settings = {"keys": 2, "key_port": "on", "ops": "ecdh", "derivation": derivation}
    bundle = Bundle(*choose("fast", TOY, settings | {"random": "host"}))
    self_check.write(bundle, tmp_path)
    rtl = replace(self_check.bench_rtl(tmp_path), roles=bundle.rtl.roles)

    def states_of_the_store(key):
        with ProbedDevice(bundle.core, rtl) as core:
            pins.key_port(core, 1, "ecdh", key)
            assert core.key_ecdh(1, core.curve.base).status == Status.OK
            pins.key_port(core, 1, None)
            yield {path: data for path, data in state_of(core).items() if ".u_keys." in path}
            # A key that came to the RAM's output at firmware's wish would show in the power.
            pins.key_port(core, 0, "ecdh", key)
            core.key_erase(1)
            yield [data for at, data in state_of(core).items() if "keys.u_ram.read_data" in at]

    for one, other in zip(states_of_the_store(D), states_of_the_store(200), strict=True):
        assert one and one == other


def test_the_port_never_mixes_two_keys(core):
    for cycle in range(60):
        core.key_import(0, "sign", D)
        core.transport.start(Operation.KEY_PUBLIC, {Slot.KEY_SLOT: 0})
        core.transport.port.tick(cycle)
        core.from_the_port(0, KeyUse.SIGN, 9)
        assert core.transport.wait() == Status.OK
        found = core.transport.read_result(Slot.RESULT0), core.transport.read_result(Slot.RESULT1)
        assert found in (PUBLIC, TOY.multiply(9, TOY.base))
        assert core.key_public(0).results == TOY.multiply(9, TOY.base)


def test_zeroize_at_any_time(core):
    cycles = core.key_import(0, "sign", D).cycles
    for cycle in (*range(1, cycles, cycles // 20), *range(cycles - 300, cycles + 80, 3)):
        core.key_import(1, "ecdh", D)
        core.transport.write_operand(Slot.INPUT0, D)
        core.transport.write_operand(Slot.KEY_USE, KeyUse.SIGN)
        core.zeroize_in(cycle + 1)
        core.transport.start(Operation.KEY_IMPORT)
        core.transport.wait()
        core.transport.port.tick(400)
        assert core.transport.wait() == Status.ABORTED and not readable(core)
        assert core.key_public(0).status == core.key_public(1).status == Status.NO_KEY


def meddle(core, operation, operands, cycles, act):
    core.transport.start(operation, operands)
    end = core.transport.port.time + cycles
    while core.transport.port.time < end:
        if core.core.spec.names("countermeasures") and end - core.transport.port.time > 1:
            if core.transport.port.read(reg.STATUS.address).data & reg.HUNGRY.mask:
                core.transport.port.write(reg.STREAM.address, next(core.transport.randomness))
        else:
            core.transport.port.tick(end - core.transport.port.time)
    act()


@pytest.mark.parametrize("stride", [211, full(1)])
@pytest.mark.parametrize("description", ["fast", full("pipelined countermeasures=masking")])
def test_an_abort_or_a_write_at_any_cycle(description, stride):
    """An import leaves the old key or the new, and nothing that is part of each."""
    rng, old = Random(0), TOY.multiply(9, TOY.base)
    importing = {Slot.KEY_SLOT: 1, Slot.KEY_USE: KeyUse.SIGN, Slot.INPUT0: D}
    with open_coprocessor(spec_of(description)) as core:
        core.key_import(0, "sign", D)
        _, signature, cycles = core.key_sign(0, DIGEST)
        cycles = min(cycles, core.key_sign(0, DIGEST).cycles)  # A random nonce may be drawn again.
        inputs = [reg.operand_address(slot) for slot in core.core.layout.inputs]

        def write():
            assert core.transport.port.write(rng.choice([*inputs, reg.COMMAND.address]), 1).error

        for cycle in range(0, cycles - 1, stride):
            meddle(core, Operation.KEY_SIGN, SIGNING, cycle, core.transport.abort)
            assert core.transport.port.read(reg.operand_address(Slot.RESULT0)) == (0, True)
            meddle(core, Operation.KEY_SIGN, SIGNING, cycle, write)
            assert core.transport.wait() == Status.OK
            found = tuple(map(core.transport.read_result, (Slot.RESULT0, Slot.RESULT1)))
            assert is_signature(core, found, signature)
        for cycle in range(0, core.key_import(1, "sign", 9).cycles, stride):
            meddle(core, Operation.KEY_IMPORT, importing, cycle, core.transport.abort)
            found = core.key_public(1).results
            assert found in (old, PUBLIC)
            if found == PUBLIC:
                core.key_import(1, "sign", 9)


@pytest.mark.parametrize("description", ["fast", full("tiny"), full("pipelined")])
def test_a_key_leaves_no_trace_outside_its_slot(description):
    spec = spec_of(description)

    def states(key):
        with ProbedDevice(compiled(spec), native_rtl(spec)) as core:
            core.key_import(0, "sign", key)
            for cycle in (40, 200, 700, 1500):
                meddle(core, Operation.KEY_SIGN, SIGNING, cycle, core.transport.abort)
                yield {
                    at: data for at, data in state_of(core).items() if ".u_keys.u_ram." not in at
                }
            core.key_sign(0, DIGEST)
            core.key_erase(0)
            yield state_of(core)

    for one, other in zip(states(D), states(200), strict=True):
        assert [path for path in one if one[path] != other[path]] == []
