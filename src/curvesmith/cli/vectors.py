"""`batch` and `check`: many operations on one core."""

import json
from pathlib import Path
from typing import Annotated

import typer

from curvesmith.cli import common
from curvesmith.device import vectors as checking
from curvesmith.device.batch import serve
from curvesmith.device.coprocessor import open_coprocessor
from curvesmith.errors import InputError
from curvesmith.formats.text import standard_input
from curvesmith.formats.vector_files import read_vectors
from curvesmith.tools.process import progress

_LINES_SHOWN = 20


def batch(
    design: common.DesignArgument,
    curve: common.CurveOption = None,
    settings: common.SetOption = None,
    plugin: common.PluginOption = None,
    url: common.DeviceOption = None,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = True,
) -> None:
    """Answer JSON requests, one a line, from standard input."""
    source = standard_input()
    spec, packaging = common.chosen_core(design, curve, settings)
    with open_coprocessor(spec, url=url, random=packaging.random) as device:
        for reply in serve(device, source):
            print(json.dumps(reply), flush=True)


def check(
    design: common.DesignArgument,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE", help="JSON, CAVP, ACVP, sign.input or BIP 340's CSV."),
    ],
    curve: common.CurveOption = None,
    settings: common.SetOption = None,
    plugin: common.PluginOption = None,
    url: common.DeviceOption = None,
    as_json: common.JsonOption = False,
) -> int:
    """Run files of test vectors, and count the records run and skipped."""
    vectors = read_vectors(*files)
    spec, packaging = common.chosen_core(design, curve, settings)
    with open_coprocessor(spec, url=url, random=packaging.random) as device:
        progress.info("checking %d records", len(vectors))
        tally = checking.check(device, vectors)
    record = tally.to_record()
    if as_json:
        common.print_json(record)
    else:
        for failure in tally.failures[:_LINES_SHOWN]:
            print(f"FAIL {failure}")
        print("{ran} ran: {passed} passed, {failed} failed; {skipped} skipped".format(**record))
        for reason, count in tally.skipped.most_common():
            print(f"{count:6} skipped: {reason}")
    if not tally.ran:
        raise InputError("no record applies to this core, so nothing was checked")
    return 1 if tally.failures else 0
