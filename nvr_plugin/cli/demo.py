"""`nvr-plugin demo`: the default detector on a clip that ships with the package."""

from pathlib import Path

import click

from nvr_plugin import open_detector
from nvr_plugin.cli.options import PATH
from nvr_plugin.cli.outputs import check_outputs
from nvr_plugin.cli.playback import FrameResult, check_annotated, detect_in_video
from nvr_plugin.video import VideoFile

CLIP = Path(__file__).parents[1] / "assets" / "demo.mp4"
_USUAL_OUTPUT = Path("demo-annotated.mp4")


@click.command()
@click.option("--output", "-o", type=PATH, default=_USUAL_OUTPUT, help="The video to write.")
def command(output: Path) -> None:
    """Find the people in a short rendered clip, and write it out with their boxes."""
    check_outputs([output], [CLIP])
    if output != _USUAL_OUTPUT:
        check_annotated(output)
    announced: set[int] = set()

    def announce_newcomers(result: FrameResult) -> None:
        people = result.people
        for track_id, (x, y), score, confirmed in zip(
            people.track_id, people.anchor, people.confidence, people.confirmed, strict=True
        ):
            if confirmed and track_id not in announced:
                announced.add(track_id)
                click.echo(
                    f"{result.seconds:5.1f} s  person #{track_id} at ({x:.0f}, {y:.0f}), "
                    f"score {score:.2f}"
                )

    with VideoFile(CLIP) as video:
        broken = detect_in_video(
            video, open_detector(), announce_newcomers, output, show_progress=False
        )
    if broken:
        raise broken
    click.echo(f"People found: {len(announced)}. The annotated video is {output}")
