"""The page's speed with 32 cameras and 100,000 visits, and what it costs to watch."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click
import numpy as np
from playwright.sync_api import Page

from benchmarks.service import scenes, streams
from benchmarks.service.browser import SCREENS, chromium
from benchmarks.service.programs import RunningService
from benchmarks.tables import print_table, processor
from nvr_plugin.service.history import History
from nvr_plugin.visits import Description

_CAMERAS, _VISITS, _DAYS = 32, 100_000, 29
_RUNS, _CPU_SECONDS = 5, 5


def _fill(path: Path) -> None:
    """Each visit has a path of full length."""
    points = [(x, y) for x, y in np.random.default_rng(0).random((40, 2)).round(3).tolist()]
    with closing(History(path)) as history:
        for n in range(_VISITS):
            then, name = time.time() - _DAYS * 86_400 * (1 - n / _VISITS), f"camera_{n % _CAMERAS}"
            times = {"start_time": then, "frame_time": then + 9}
            visit = {"id": f"{then:.6f}-000000", "camera": name, "camera_name": name} | times
            history.begin(Description.model_validate(visit), points)


def _milliseconds(action: Callable[[], object]) -> str:
    times = []
    for _ in range(_RUNS):
        began = time.monotonic()
        action()
        times.append(time.monotonic() - began)
    return f"{1000 * median(times):.0f} ms"


def _cpu(app: RunningService) -> str:
    shares = []
    for _ in range(3):
        before = app.cpu_seconds()
        time.sleep(_CPU_SECONDS)
        shares.append((app.cpu_seconds() - before) / _CPU_SECONDS)
    return f"{median(shares):.0%} of a core"


def _measure(app: RunningService, page: Page) -> Iterator[tuple[str, str]]:
    def show(view: str, selector: str) -> None:
        page.goto("about:blank")
        page.goto(f"{app.url}/#{view}")
        page.wait_for_selector(selector)

    def save() -> None:
        zone = {"name": f"zone {next(numbers)}", "points": [[0, 0], [1, 0], [1, 1]]}
        assert app.save_shapes("camera_0", zones=[zone])[0] == 200

    numbers, then = count(), time.time() - 20 * 86_400
    one_day = f"/visits?camera=camera_7&since={then}&before={then + 86_400}"
    yield "CPU, nobody watches", _cpu(app)
    yield "The status", _milliseconds(app.status)
    yield "The newest visits", _milliseconds(lambda: app.get("/visits"))
    yield "One camera's day, 20 days ago", _milliseconds(lambda: app.get(one_day))
    yield "Saving a zone", _milliseconds(save)
    yield "Opening History", _milliseconds(lambda: show("history", ".visit"))
    yield "Opening Live, to a picture", _milliseconds(lambda: show("live", "canvas[width='640']"))
    yield "CPU, a laptop watches", _cpu(app)


@click.command(help=__doc__)
@scenes.footage_argument
def main(footage: Path) -> None:
    with TemporaryDirectory() as temporary, chromium() as browser:
        folder = Path(temporary)
        _fill(history := folder / "state" / "service.history.sqlite")
        click.echo(f"{processor()}; the history has {history.stat().st_size / 1e6:.0f} MB")
        video = streams.record_scene(footage, "quiet", folder / "quiet.mp4", (640, 360), 5, 400)
        cameras = {f"camera_{n}": {"source": video, "loop": True} for n in range(_CAMERAS)}
        with RunningService(folder, {"cameras": cameras}) as app:
            app.wait_for_cameras()
            time.sleep(streams.WARM_UP_SECONDS)
            page = browser.new_page(**SCREENS["laptop"], device_scale_factor=2)
            print_table(["Median", ""], _measure(app, page))


if __name__ == "__main__":
    main()
