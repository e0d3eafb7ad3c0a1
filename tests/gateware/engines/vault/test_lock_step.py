"""Two cores with different keys meet the same random firmware, and show it the same things."""

import hashlib
from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from marks import full

from curvesmith.arith.curves import Curve
from curvesmith.arith.derivation import kdf, wrapped
from curvesmith.arith.fields import PrimeField
from curvesmith.arith.signatures import ecdsa_verify
from curvesmith.backends.curve_slots import CurveSlot
from curvesmith.designs import registry
from curvesmith.device.transports.registers import random_words
from curvesmith.interface import registers as reg
from curvesmith.interface.commands import Operation, Slot, Status
from curvesmith.interface.keys import KeyUse, key_header, message_words

# A small secp256k1, with as many zero words. Its n is so near 2^64 that no nonce is rejected.
P = 2**64 - 453
CURVE = Curve("lock-step", PrimeField(P), 0, 2, 2, 0xEAF2EAC73FA0334E, 0xFFFFFFFE47B84085, 1)
KEYS = (0x9E3779B9, 0x2545F491)
SIGNER, AGREER, SPARE, ROOT, CHILD = range(5)
ON_A_KEY = (Operation.KEY_SIGN, Operation.KEY_ECDH, Operation.KEY_PUBLIC)
ON_TWO_KEYS = (Operation.KEY_DERIVE, Operation.KEY_WRAP, Operation.KEY_UNWRAP)
MESSAGE = b"stage"


