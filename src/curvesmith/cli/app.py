"""The commands, in the order in which `--help` shows them."""

from typing import Annotated

import typer

from curvesmith import __version__
from curvesmith.cli import assess, catalogue, explore, generate, report, run, vectors

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
def _curvesmith(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Generate, simulate and measure elliptic-curve coprocessors."""
    if version:
        print(f"curvesmith {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


app.command("list")(catalogue.list_designs)
app.command("generate")(generate.generate)
app.command("run")(run.run)
app.command("batch")(vectors.batch)
app.command("check")(vectors.check)
app.command("report")(report.report)
app.command("explore")(explore.explore)
app.command("reproduce")(explore.reproduce)
app.command("leakage")(assess.leakage)
app.command("faults")(assess.faults)
app.command("doctor")(catalogue.doctor)
