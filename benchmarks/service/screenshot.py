"""The README's picture of the page, which plays the rendered demo."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.service.browser import chromium
from benchmarks.service.programs import Broker, RunningService
from nvr_plugin.cli.demo import CLIP

_SHAPES = {
    "zones": {"Drive": [[0.65, 0.55], [1, 0.55], [1, 1], [0.7, 1]]},
    "lines": {"Gate": [[0.15, 1], [0.15, 0.45]]},
}


@click.command(help=__doc__)
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
def main(output: Path) -> None:
    with (
        TemporaryDirectory() as temporary,
        Broker(Path(temporary)) as broker,
        chromium() as browser,
    ):
        cameras = {"Demo": {"source": CLIP, "loop": True} | _SHAPES}
        with RunningService(Path(temporary), {"mqtt": broker.settings, "cameras": cameras}) as app:
            page = browser.new_page(viewport={"width": 760, "height": 588})
            page.goto(app.url)
            page.wait_for_selector(".card.occupied:has(.counts .occupied):has-text('1 in')")
            page.screenshot(path=output)


if __name__ == "__main__":
    main()
