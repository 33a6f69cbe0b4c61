"""The `nvr-plugin` entry point."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from nvr_plugin.errors import InputError


@contextmanager
def _unwinding_on_termination() -> Iterator[None]:
    """By default SIGTERM and SIGHUP skip all clean-up, and would leave drafts behind."""
    numbers = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    numbers = [each for each in numbers if signal.getsignal(each) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


class Commands(click.Group):
    """Imports a subcommand only when it is called, and turns bad input into one error line."""

    def __init__(self, modules: dict[str, str], summary: str, extra: str = "") -> None:
        super().__init__(help=summary, context_settings={"show_default": True})
        self._modules, self._extra = modules, extra

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = self._modules.get(cmd_name)
        return import_module(module).command if module else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _unwinding_on_termination():
                return super().invoke(ctx)
        except ModuleNotFoundError as error:
            if not self._extra or (error.name or "").startswith(("nvr_plugin", "model_export")):
                raise
            raise click.ClickException(
                f"`{ctx.invoked_subcommand}` needs {error.name}, which is in the `{self._extra}` "
                f'extra: pip install ".[{self._extra}]"'
            ) from error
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
