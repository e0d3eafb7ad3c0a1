"""Compiled cores and their Verilog, kept between runs. The key covers the package's source."""

import json
import pickle
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import amaranth

from curvesmith.designs import registry
from curvesmith.designs.core import Core, Spec
from curvesmith.designs.packaging import Packaging, choose_packaging
from curvesmith.export.rendering import render
from curvesmith.gateware.host.port import HostPort
from curvesmith.gateware.host.shell import Shell
from curvesmith.gateware.host.stream import StreamPort
from curvesmith.gateware.host.top import Top
from curvesmith.tools import cache
from curvesmith.tools.process import progress
from curvesmith.verilog.convert import Rtl, convert

T = TypeVar("T")

_STREAM = choose_packaging("axis")
_PACKAGE = Path(__file__).parent.parent
_LATER_LAYERS = {"device", "measure", "studies", "cli"}
_SOURCE = cache.digest(
    path.read_bytes()
    for path in sorted(_PACKAGE.rglob("*.py"))
    if path.relative_to(_PACKAGE).parts[0] not in _LATER_LAYERS
)


def _remembered(spec: Spec, what: str, make: Callable[[], T]) -> T:
    key = [_SOURCE, sys.version, amaranth.__version__, what, json.dumps(spec.to_record())]
    entry = cache.cached("cores", key, lambda to: (to / "pickle").write_bytes(pickle.dumps(make())))
    return pickle.loads((entry / "pickle").read_bytes())


def compiled(spec: Spec) -> Core:
    def make() -> Core:
        progress.info("compiling %s for %s", spec.design, spec.curve.name)
        return registry.build(spec)

    return _remembered(spec, "core", make)


def _managed(rtl: Rtl, packaging: Packaging = _STREAM) -> Rtl:
    top = f"{packaging.prefix}_manager"
    manager = render("manager.v", packaging=packaging, prefix=packaging.prefix, rtl=rtl)
    return replace(rtl, top=top, modules=rtl.modules | {top: manager})


def native(core: Core) -> Rtl:
    """The core behind its native port, with a synchronous, active-high reset. With contexts it is
    the top level that ships, behind the test bench's queues."""
    return _managed(package(core, _STREAM)) if core.contexts else convert(core.top())


def native_rtl(spec: Spec) -> Rtl:
    if spec.has_contexts:
        return _managed(packaged_rtl(spec, _STREAM))
    return _remembered(spec, "native", lambda: native(compiled(spec)))


def simulated_rtl(spec: Spec, random: str = "port") -> Rtl:
    """`native_rtl`, with the test bench's key manager at the pins of any key slots. The words of
    the `random` source come through STREAM, whichever it is."""
    if not spec.settings.get("keys"):
        return native_rtl(spec)

    def make() -> Rtl:
        core = compiled(spec)
        port = HostPort(core.layout, core.make_engine, False, True, streams_port=random == "port")
        return convert(port)

    return _managed(_remembered(spec, f"simulated {random}", make), Packaging())


def package(core: Core, packaging: Packaging) -> Rtl:
    """The core as it ships: behind its bus, with its reset and its prefix."""
    port: Callable[[], Shell | StreamPort]
    if packaging.bus != _STREAM.bus:
        core.require_registers(f"the bus {packaging.bus}")
    if core.contexts:
        port = partial(StreamPort, core.make_engine, core.contexts.engines)
    else:
        port = partial(HostPort, core.layout, core.make_engine, packaging.random == "port", True)
    top = Top(port, packaging.bus, packaging.reset, packaging.access)
    return convert(top, packaging.prefix, async_reset=packaging.reset.is_async)


def packaged_rtl(spec: Spec, packaging: Packaging) -> Rtl:
    return _remembered(spec, str(packaging), lambda: package(compiled(spec), packaging))
