"""The standard elliptic curves, read from named_curves.toml."""

import re
import tomllib
from importlib import resources
from typing import Any

from curvesmith.arith.curves import Curve
from curvesmith.arith.fields import BinaryField, PrimeField


def plain_name(name: str) -> str:
    """Return a name without what does not tell curves apart: letter case and separators."""
    return re.sub(r"[-_\s]", "", name).lower()


def _from_entry(name: str, entry: dict[str, Any]) -> Curve:
    field = BinaryField(tuple(entry["poly"])) if "poly" in entry else PrimeField(entry["p"])
    a, b, gx, gy, n, h = (entry[key] for key in ("a", "b", "gx", "gy", "n", "h"))
    return Curve(name, field, a, b, gx, gy, n, h, tuple(entry.get("aliases", ())), entry.get("oid"))


_ENTRIES = tomllib.loads((resources.files(__package__) / "named_curves.toml").read_text("utf-8"))
CURVES: tuple[Curve, ...] = tuple(_from_entry(name, entry) for name, entry in _ENTRIES.items())
BY_NAME = {plain_name(name): curve for curve in CURVES for name in (curve.name, *curve.aliases)}
BY_OID = {curve.oid: curve for curve in CURVES if curve.oid}
BY_PARAMETERS = {curve.parameters: curve for curve in CURVES}
