"""Names from the source for the nets of a synthesized module."""

from typing import Any


def top_module(netlist: dict[str, Any]) -> dict[str, Any]:
    return next(each for each in netlist["modules"].values() if "top" in each["attributes"])


def signal_names(module: dict[str, Any]) -> dict[int, str]:
    """Return a name from the source for each net that still has one: the outermost, shortest."""
    names: dict[int, str] = {}
    named = [name for name in module["netnames"] if "$" not in name]
    for name in sorted(named, key=lambda name: (name.count("."), len(name), name)):
        bits = module["netnames"][name]["bits"]
        for position, net in enumerate(bits):
            if isinstance(net, int):
                names.setdefault(net, f"{name}[{position}]" if len(bits) > 1 else name)
    return names