class Firmware:
    """Each method is one random act, done to both cores at once."""

    def __init__(self, cores, seed):
        self.cores, self.rng, self.layout = cores, Random(seed), cores[0].core.layout
        self.image, self.nonces, self.endings = cores[0].core.curve_image, {}, Counter()
        self.derives = Operation.KEY_DERIVE in self.layout.operations
        for core in cores:
            core.transport.randomness = random_words(seed)
        self.provision()

    def both(self, act):
        one, other = (
            (act(core), core.transport.port.time, core.transport.port.irq) for core in self.cores
        )
        assert one == other
        return one[0]

    def provision(self):
        for core, key in zip(self.cores, KEYS, strict=True):
            uses = {SIGNER: KeyUse.SIGN, AGREER: KeyUse.ECDH}
            for slot, use in (uses | ({ROOT: KeyUse.DERIVE} if self.derives else {})).items():
                core.from_the_port(slot, use, key, lock=True)
                core.transport.port.tick(200)

    def reset(self):
        self.both(lambda core: core.reset(load=False))
        self.provision()

    def run(self, operation, operands):
        """Now and then something cuts the command short."""
        delay, cut = self.rng.getrandbits(self.rng.randrange(15)), self.rng.randrange(16)
        if cut == 0:  # It may come while an operand is written.
            self.both(lambda core: core.zeroize_in(1 + delay))
        for address, word in operands:
            self.both(
                lambda core, address=address, word=word: core.transport.port.write(address, word)
            )
        self.both(lambda core: core.transport.port.write(reg.COMMAND.address, operation))
        if cut < 4:
            self.both(lambda core: core.transport.port.tick(delay))
        if cut == 1:
            self.reset()
        elif cut in (2, 3):
            self.both(lambda core: core.transport.port.write(reg.CONTROL.address, reg.ABORT.mask))
        takes_message = operation in (Operation.HASH_WORDS, Operation.KEY_DERIVE)
        stream = [*message_words([MESSAGE])] * takes_message
        status = self.both(lambda core: core.transport.wait(stream))
        self.both(lambda core: core.transport.port.read(reg.CYCLES.address))
        if cut == 0:
            self.provision()
        self.endings[operation, status] += 1
        return status == Status.OK and cut != 0

    def words(self, operands):
        return [
            (reg.operand_address(slot, at), word)
            for slot, value in operands.items()
            for at, word in enumerate(reg.words_of(value, self.layout.inputs[slot]))
        ]

    def neighbour(self):
        """Another curve through G, whose b differs only in a word that is zero in the true one."""
        one = self.image(replace(CURVE, b=1))[CurveSlot.B]
        step = (self.rng.randrange(1, 1 << 31) << 32) * pow(one, -1, P)
        return replace(CURVE, a=-step * pow(CURVE.gx, -1, P) % P, b=(CURVE.b + step) % P)

    def load(self, curve=CURVE, keeps=lambda word: True):
        words = [each for each in self.words(self.image(curve)) if keeps(each[1])]
        self.run(Operation.LOAD_CURVE, words)

    def load_another(self):
        self.load(self.neighbour())

    def load_in_part(self):
        odds = self.rng.choice((0, 0.5, 0.95))
        self.load(keeps=self.rng.choice((bool, lambda word: self.rng.random() < odds)))

    def load_across_a_reset(self):
        self.load_another()
        self.reset()
        self.load_in_part()

    def results(self, operation, operands):
        """Those of each core, with its key. They are the only words that may differ."""
        succeeded = self.run(operation, self.words(operands))
        slots = operation.on("prime").result_slots if succeeded else []
        found = [tuple(map(core.transport.read_result, slots)) for core in self.cores]
        if succeeded:
            for slot in set(self.layout.results) - set(slots):
                self.both(
                    lambda core, slot=slot: core.transport.port.read(reg.operand_address(slot))
                )
        self.both(lambda core: core.transport.abort())
        return zip(KEYS, found, strict=True) if succeeded else ()

    def sign(self):
        e, is_hedged = self.rng.choice((0, 1, CURVE.n + 1, 2**63)), self.rng.random() < 0.2
        operands = {Slot.KEY_SLOT: SIGNER, Slot.KEY_USE: KeyUse.SIGN, Slot.OPTIONS: is_hedged}
        for d, (r, s) in self.results(Operation.KEY_SIGN, operands | {Slot.INPUT0: e}):
            assert ecdsa_verify(CURVE, CURVE.multiply(d, CURVE.base), e, r, s)
            nonce = (e + r * d) * pow(s, -1, CURVE.n) % CURVE.n
            assert self.nonces.setdefault(nonce, (d, r, s)) == (d, r, s)

    def agree(self):
        peer = CURVE.multiply(self.rng.randrange(1, 99), CURVE.base)
        operands = {Slot.KEY_SLOT: AGREER, Slot.INPUT0: peer[0], Slot.INPUT1: peer[1]}
        for d, shared in self.results(Operation.KEY_ECDH, operands):
            assert shared == CURVE.multiply(d, peer)[:1]

    def public(self):
        for d, point in self.results(Operation.KEY_PUBLIC, {Slot.KEY_SLOT: SIGNER}):
            assert point == CURVE.multiply(d, CURVE.base)

    def derive(self, use=None):
        """Returns each core's seed, if it has made the child."""
        use = use or self.rng.choice((KeyUse.SIGN, KeyUse.DERIVE, KeyUse.WRAP))
        operands = {Slot.KEY_SLOT: CHILD, Slot.OTHER_SLOT: ROOT, Slot.KEY_USE: use}
        context, seeds = key_header(use, True, CURVE.n) + hashlib.sha256(MESSAGE).digest(), {}
        for root, point in self.results(Operation.KEY_DERIVE, operands):
            assert point == (0, 0) if use.is_symmetric else CURVE.contains(point)
            seeds[root] = kdf("sha256", root.to_bytes(32, "little"), "child", context, 32)
        return seeds

    def wrap(self):
        """Each core wraps a known key under its own child. Neither takes a blob of chance."""
        d, seeds = self.rng.randrange(1, CURVE.n), self.derive(KeyUse.WRAP)
        operands = {Slot.KEY_SLOT: SPARE, Slot.KEY_USE: KeyUse.ECDH, Slot.INPUT0: d}
        if not (self.results(Operation.KEY_IMPORT, operands) and seeds):
            return
        header, slots = key_header(KeyUse.ECDH, False, CURVE.n), {Slot.OTHER_SLOT: CHILD}
        for root, blob in self.results(Operation.KEY_WRAP, slots | {Slot.KEY_SLOT: SPARE}):
            parts = header, *wrapped("sha256", seeds[root], header, d.to_bytes(8))
            assert blob == tuple(map(int.from_bytes, parts))
        for slot in (SIGNER, ROOT, CHILD):
            assert not self.results(Operation.KEY_WRAP, slots | {Slot.KEY_SLOT: slot})
        numbers = SPARE, CHILD, int.from_bytes(header), self.rng.getrandbits(256), d
        assert not self.results(
            Operation.KEY_UNWRAP, Operation.KEY_UNWRAP.on("prime").place(numbers)
        )

    def unwrap(self):
        """Under a key that the firmware knows."""
        d, key = self.rng.randrange(1, CURVE.n), self.rng.randbytes(32)
        operands = {Slot.KEY_SLOT: CHILD, Slot.KEY_USE: KeyUse.WRAP}
        if self.results(
            Operation.KEY_IMPORT, operands | {Slot.KEY_BYTES: int.from_bytes(key[::-1])}
        ):
            header = key_header(KeyUse.SIGN, True, CURVE.n)
            parts = map(int.from_bytes, (header, *wrapped("sha256", key, header, d.to_bytes(8))))
            operands = Operation.KEY_UNWRAP.on("prime").place((SPARE, CHILD, *parts))
            for _, point in self.results(Operation.KEY_UNWRAP, operands):
                assert point == CURVE.multiply(d, CURVE.base)

    def anything_else(self):
        """Any other command on any operands, and then a look at any address."""
        rng = self.rng
        codes = [each for each in self.layout.operations if each not in ON_A_KEY + ON_TWO_KEYS]
        slots = rng.sample(sorted(self.layout.inputs), 4) + [Slot.KEY_SLOT, Slot.KEY_USE]
        operands = {slot: rng.choice((1, 2, 2, 2, rng.getrandbits(32))) for slot in slots}
        self.run(rng.choice([*codes, rng.getrandbits(16)]), self.words(operands))
        for slot in (*self.layout.results, *rng.sample(range(reg.SLOT_COUNT), 8)):
            address = reg.operand_address(slot, rng.randrange(3))
            self.both(lambda core, address=address: core.transport.port.read(address))

    def act(self):
        acts = {self.sign: 8, self.agree: 2, self.public: 1, self.load: 6, self.anything_else: 3}
        acts |= {self.load_another: 1, self.load_in_part: 2, self.load_across_a_reset: 1}
        acts |= {self.reset: 1, self.provision: 1}
        acts |= {self.derive: 1, self.wrap: 2, self.unwrap: 1} if self.derives else {}
        self.rng.choices(list(acts), acts.values())[0]()


@pytest.mark.parametrize(
    ("description", "acts"),
    [
        ("fast ops=sign,ecdh derivation=on", 600),
        full("fast ops=sign,ecdh countermeasures=all", 1000),
        full("fast table=auto inverter=divstep", 1500),
        full("compact ops=sign,ecdh word=13", 1000),
        full("pipelined reduction=generic derivation=on", 1000),
    ],
)
def test_only_results_differ_and_each_is_right(description, acts, on_a_board):
    design, *settings = description.split()
    settings = dict(each.split("=") for each in settings) | {"key_port": "on"}
    settings["keys"] = 5 if "derivation" in settings else 3
    spec = registry.resolve(design, CURVE, settings)
    with on_a_board(spec) as one, on_a_board(spec) as other:
        firmware = Firmware([one, other], seed=30)
        for _ in range(acts):
            firmware.act()
    for status in (Status.OK, Status.DENIED, Status.ABORTED):
        assert firmware.endings[Operation.KEY_SIGN, status] >= 5
    for operation in ON_TWO_KEYS * firmware.derives:
        assert firmware.endings[operation, Status.OK] and firmware.endings[operation, Status.DENIED]
