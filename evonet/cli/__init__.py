"""The command line. Commands import what they need when they run, so that --help is quick."""

import atexit
import gc
from typing import Annotated

import typer

import evonet
from evonet.cli.compare import compare
from evonet.cli.demo import demo
from evonet.cli.export import export
from evonet.cli.fit import fit
from evonet.cli.forecast import forecast
from evonet.cli.optimize import optimize
from evonet.cli.options import flag
from evonet.cli.predict import predict
from evonet.cli.terminal import explaining_errors

app = typer.Typer(
    description="Small neural networks trained by evolution.\n\n"
    "Start with `evonet fit TABLE`: it writes a report, and a model.json for the other commands. "
    "`evonet COMMAND --help` says more.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in fit, predict, export, optimize, forecast, compare, demo:
    app.command()(explaining_errors(command))


@app.callback(invoke_without_command=True)
def _options(version: Annotated[bool, flag("Show the version.", "--version")] = False) -> None:
    if version:
        print(f"evonet {evonet.__version__}")
        raise typer.Exit


def main() -> None:
    # The libraries make many objects that live to the end. Searching those for cycles, again and
    # again and once more on leaving, would take a tenth of a small fit's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    app(prog_name="evonet")
