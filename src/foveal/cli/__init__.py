"""The `foveal` command. Each subcommand imports its heavy modules when it runs."""

import sys

import typer

from foveal.cli import authority, calibrate, evaluate, explore, foveate, search, thesis
from foveal.errors import FovealError, UsageError

app = typer.Typer(
    help="Find objects by choosing where to look.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(explore.explore)
app.command()(calibrate.calibrate)
app.command()(evaluate.evaluate)
app.command()(authority.authority)
app.command()(foveate.foveate)
app.command()(search.search)
reproduce = typer.Typer(
    help="Redraw a paper's tables and figures beside the published values.", no_args_is_help=True
)
reproduce.command("flatland")(search.reproduce_flatland)
app.add_typer(reproduce, name="reproduce")
reproduce.command()(thesis.thesis)


def main() -> None:
    """Run the command, and turn a user's mistake into one line and an exit status."""
    try:
        app()
    except (FovealError, OSError) as error:
        print(f"foveal: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
