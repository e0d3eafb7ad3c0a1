"""The batch protocol: one JSON request a line in, one JSON reply a line out."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any

from curvesmith.arith.curves import Curve
from curvesmith.arith.named_curves import plain_name
from curvesmith.designs.settings import suggestion
from curvesmith.designs.shapes import usual_curve
from curvesmith.device import pins
from curvesmith.device.device import Device, UnsupportedError
from curvesmith.device.request import Reply, Request, as_declared
from curvesmith.device.schemes import (
    bip340,
    derivation,
    ecdsa,
    eddsa,
    genus2,
    hashing,
    points,
    slots,
    xdh,
)
from curvesmith.errors import InputError
from curvesmith.formats.catalogue import find_curve
from curvesmith.formats.curve_files import curve_from_record
from curvesmith.formats.text import decode_stream, parse_json
from curvesmith.interface.commands import COMMANDS, GENUS2, Command

LINE_LIMIT = 1 << 24

_SCHEMES = (points, ecdsa, xdh, eddsa, bip340, hashing, slots, derivation)
HANDLERS = {name: handler for scheme in _SCHEMES for name, handler in scheme.HANDLERS.items()}

_find_curve = lru_cache(maxsize=64)(find_curve)  # Validating a curve's file is slow.


def named_curve(device: Device, name: object) -> Curve:
    """The curve that a request names or spells out. With none, the core's own."""
    own = device.core.spec.curve
    if isinstance(name, dict):
        return curve_from_record(name)
    if name is not None and not isinstance(name, str):
        raise InputError("curve must be a name, a file or an object")
    if name is None or plain_name(name) == plain_name(own.name):
        return own
    try:
        return _find_curve(name)
    except InputError as error:
        raise UnsupportedError(str(error)) from None


def _switch_curve(device: Device, request: Request, command: Command | None = None) -> Reply:
    """Returns the cycles of any table that this builds."""
    name = request.get("curve")
    curve = named_curve(device, name)
    if command and name is None:
        curve = usual_curve(device.core, command)
    if curve is device.curve or curve.parameters == device.curve.parameters:
        return {}
    loaded = device.load_curve(curve)
    return {"precompute_cycles": loaded.cycles} if device.core.table else {}


def _command(device: Device, op: str, request: Request) -> Command:
    ops = dict.fromkeys(filter(None, (command.asked_as for command in COMMANDS)))
    if op not in ops:
        raise InputError(f"there is no op {op!r}; {suggestion(op, [*ops, *pins.REQUESTS])}")
    built = [command for command in device.core.commands if command.asked_as == op]
    if not built:
        raise UnsupportedError(f"{op} is not built into this core")
    return next((each for each in built if each.flag and request.flag(each.flag)), built[0])


def _dispatch(device: Device, fields: object) -> Reply:
    if not isinstance(fields, Mapping):
        raise InputError("a request must be a JSON object")
    request = Request(fields)
    op = str(request["op"]).strip().lower()[:40]
    # A plug-in's command may have such a name.
    if op in pins.REQUESTS and op not in device.core.spec.names("ops"):
        pins.REQUESTS[op](device, request)
        return {"status": "ok"}
    if slots.is_named(op, request):
        apart = _switch_curve(device, request)
        if refusal := slots.refusal(device, op, request):
            return refusal | apart
        command = slots.command_for(op)
    else:
        command = _command(device, op, request)
        apart = _switch_curve(device, request, command)
        device.require(command.operation)
    handlers = genus2.HANDLERS if device.curve.family in GENUS2 else HANDLERS
    answer = handlers.get(command.name, as_declared)(device, command, request)
    request.check_defaults(device.curve, command, answer)
    return answer | apart


def _refusal(error: InputError) -> Reply:
    status = "unsupported" if isinstance(error, UnsupportedError) else "bad_request"
    return {"status": status, "message": str(error)}


def request(device: Device, fields: Mapping[str, Any]) -> Reply:
    """Answer one request. A bad one gets a reply like any other."""
    try:
        return _dispatch(device, fields)
    except InputError as error:
        return _refusal(error)


def requests(device: Device, many: Iterable[Mapping[str, Any]]) -> Iterator[Reply]:
    """Answer many requests, in order. They keep any contexts full."""
    return device.map(partial(request, device), many)


def _lines(source: io.BufferedReader) -> Iterator[str]:
    """Each line as soon as it ends. Of one that is too long, only enough is kept to show that."""
    line = ""
    # A thread that waits in a buffered read holds a lock, which Python needs in order to exit.
    for text in decode_stream(iter(lambda: source.raw.read(1 << 16) or b"", b"")):
        for index, part in enumerate(re.split("[\r\n]", text)):
            if index:
                yield line
                line = ""
            if len(line) <= LINE_LIMIT:
                line += part
    yield line


def answer_line(device: Device, line: str) -> Reply | None:
    try:
        if len(line) > LINE_LIMIT:
            raise InputError(f"the line is longer than {LINE_LIMIT:,} characters")
        line = line.lstrip("\ufeff").strip()  # Files that were joined keep their marks.
        return request(device, parse_json(line, "the line")) if line else None
    except InputError as error:
        return _refusal(error)


def serve(device: Device, source: io.BufferedReader) -> Iterator[Reply]:
    """Answer each line as soon as it arrives, and in order. Blank lines get no reply."""
    return filter(None, device.map(partial(answer_line, device), _lines(source)))
