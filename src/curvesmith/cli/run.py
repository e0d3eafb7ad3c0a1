"""`run`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from curvesmith.cli import common
from curvesmith.cli.jobs import OPERATIONS, job_for
from curvesmith.cli.slot_jobs import SlotJob, is_for_a_slot


def _hex(names: str, meaning: str) -> Any:
    flags = (f"--{name}" for name in names.split())
    return typer.Option(*flags, metavar="HEX", help=meaning, rich_help_panel="Numbers")


def _file(meaning: str, *names: str) -> Any:
    return typer.Option(*names, metavar="FILE", help=meaning, rich_help_panel="Files")


def _slot(meaning: str) -> Any:
    return typer.Option(metavar="N", help=meaning, rich_help_panel="Key slots")


def run(
    design: common.DesignArgument,
    operation: Annotated[str, typer.Argument(metavar="OPERATION", help=", ".join(OPERATIONS))],
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="The message; - is standard input.")
    ] = None,
    curve: common.CurveOption = None,
    settings: common.SetOption = None,
    plugin: common.PluginOption = None,
    url: common.DeviceOption = None,
    key: Annotated[Path | None, _file("A private key.", "--key")] = None,
    pub: Annotated[
        Path | None, _file("A public key or certificate; keygen writes it.", "--pub", "--peer")
    ] = None,
    sig: Annotated[Path | None, _file("A signature: DER, r || s, or r || s || v.", "--sig")] = None,
    output: Annotated[
        Path | None, _file("A new file for the key, signature or secret.", "--output", "-o")
    ] = None,
    vcd: Annotated[Path | None, _file("Record a waveform. It holds the secrets.", "--vcd")] = None,
    k: Annotated[str | None, _hex("k", "The scalar of mul, or a nonce.")] = None,
    d: Annotated[str | None, _hex("d seed scalar", "A private key; `ps` shows arguments.")] = None,
    x: Annotated[str | None, _hex("x px qx peer-x u public", "The point or public key.")] = None,
    y: Annotated[str | None, _hex("y py qy peer-y", "Its other coordinate.")] = None,
    r: Annotated[str | None, _hex("r", "The signature.")] = None,
    s: Annotated[str | None, _hex("s", "Its other half.")] = None,
    digest: Annotated[str | None, _hex("digest", "A digest in place of FILE.")] = None,
    hash: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="SHA-1, -2, -3, SHAKE or SM3. Default: sha256, or sm3 for SM2."
        ),
    ] = None,
    id: Annotated[
        str | None, typer.Option(metavar="TEXT", help="SM2 identity; default 1234567812345678.")
    ] = None,
    cofactor: Annotated[bool, typer.Option("--cofactor", help="Cofactor ECDH.")] = False,
    raw: Annotated[bool, typer.Option("--raw", help="Write r || s in place of DER.")] = False,
    context: Annotated[str | None, typer.Option(metavar="TEXT", help="EdDSA context.")] = None,
    prehash: Annotated[bool, typer.Option("--prehash", help="Ed25519ph or Ed448ph.")] = False,
    use: Annotated[
        str | None,
        typer.Option(metavar="OP", help="That of a slot's key. For keygen, xdh or eddsa_sign."),
    ] = None,
    slot: Annotated[int | None, _slot("The key slot to use or to fill.")] = None,
    parent: Annotated[int | None, _slot("The slot that key_derive starts from.")] = None,
    wrapper: Annotated[int | None, _slot("The slot whose key wraps or unwraps.")] = None,
    hedged: Annotated[
        bool, typer.Option("--hedged", help="Mix randomness into the nonce of a key slot.")
    ] = False,
    before: Annotated[
        Path | None, _file("Batch requests to run first, which may fill slots.", "--before")
    ] = None,
    aux: Annotated[str | None, _hex("aux", "BIP 340's 32 random bytes.")] = None,
    low_s: Annotated[bool, typer.Option("--low-s", help="The lower of s and n - s.")] = False,
    recovery_id: Annotated[int | None, typer.Option(metavar="0..3", help="For recover.")] = None,
    as_json: common.JsonOption = False,
) -> int:
    """Run one operation on the simulated core, or on a device."""
    files = {"file": file, "key": key, "pub": pub, "sig": sig, "output": output}
    numbers = {"k": k, "d": d, "x": x, "y": y, "r": r, "s": s, "digest": digest}
    others = {"hash": hash, "id": id, "context": context, "use": use, "aux": aux}
    flags = {"cofactor": cofactor, "raw": raw, "prehash": prehash, "low_s": low_s, "hedged": hedged}
    options = files | numbers | others | flags | {"recovery_id": recovery_id}
    options |= {"slot": slot, "parent": parent, "wrapper": wrapper, "before": before}
    spec, packaging = common.chosen_core(design, curve, settings)
    is_managing = is_for_a_slot(operation)
    job = SlotJob(operation, options, spec) if is_managing else job_for(spec, operation, options)
    reply = job.run(spec, vcd, url, packaging.random)
    if as_json:
        common.print_json(reply)
    else:
        print(*(f"{name}: {value}" for name, value in reply.items()), sep="\n")
    return 0 if reply["status"] == "ok" else 1
