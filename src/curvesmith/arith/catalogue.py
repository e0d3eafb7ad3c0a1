"""The named curves, and finding a curve from what the user typed."""

import difflib
import os
import re
import tomllib
from importlib import resources
from typing import Any

from curvesmith.arith.curves import Curve
from curvesmith.arith.fields import BinaryField, PrimeField
from curvesmith.errors import InputError


def _from_entry(name: str, entry: dict[str, Any]) -> Curve:
    field = BinaryField(tuple(entry["poly"])) if "poly" in entry else PrimeField(entry["p"])
    a, b, gx, gy, n, h = (entry[key] for key in ("a", "b", "gx", "gy", "n", "h"))
    return Curve(name, field, a, b, gx, gy, n, h, tuple(entry.get("aliases", ())), entry.get("oid"))


def _plain(name: str) -> str:
    return re.sub(r"[-_\s]", "", name).lower()


_ENTRIES = tomllib.loads((resources.files(__package__) / "catalogue.toml").read_text("utf-8"))
CURVES: tuple[Curve, ...] = tuple(_from_entry(name, entry) for name, entry in _ENTRIES.items())
_BY_NAME = {_plain(name): curve for curve in CURVES for name in (curve.name, *curve.aliases)}


def find_curve(name_or_path: str | os.PathLike[str]) -> Curve:
    """Return the curve with this name or alias, in any letter case."""
    name = os.fspath(name_or_path)
    if _plain(name) in _BY_NAME:
        return _BY_NAME[_plain(name)]
    close = difflib.get_close_matches(_plain(name)[:80], _BY_NAME, n=1)
    hint = f"did you mean {_BY_NAME[close[0]].name}?" if close else "see `curvesmith list`"
    raise InputError(f"unknown curve {name[:80]!r}; {hint}")
