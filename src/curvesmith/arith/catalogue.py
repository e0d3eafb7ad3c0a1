"""Finding a curve from what the user typed: a name or a file."""

import difflib
import os

from curvesmith.arith.curve_files import read_curve
from curvesmith.arith.curves import Curve
from curvesmith.arith.named_curves import BY_NAME, CURVES, plain_name
from curvesmith.errors import InputError

__all__ = ["CURVES", "find_curve"]


def find_curve(name_or_path: str | os.PathLike[str]) -> Curve:
    """Return the curve with this name or alias, in any letter case, or the one in this file."""
    name = os.fspath(name_or_path)
    if isinstance(name_or_path, str) and plain_name(name) in BY_NAME:
        return BY_NAME[plain_name(name)]
    if os.path.exists(name) or os.sep in name or os.path.splitext(name)[1]:
        return read_curve(name)
    close = difflib.get_close_matches(plain_name(name)[:80], BY_NAME, n=1)
    hint = f"did you mean {BY_NAME[close[0]].name}?" if close else "see `curvesmith list`"
    raise InputError(f"unknown curve {name[:80]!r}; {hint}")
