"""Making a clip folder from a plain video, with a teacher's boxes."""

import json
from pathlib import Path

from model_export.data.corpus import Label, Sample
from model_export.data.labelling import mended
from model_export.data.stills import shrunk
from model_export.data.teachers import BoxTeacher
from nvr_plugin.errors import InputError
from nvr_plugin.files import write_atomically
from nvr_plugin.video import VideoFile, write_video

_FPS, _SIDE_PX = 5, 960


def write_labelled_clip(
    source: Path,
    folder: Path,
    teacher: BoxTeacher | None,
    every: int,
    start_seconds: float,
    wanted: Label = Label.PERSON,
) -> None:
    if any(folder.glob("*")):
        raise InputError(f"{folder} is not empty; give a new folder")
    rows, count = [], 0
    with VideoFile(source) as video:
        step = max(1, round(video.fps / _FPS))
        fps = video.fps / step
        folder.mkdir(parents=True, exist_ok=True)
        with write_video(folder / "video.mp4", fps) as writer:
            for number, seconds, picture in video.frames():
                if seconds < start_seconds or number % step:
                    continue
                sample = shrunk(Sample("clip", picture), _SIDE_PX)
                writer.write(sample.picture, count / fps)
                if teacher and count % every == 0:
                    (found,) = teacher.find([sample.picture], _SIDE_PX)
                    rows += [(count + 1, *row) for row in mended(sample, found).tolist()]
                count += 1
    lines = (
        f"{number},-1,{left:.1f},{top:.1f},{right - left:.1f},{bottom - top:.1f},"
        f"{int(label == wanted)}\n"
        for number, left, top, right, bottom, label in rows
        if label in (wanted, Label.IGNORE if wanted == Label.PERSON else Label.MOVER)
    )
    write_atomically(folder / "gt.txt", "".join(lines).encode())
    labels = "model" if teacher else "empty"
    described = {"fps": fps, "labels": labels, "label_every": every, "frames": count}
    write_atomically(folder / "clip.json", json.dumps(described, indent=1).encode())
