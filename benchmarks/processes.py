"""Running `nvr-plugin` as users do, and what that cost."""

import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from benchmarks.scenes import FPS
from nvr_plugin.video import write_video
from nvr_plugin.vision.frames import Picture

NVR_PLUGIN = Path(sys.executable).with_name("nvr-plugin")

# A child's peak memory starts at its parent's, so a bare Python stands between.
_METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


class Usage(NamedTuple):
    cpu_seconds: float
    peak_mb: int


def run_command(*words: object) -> Usage:
    command = [sys.executable, "-c", _METER, str(NVR_PLUGIN), *map(str, words)]
    seconds, peak_bytes = subprocess.check_output(command).split()
    return Usage(float(seconds), round(int(peak_bytes) / 1e6))


def save_video(path: Path, pictures: Iterable[Picture]) -> Path:
    with write_video(path, FPS) as video:
        for index, picture in enumerate(pictures):
            video.write(picture, index / FPS)
    return path


def repeated(video: Path, times: int) -> Path:
    longer = video.with_stem(f"{video.stem}-{times}")
    loop = ["-stream_loop", str(times - 1), "-i", str(video), "-c", "copy", str(longer)]
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", *loop], check=True)
    return longer
