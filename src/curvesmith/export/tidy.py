"""Makes a module that Yosys wrote fit for people to read."""

import re

_ESCAPED = re.compile(r"\\(\S+) ")


def _plain_names(text: str) -> str:
    """Replace escaped identifiers, which many tools mishandle, by plain ones."""
    taken = set(re.findall(r"\w+", _ESCAPED.sub("", text)))
    plain: dict[str, str] = {}
    for name in dict.fromkeys(_ESCAPED.findall(text)):
        # A name that is plain already was escaped because it is a keyword.
        candidate = f"{name}_" if name.isidentifier() else re.sub(r"\W+", "_", name).strip("_")
        while candidate in taken or candidate[0].isdigit():
            candidate = f"n{candidate}"
        taken.add(candidate)
        plain[name] = candidate
    return _ESCAPED.sub(lambda match: plain[match[1]], text)


def tidy(text: str) -> str:
    return _plain_names(text)
