"""The `foveal` command. Each subcommand imports its heavy modules when it runs."""

import atexit
import gc
import sys
from typing import Any

import click

from foveal import __version__
from foveal.cli import authority, calibrate, compare, evaluate, explore, foveate, reproduce, search
from foveal.core import logs
from foveal.errors import FovealError, UsageError, describe


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in order of use, not of the alphabet

    def invoke(self, ctx: click.Context) -> Any:
        """Turn a user's mistake into one line and an exit status."""
        logs.show_warnings()
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (FovealError, OSError) as error:
            print(f"foveal: {describe(error)}", file=sys.stderr)
            sys.exit(2 if isinstance(error, UsageError) else 1)
        except KeyboardInterrupt:
            sys.exit(130)


app = Commands(
    help="Find objects by choosing where to look.",
    context_settings={"show_default": True, "max_content_width": 100},
    commands=[
        explore.explore,
        compare.compare,
        calibrate.calibrate,
        evaluate.evaluate,
        authority.authority,
        foveate.foveate,
        search.search,
        reproduce.reproduce,
    ],
)
click.version_option(__version__, prog_name="foveal", message="%(prog)s %(version)s")(app)


def main() -> None:
    # Spares the exit a search for garbage among all that was imported: 0.2 s after Numba.
    atexit.register(gc.freeze)
    app()
