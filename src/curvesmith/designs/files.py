"""DESIGN as the user gives it: a name, or a TOML file with a design, a curve and settings."""

import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from curvesmith.arith.curves import Curve
from curvesmith.arith.named_curves import BY_NAME, plain_name
from curvesmith.designs import registry
from curvesmith.designs.core import Spec
from curvesmith.designs.file_formats import FORMAT, checked_format, former_defaults
from curvesmith.designs.packaging import Packaging, choose_packaging
from curvesmith.designs.plugin_sources import require_loaded
from curvesmith.designs.settings import FILE_SETTINGS
from curvesmith.errors import InputError
from curvesmith.formats.catalogue import find_curve
from curvesmith.formats.curve_files import curve_from_record
from curvesmith.formats.text import FilePath, read_toml

_PACKAGING_KEYS = ("bus", "prefix", "reset", "random", "access")
_LOG = logging.getLogger("curvesmith")
_UNSTATED_FORMAT = (
    f"warning: the file states no format, so %s has the defaults of format = {FORMAT}; "
    "state that, or format = 1 for the core that the first release gave"
)


def parse_assignments(assignments: Iterable[str]) -> dict[str, str]:
    """Turn each `name=value` into an entry. A later one replaces an earlier one."""
    settings = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"a setting is written name=value, not {assignment[:40]!r}")
        settings[name] = value
    return settings


def _lower_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in table.items()}


def _curve_of_file(curve: object, path: Path) -> Curve | str | None:
    if isinstance(curve, dict):
        return curve_from_record(curve)
    if curve is not None and not isinstance(curve, str):
        raise InputError(f"{path}: curve must be a name, a file or a table")
    if curve and plain_name(curve) not in BY_NAME and os.path.isfile(path.parent / curve):
        return find_curve(path.parent / curve)
    return curve


class _Saved(NamedTuple):
    design: str
    curve: object
    settings: dict[str, Any]
    format: int | None


def _read(path: Path) -> _Saved:
    table = _lower_keys(read_toml(path))
    try:
        file_format = checked_format(table.pop("format")) if "format" in table else None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    require_loaded(table.pop("plugins", []), path)
    design, curve = table.pop("design", None), table.pop("curve", None)
    if not isinstance(design, str):
        raise InputError(f'{path} must name a design, as in design = "compact"')
    settings = table.pop("settings", {})
    if not isinstance(settings, dict):
        raise InputError(f"{path}: settings must be a table")
    settings = table | _lower_keys(settings)
    for name in FILE_SETTINGS:
        if isinstance(file := settings.get(name), str) and os.path.isfile(path.parent / file):
            settings[name] = path.parent / file
    return _Saved(design, curve, settings, file_format)


def _is_file(design: str) -> bool:
    is_name = design in {known.name for known in registry.all_designs()}
    return not is_name and (os.path.isfile(design) or os.sep in design or bool(Path(design).suffix))


def _resolved(
    name: str, curve: Curve | str | None, settings: Mapping[str, object], file_format: int
) -> tuple[Spec, Packaging]:
    wrapping = {key: value for key, value in settings.items() if key in _PACKAGING_KEYS}
    own = {key: value for key, value in settings.items() if key not in wrapping}
    spec = registry.resolve(name, curve, own, file_format)
    # Whoever supplies the randomness can compute the keys that are made of it.
    usual = "port" if spec.settings.get("keys") else "host"
    wrapping.setdefault("random", former_defaults(spec.design, file_format).get("random", usual))
    wrapping.setdefault("bus", "axis" if spec.has_contexts else "none")
    packaging = choose_packaging(**wrapping)
    if spec.has_contexts != (packaging.bus == "axis"):
        raise InputError(
            f"a core with contexts has no registers, so its bus is axis and not {packaging.bus}"
            if spec.has_contexts
            else "bus=axis is the stream of pipelined with contexts=auto"
        )
    if packaging.random == "port" and not any(map(spec.settings.get, ("countermeasures", "keys"))):
        raise InputError("random=port is for countermeasures or keys, and this core has none")
    return spec, packaging


def choose(
    design: FilePath,
    curve: Curve | FilePath | None = None,
    settings: Mapping[str, object] | None = None,
    file_format: int | None = FORMAT,
) -> tuple[Spec, Packaging]:
    """Resolve a design or its file. `curve` and `settings` override the file's.

    `bus`, `prefix`, `reset`, `random` and `access` may be among the settings. `file_format` is
    that of a sweep that names the design, or None if it states none.
    """
    name = os.fspath(design)
    chosen = {key: value for key, value in _lower_keys(settings or {}).items() if value is not None}
    if isinstance(curve, os.PathLike):
        curve = find_curve(curve)
    if _is_file(name):
        path = Path(name)
        saved = _read(path)
        name, chosen = saved.design, saved.settings | chosen
        curve = curve or _curve_of_file(saved.curve, path)
        file_format = saved.format or (1 if file_format == 1 else None)
    core = _resolved(name, curve, chosen, file_format or FORMAT)
    if file_format is None:
        with suppress(InputError):
            if _resolved(name, curve, chosen, 1) != core:
                _LOG.warning(_UNSTATED_FORMAT, core[0].design)
    return replace(core[0], curve_as_written=curve if isinstance(curve, str) else ""), core[1]
