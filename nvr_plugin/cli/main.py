"""The `nvr-plugin` entry point."""

from importlib import import_module
from typing import Any

import click

from nvr_plugin.errors import InputError


class Commands(click.Group):
    """Imports a subcommand only when it is called, and turns bad input into one error line."""

    def __init__(self, modules: dict[str, str], summary: str) -> None:
        super().__init__(help=summary, context_settings={"show_default": True})
        self._modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = self._modules.get(cmd_name)
        return import_module(module).command if module else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from error


_NAMES = ("demo", "detect", "run", "check", "eval", "calibrate", "serve", "frigate")
main = click.version_option(package_name="nvr-plugin")(
    Commands(
        {name: f"nvr_plugin.cli.{name}" for name in _NAMES},
        "Find people in the video of fixed cameras.",
    )
)
