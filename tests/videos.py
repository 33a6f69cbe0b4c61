"""Small videos and clips made on the spot."""

import json

import av
import cv2
import numpy as np

from nvr_plugin.video import write_video


def encode(path, pictures, codec="libx264", pixels="yuv420p", fps=10, **container_options):
    with av.open(
        f"file:{path}", "w", options=container_options if str(path).endswith(".mp4") else {}
    ) as container:
        stream = container.add_stream(codec, fps)
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.pix_fmt = pixels
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))
        container.mux(stream.encode(None))
    return path


def noise(count, height=96, width=128):
    """Pictures that do not compress, so that half of a file is half of its frames."""
    return list(np.random.default_rng(0).integers(0, 256, (count, height, width, 3), np.uint8))


def block_box(index):
    """Where the block of `sliding_block` is: left, top, width, height. It enters at frame 10."""
    return (10 + 6 * (index - 10), 60, 30, 80) if index >= 10 else None


def sliding_block(count=40, height=180, width=240):
    """A dark upright block that crosses a plain scene: enough for the `motion` detector."""
    pictures = [np.full((height, width, 3), 170, np.uint8) for _ in range(count)]
    for index, picture in enumerate(pictures):
        if box := block_box(index):
            cv2.rectangle(picture, box, (30, 30, 30), -1)
    return pictures


def write_clip(folder, pictures, rows, **description):
    folder.mkdir(parents=True)
    with write_video(folder / "video.mp4", 5) as video:
        for index, picture in enumerate(pictures):
            video.write(picture, index / 5)
    (folder / "clip.json").write_text(json.dumps({"fps": 5, "labels": "authors", **description}))
    (folder / "gt.txt").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return folder
