"""Identities against YOLO11n with ByteTrack, and visits under other encoder noise."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from benchmarks.peers import FILE, LiteRtYolo
from benchmarks.tables import print_table
from nvr_plugin import People, open_detector
from nvr_plugin.detectors.results import Person
from nvr_plugin.evaluation.clips import Clip, find_clips
from nvr_plugin.evaluation.scoring import DetectorFactory, score_clips
from nvr_plugin.vision.boxes import Box

_SEEDS = 1, 2


class ByteTracked:
    """A peer behind supervision's ByteTrack with its defaults. Whoever it tracks is counted."""

    def __init__(self, peer: LiteRtYolo, fps: float) -> None:
        import supervision

        self._peer, self._library = peer, supervision
        self._tracker = supervision.ByteTrack(frame_rate=round(fps))

    def detect(self, frame: np.ndarray, timestamp: float) -> People:
        found = self._peer.detect(frame, timestamp)
        classes = np.zeros(len(found), int)
        given = self._library.Detections(found.xyxy, confidence=found.confidence, class_id=classes)
        tracked = self._tracker.update_with_detections(given)
        rows = zip(tracked.xyxy.tolist(), tracked.tracker_id.tolist(), strict=True)
        people = [Person(Box.from_corners(*xyxy), (0, 0), 1.0, track, True) for xyxy, track in rows]
        return People.of(people, frame.shape[1::-1])


def _rivals(peer: LiteRtYolo, fps: float) -> dict[str, DetectorFactory]:
    return {
        "grid": lambda lens: open_detector(lens=lens),
        "YOLO11n with ByteTrack": lambda lens: ByteTracked(peer, fps),
    }


def _identities(clip: Clip, peer: LiteRtYolo) -> Iterator[list[object]]:
    for fps in clip.fps, 2:
        for name, factory in _rivals(peer, fps).items():
            figures = score_clips([clip], factory, fps).groups["people"]
            switches = f"{figures.id_switches:.0f}"
            yield [
                name,
                f"{fps:g}",
                figures.idf1,
                switches,
                figures.confirmed_f1,
                figures.count_error,
            ]


def _with_noise(clips: list[Clip], seed: int, folder: Path) -> list[Clip]:
    for clip in clips:
        (copy := folder / clip.name).mkdir(parents=True)
        shutil.copy(clip.folder / "clip.json", copy)
        options = f"-vf noise=alls=3:allf=t:all_seed={seed} -preset veryfast -crf 23 -threads 1"
        command = ["ffmpeg", "-v", "error", "-i", str(clip.video), *options.split()]
        subprocess.run([*command, str(copy / "video.mp4")], check=True)
    return find_clips(folder)


def _visits(name: str, clips: list[Clip], factory: DetectorFactory) -> list[object]:
    scenes = score_clips(clips, factory).scenes
    wrong = [scene.name for scene, figures in scenes.items() if not figures.right]
    return [name, f"{len(scenes) - len(wrong)} of {len(scenes)}", ", ".join(wrong)]


@click.command(help=__doc__)
@click.argument("footage", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--yolo11n", required=True, type=FILE)
def main(footage: Path, yolo11n: Path) -> None:
    peer, (pets,) = LiteRtYolo(yolo11n), find_clips(footage / "val", ["pets09-s2l1"])
    columns = ["Frames a second", "IDF1", "Switches", "Confirmed F1", "Count error"]
    print_table([pets.name, *columns], _identities(pets, peer))
    clips, rivals = find_clips(footage / "visits"), _rivals(peer, 5)
    rows = [_visits(name, clips, factory) for name, factory in rivals.items()]
    with TemporaryDirectory() as folder:
        for seed in _SEEDS:
            noisy = _with_noise(clips, seed, Path(folder, str(seed)))
            rows.append(_visits(f"grid, with noise {seed}", noisy, rivals["grid"]))
    print_table(["Visits", "Clips right", "Wrong"], rows)


if __name__ == "__main__":
    main()
