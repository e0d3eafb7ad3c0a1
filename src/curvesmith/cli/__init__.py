"""Arguments and display."""

import os
import sys
from collections.abc import Sequence

from curvesmith.errors import CompileError, InputError, ToolError

_DEBUG_VARIABLE = "CURVESMITH_DEBUG"


def _fail(message: object, status: int) -> int:
    printable = "".join(c if c.isprintable() else " " for c in str(message))
    print(f"error: {' '.join(printable.split())}", file=sys.stderr)
    return status


def _run(arguments: Sequence[str] | None) -> int:
    import typer  # Here, so that Ctrl-C during the imports is handled too.

    from curvesmith.cli.app import app
    from curvesmith.cli.common import showing_progress

    try:
        with showing_progress():
            status = app(arguments, prog_name="curvesmith", standalone_mode=False)
        sys.stdout.flush()
    except typer.TyperException as error:
        return _fail(getattr(error, "format_message", error.__str__)(), 2)
    return status or 0


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        return _run(arguments)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, CompileError) as error:
        return _fail(error, 2)
    except ToolError as error:
        return _fail(error, 3)
    except Exception as error:
        if os.environ.get(_DEBUG_VARIABLE):
            raise
        if isinstance(error, OSError):
            return _fail(error, 3)
        # Its message could hold an operand, so only its type is shown.
        return _fail(f"internal {type(error).__name__}; set {_DEBUG_VARIABLE}=1 to see where", 3)
