"""The text files of NIST's CAVP (.rsp, .fax), as records with the names of `batch`."""

import re
from collections.abc import Iterator
from contextlib import suppress

from curvesmith.arith.signatures import USUAL_HASHES, digest_bytes, hash_name
from curvesmith.errors import InputError
from curvesmith.formats.vector_kinds import FAULT_ELSEWHERE, SKIPPED, Record

_NAMES = {"qcavsx": "peerx", "qcavsy": "peery", "diut": "d", "ziut": "z", "md": "digest"}
_HASH = re.compile(r"SHA[-_ ]?(?:[23][-_])?\d++(?:[-_/]\d{3})?|SM3", re.IGNORECASE)


def _hashes(text: str) -> set[str]:
    found = set()
    for spelt in _HASH.findall(text[:300]):
        with suppress(InputError):
            found.add(hash_name(spelt))
    return found


def _hash_section(length: int, named: set[str]) -> Record:
    """Hashes share lengths, which are in bytes for SHA-2 and in bits for SHA-3."""
    sizes = {name: digest_bytes(name) for name in sorted(named)}
    fitting = [name for name, size in sizes.items() if length in (size, 8 * size)]
    if len(fitting) > 1:
        return {SKIPPED: f"its header names both {fitting[0]} and {fitting[1]}"}
    return {"hash": fitting[0] if fitting else USUAL_HASHES.get(length, f"L = {length}")}


def _section(heading: str, before: Record, parameter_sets: Record, hashes: set[str]) -> Record:
    if match := re.fullmatch(r"L\s*=\s*(\d+)", heading, re.IGNORECASE):
        return _hash_section(int(match[1]), hashes)
    if match := re.fullmatch(r"Curve selected:\s*(\S+)", heading, re.IGNORECASE):
        parameter_sets[before.get("curve", "")] = match[1]  # It follows the set's name, as [EC].
        return {"curve": match[1]}
    if match := re.fullmatch(r"(E[A-E])\s*-\s*SHA\S*", heading):
        return {"curve": parameter_sets.get(match[1], match[1])}
    if match := re.fullmatch(r"([\w-]+)\s*(?:,\s*(\S+))?", heading):
        return {"curve": match[1], "hash": match[2] or "sha1"}  # FIPS 186-2 has no other hash.
    return before  # A title, such as the method by which key pairs were made.


def _record(fields: Record, is_component: bool) -> Record:
    if re.match(r"F\s*\((9|1[0-2])\b", fields.get("result", "")) and "dkm" in fields:
        fields[SKIPPED] = FAULT_ELSEWHERE
    if fields.keys() >= {"count", "digest"} and "msg" not in fields:
        fields[SKIPPED] = "Monte Carlo tests are not supported"
    if is_component and "msg" in fields:
        fields["digest"] = fields.pop("msg")
    return fields | {"cofactor": True}  # NIST's primitive is cofactor Diffie-Hellman.


def records(text: str, file_name: str) -> Iterator[tuple[str, Record]]:
    """A record ends where a field's name comes again, so blank lines do not matter."""
    is_component = bool(re.search("siggen.?component", file_name + text[:300], re.IGNORECASE))
    section: Record = {}
    parameter_sets: Record = {}
    fields: Record = {}
    start, hashes = 0, _hashes(file_name)
    for number, line in enumerate([*text.split("\n"), "[]"], 1):
        line = line.strip().lstrip("\ufeff")
        if not line or line.startswith("#"):
            hashes = _hashes(line) or hashes
            continue
        is_heading = line.startswith("[")  # NIST cuts some short, before their bracket.
        name, equals, value = (part.strip() for part in line.partition("="))
        name = _NAMES.get(name.lower(), name.lower())
        if not is_heading and not equals:
            raise InputError(
                f"line {number} is not JSON, nor a line of a NIST .rsp file, of Ed25519's "
                "sign.input or of BIP 340's CSV"
            )
        if name == "result" and value[:1].upper() not in ("P", "F"):
            raise InputError(f"line {number}: Result must start with P or F")
        if fields and (is_heading or name in fields):
            yield f"line {start}", _record(section | fields, is_component)
            fields = {}
        if is_heading:
            section = _section(line.strip("[] \t"), section, parameter_sets, hashes)
        elif name != "n":  # N counts the key pairs that follow.
            start = start if fields else number
            fields[name] = value
