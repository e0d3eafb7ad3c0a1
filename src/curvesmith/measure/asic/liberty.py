"""The syntax of Liberty files: nested groups of attributes, and Boolean expressions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

_MAX_DEPTH = 32
_SKIP = r"(?:\s|\\(?=[ \t]*\n)|/\*.*?\*/|//[^\n]*)*+"
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_STATEMENT = re.compile(
    rf"""{_SKIP}(?:
        (?P<close>\}});? | (?P<end>\Z) | (?P<name>\w+){_SKIP}(?:
            :{_SKIP}(?P<value>{_STRING}|(?:[^;\n{{}}"/]|/(?![*/]))++)
          | \((?P<arguments>(?:{_STRING}|[^"(){{}};])*+)\){_SKIP}(?P<open>\{{)?
        ){_SKIP};?
    )""",
    re.VERBOSE | re.DOTALL,
)
_ARGUMENT = re.compile(rf'{_STRING}|[^\s,"\\]+', re.DOTALL)


class LibertyError(Exception):
    """A fault at one line of a Liberty file."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"line {line}: {message}")


@dataclass
class Group:
    """`kind (arguments) { ... }`. A simple attribute is stored as a list of one value."""

    kind: str
    arguments: list[str]
    line: int
    attributes: dict[str, list[str]] = field(default_factory=dict)
    children: list[Group] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.arguments[0] if self.arguments else ""

    def groups(self, kind: str) -> Iterator[Group]:
        return (child for child in self.children if child.kind == kind)

    def text(self, key: str, default: str = "") -> str:
        return (self.attributes.get(key) or [default])[0]

    def numbers(self, key: str) -> list[float]:
        words = re.findall(r"[^\s,\\]+", ",".join(self.attributes.get(key, ())))
        if not all(re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?\d?)?", w) for w in words):
            raise self.error(f"{key} is not a number")
        numbers = [float(word) for word in words]
        if any(abs(number) > 1e100 for number in numbers):
            raise self.error(f"{key} is out of range")
        return numbers

    def number(self, key: str, default: float = 0.0) -> float:
        return (self.numbers(key) or [default])[0]

    def error(self, message: str) -> LibertyError:
        return LibertyError(self.line, f"in {self.kind} ({self.name[:60]}), {message}")


def parse(text: str) -> Group:
    """Return the file's `library` group."""
    stack, position, line = [Group("file", [], 1)], 0, 1
    counted = 0
    while match := _STATEMENT.match(text, position):
        position = match.end()
        if match["end"] is not None:
            if len(stack) > 1:
                raise stack[-1].error("the file ends before the closing brace")
            for library in stack[0].groups("library"):
                return library
            raise LibertyError(1, "there is no library group, so this is not a Liberty file")
        start = match.start("close" if match["close"] else "name")
        line, counted = line + text.count("\n", counted, start), start
        if match["close"]:
            if len(stack) == 1:
                raise LibertyError(line, "this closing brace has no opening one")
            stack.pop()
        elif match["value"]:
            stack[-1].attributes[match["name"]] = [match["value"].strip().strip('"')]
        else:
            arguments = [word.strip('"') for word in _ARGUMENT.findall(match["arguments"])]
            if not match["open"]:
                stack[-1].attributes[match["name"]] = arguments
            elif len(stack) > _MAX_DEPTH:
                raise LibertyError(line, "groups are nested too deeply")
            else:
                stack[-1].children.append(group := Group(match["name"], arguments, line))
                stack.append(group)
    position += len(re.compile(_SKIP, re.DOTALL).findall(text[position : position + 9999])[0])
    found = text[position : position + 40].split("\n")[0]
    raise LibertyError(text.count("\n", 0, position) + 1, f"cannot make sense of {found!r}")


def variable_tables(names: list[str]) -> dict[str, int]:
    """Return each variable's truth table. Bit s of a table is its value in state s."""
    states = range(1 << len(names))
    return {name: sum((s >> i & 1) << s for s in states) for i, name in enumerate(names)}


def truth_table(expression: str, variables: Mapping[str, int], ones: int) -> int:
    """Evaluate a Liberty expression on truth tables. Raise ValueError if it cannot be read."""
    tokens = re.findall(r"[\w\[\].]+|[^\s\\]", expression)[::-1]

    def take(*wanted: str) -> bool:
        return bool(tokens and tokens[-1] in wanted and tokens.pop())

    def factor() -> int:
        if take("!"):
            return factor() ^ ones
        if take("("):
            value = either()
            if not take(")"):
                raise ValueError("a bracket is not closed")
        elif tokens and tokens[-1] in (known := {"0": 0, "1": ones, **variables}):
            value = known[tokens.pop()]
        else:
            raise ValueError(f"{tokens[-1]!r} is not a pin" if tokens else "it ends too soon")
        while take("'"):
            value ^= ones
        return value

    def exclusive() -> int:
        value = factor()
        while take("^"):
            value ^= factor()
        return value

    def both() -> int:
        value = exclusive()
        while take("*", "&") or (tokens and tokens[-1] not in "+|)"):  # a space means AND too
            value &= exclusive()
        return value

    def either() -> int:
        value = both()
        while take("+", "|"):
            value |= both()
        return value

    if len(tokens) > 600 or tokens.count("(") > 100:
        raise ValueError("it is too long")
    table = either()
    if tokens:
        raise ValueError("a bracket is not opened")
    return table
