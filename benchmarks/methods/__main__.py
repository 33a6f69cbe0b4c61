"""Measures the tables of docs/methods.md, and can write them into that page."""

import io
import re
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import click

from benchmarks.methods import tables
from benchmarks.peers import FILE, LiteRtYolo
from benchmarks.tables import processor
from nvr_plugin.files import write_atomically

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_TABLES = {
    make.__name__: make
    for make in (
        tables.cascade,
        tables.shop,
        tables.unified,
        tables.ceiling,
        tables.profile,
        tables.calibration,
    )
}


@click.command()
@click.argument("footage", type=_FOLDER)
@click.option("--ceiling", required=True, type=_FOLDER, help="Holds the three rendered tests.")
@click.option("--paper", required=True, type=_FOLDER, help="The export of a unified-paper run.")
@click.option("--shop", required=True, type=_FOLDER, help="Forests trained on `same-camera`.")
@click.option("--yolo11n", required=True, type=FILE, help="Path of its int8 .tflite file.")
@click.option("--only", multiple=True, type=click.Choice(list(_TABLES)), help="Tables to measure.")
@click.option("--page", type=FILE, help="Replace the tables between this page's markers.")
def main(
    footage: Path,
    ceiling: Path,
    paper: Path,
    shop: Path,
    yolo11n: Path,
    only: tuple[str, ...],
    page: Path | None,
) -> None:
    """FOOTAGE holds the folders val, ceiling and same-camera."""
    click.echo(f"One thread of: {processor()}")
    with tempfile.TemporaryDirectory() as scratch:
        inputs = tables.Inputs(footage, ceiling, paper, shop, LiteRtYolo(yolo11n), Path(scratch))
        for name in only or _TABLES:
            with redirect_stdout(io.StringIO()) as printed:
                _TABLES[name](inputs)
            click.echo(printed.getvalue(), nl=False)
            if page:
                _replace(page, name, printed.getvalue())


def _replace(page: Path, name: str, table: str) -> None:
    between = re.compile(f"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    text, count = between.subn(lambda old: f"{old[1]}{table}\n{old[2]}", page.read_text("utf-8"))
    if count != 1:
        raise click.ClickException(f"{page} needs <!-- {name} --> and <!-- end --> once")
    write_atomically(page, text.encode())


if __name__ == "__main__":
    main()
