"""Markdown for the results, and the machine that gave them."""

import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import click


def processor() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return name[1] if name else platform.machine()


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints each row as it arrives, since some take minutes."""
    click.echo(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for row in rows:
        click.echo(f"| {' | '.join(map(_cell, row))} |")


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


def share_of(cost: float, reference: float) -> str:
    return f"1/{reference / cost:.1f}" if cost < reference else f"{cost / reference:.1f}x"
