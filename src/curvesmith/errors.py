"""Errors that reach the user as one line."""


class CurvesmithError(Exception):
    """The base of every error that curvesmith raises on purpose."""


class InputError(CurvesmithError, ValueError):
    """A name, setting, number or file that cannot be used. Exit status 2."""


class ToolError(CurvesmithError):
    """An outside tool is missing or failed, or a core never finished. Exit status 3."""


class CompileError(CurvesmithError):
    """A program breaks a rule of the compiler, such as branching on a secret."""
