"""A core: what was asked for, and what was built."""

import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from curvesmith.arith.curves import AnyCurve, Curve
from curvesmith.compiler.tables import CombTable
from curvesmith.designs.plugin_sources import Source
from curvesmith.designs.settings import Setting, SettingValue
from curvesmith.errors import InputError
from curvesmith.formats.encoding import decode_point
from curvesmith.gateware.host.port import HostPort
from curvesmith.interface.commands import Command, Operation, commands_on
from curvesmith.interface.keys import KeyUse
from curvesmith.interface.registers import CurveLegend, PortLayout


@dataclass(frozen=True)
class Spec:
    """A design, a curve and a value for every setting. BUILD leaves out the `unhashed` ones."""

    design: str
    curve: AnyCurve
    settings: dict[str, SettingValue]
    unhashed: tuple[str, ...] = ()
    plugins: tuple[Source, ...] = ()
    internal: tuple[Operation, ...] = ()  # What a vault needs of the engine, beside `ops`.
    # X25519 and Ed25519 are one curve, with different keys.
    curve_as_written: str = field(default="", compare=False)

    def number(self, name: str) -> int:
        value = self.settings[name]
        assert isinstance(value, int)
        return value

    def names(self, name: str) -> tuple[str, ...]:
        value = self.settings[name]
        assert isinstance(value, tuple)
        return value

    @property
    def operations(self) -> tuple[Operation, ...]:
        """The commands that `ops` asks for."""
        commands, ops = commands_on(self.curve.family), self.names("ops")
        asked = [c.operation for c in commands if c.asked_as in ops and c.needs in (None, *ops)]
        return tuple(sorted({*asked, *self.internal}))

    @property
    def signer(self) -> tuple[int, int] | None:
        """The public key that is built in."""
        digits = str(self.settings.get("signer", ""))
        return decode_point(self.curve, bytes.fromhex(digits)) if digits else None

    @property
    def has_contexts(self) -> bool:
        return self.settings.get("contexts", 1) != 1

    @property
    def clocked_ram(self) -> bool:
        return self.settings.get("memory") == "sync"

    def to_record(self) -> dict[str, Any]:
        settings = {k: list(v) if isinstance(v, tuple) else v for k, v in self.settings.items()}
        record = {"design": self.design, "curve": self.curve.to_record(), "settings": settings}
        return record | (
            {"plugins": [each.digest for each in self.plugins]} if self.plugins else {}
        )

    @property
    def build(self) -> int:
        """The value of the BUILD register."""
        record = self.to_record()
        record["settings"] = {k: v for k, v in record["settings"].items() if k not in self.unhashed}
        return zlib.crc32(json.dumps(record, sort_keys=True).encode())


@dataclass(frozen=True)
class KeySlots:
    """A key is kept as `shares` numbers. Drawing one takes `seed_words` random words."""

    count: int
    uses: tuple[KeyUse, ...]
    shares: int
    seed_words: int
    has_port: bool
    words: int  # Of `key_data`.


@dataclass(frozen=True)
class Contexts:
    """So many jobs take turns on each engine. A number in a packet takes `words` words.
    An idle engine comes back to the same state after `period` cycles."""

    count: int
    engines: int
    words: int
    period: int

    @property
    def slack(self) -> int:
        """The most by which a lone job's cycles differ from `Core.cycles`."""
        return self.period + 2 * self.count + self.engines


@dataclass(frozen=True)
class Core:
    """A compiled core. It can be pickled, so its callables are module-level or partials.

    `cycles` has each command's cycle count on success, or None where that depends on the data.
    No command takes longer than `cycle_limit`. A core that takes curves at run time has a
    `curve_image`, which gives the values to write to the curve slots before `LOAD_CURVE`, or
    raises `InputError` for a curve that does not fit.
    """

    spec: Spec
    layout: PortLayout
    make_engine: Callable[[], Any]  # An `Engine`, or with contexts one that has two streams.
    cycles: dict[Operation, int | None]
    cycle_limit: int
    listing: str
    warnings: tuple[str, ...] = ()
    curve_image: Callable[[Curve], dict[int, int]] | None = None
    details: dict[str, Any] = field(default_factory=dict)  # The engine's own part of `facts`.
    curve_legend: CurveLegend | None = None
    table: CombTable | None = None  # Of the base point.
    random_words: int = 0  # What a command of the engine on a secret takes before it starts.
    processor_hash: str | None = None  # That of the command `hash`.
    hash_unit: str | None = None  # That of `hash_words`, and of the key slots.
    message_bytes: int = 0  # The longest message that a `_whole` command signs.
    keys: KeySlots | None = None
    contexts: Contexts | None = None  # With them it has a stream port, and no registers.
    # Commands with no count in `cycles`, whose time yet tells nothing of a secret.
    evenly_timed: tuple[Operation, ...] = ()

    @property
    def constant_time(self) -> set[Operation]:
        """The commands that may be given a secret."""
        return {*self.evenly_timed, *(op for op, count in self.cycles.items() if count)}

    @property
    def hash(self) -> str | None:
        return self.processor_hash or self.hash_unit

    @property
    def key_uses(self) -> tuple[KeyUse, ...]:
        return self.keys.uses if self.keys else ()

    @property
    def has_random_nonces(self) -> bool:
        """Whether a slot signs with a nonce in shares, which no standard fixes."""
        return bool(self.keys and self.keys.shares > 1)

    @property
    def facts(self) -> dict[str, Any]:
        """For display in `report` and the data sheet. Decide nothing by these."""
        facts = dict(self.details)
        if self.table:
            facts |= {f"comb_{n}": getattr(self.table, n) for n in ("teeth", "tables", "spacing")}
        if self.random_words or self.spec.settings.get("countermeasures"):
            facts["random_words"] = self.random_words
        names = ("hash_unit", "hash", "message_bytes")
        facts |= {name: getattr(self, name) for name in names if getattr(self, name)}
        if keys := self.keys:
            facts |= {"key_uses": ", ".join(use.op for use in keys.uses), "key_slots": keys.count}
            facts |= {"key_shares": keys.shares, "seed_words": keys.seed_words}
        if self.contexts:
            facts |= {"contexts": self.contexts.count, "engines": self.contexts.engines}
        return facts

    @property
    def commands(self) -> list[Command]:
        declared = commands_on(self.spec.curve.family)
        return [command for command in declared if command.code in self.layout.operations]

    def require_registers(self, user: str) -> None:
        if self.contexts:
            raise InputError(f"{user} needs registers, and a core with contexts has only a stream")

    def top(self) -> HostPort:
        self.require_registers("the native port")
        return HostPort(self.layout, self.make_engine)


@dataclass(frozen=True)
class Design:
    """One design on one family of curves. `settings` may raise `InputError` to refuse a curve."""

    name: str
    family: str
    summary: str
    default_curve: str
    settings: Callable[[AnyCurve], list[Setting]]
    build: Callable[[Spec], Core]
    # Defaults that follow from the other settings.
    defaults: Callable[[dict[str, Any]], dict[str, SettingValue]] = lambda values: {}
