"""Something to measure, named as on the command line: a core, or one unit alone."""

import shlex
from dataclasses import dataclass, field
from typing import Any

from curvesmith.designs.files import choose
from curvesmith.errors import InputError
from curvesmith.export.store import compiled
from curvesmith.measure import workload
from curvesmith.measure.remember import Figures
from curvesmith.measure.report import Options, report


def setting_text(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


@dataclass(frozen=True)
class Subject:
    design: str
    curve: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def arguments(self) -> str:
        """The words that name it after `curvesmith generate` or `curvesmith report`."""
        words = [self.design, *(["--curve", self.curve] if self.curve else [])]
        for name, value in self.settings.items():
            words += ["--set", f"{name}={setting_text(value)}"]
        return shlex.join(words)

    def count(self) -> Figures:
        """Return the figures that need no synthesis."""
        spec, _ = choose(self.design, self.curve, self.settings)
        return workload.cycles(spec) | {"facts": compiled(spec).facts}

    def report(self, options: Options) -> Figures:
        spec, packaging = choose(self.design, self.curve, self.settings)
        return report(spec, options, packaging)


def pick(figures: Figures, path: str) -> Any:
    """Return the figure at a dotted path, such as cycles.mul."""
    value: Any = figures
    for key in path.split("."):
        if not isinstance(value, dict) or key not in value:
            raise InputError(f"the report has no figure {path}")
        value = value[key]
    return value
