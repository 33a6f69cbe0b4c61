"""A stand-in for Frigate's container: its folders, its mounts, and loopback as the only network."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

import yaml

EXAMPLES = Path(__file__).parents[2] / "config_examples" / "frigate"
_EXAMPLE_DETECTORS = yaml.safe_load((EXAMPLES / "plugin.yml").read_text())["detectors"]
PLUGIN_ENTRY = {"nvr_plugin": _EXAMPLE_DETECTORS["nvr_plugin"]}

_NAMESPACES = ("--map-root-user", "--net", "--mount", "--pid", "--kill-child")


class Sandbox:
    def __init__(self, checkout: Path, python: str, folder: Path) -> None:
        """`python` has Frigate's requirements, and `folder` is an empty one to work in."""
        self.python, self.folder = python, folder
        self.config, self.app = folder / "config", folder / "app"
        self.config.mkdir()
        for name in ("frigate", "migrations"):
            shutil.copytree(checkout / name, self.app / name)
        for labels in checkout.glob("*labelmap.txt"):
            shutil.copy(labels, self.app)
        (folder / "mounts.tsv").touch()

    def mount(self, source: Path, target: str) -> None:
        with (self.folder / "mounts.tsv").open("a") as mounts:
            mounts.write(f"{source.resolve()}\t{target}\n")

    def follow(self, instructions: str) -> None:
        """Does what Compose would with the lines that `nvr-plugin frigate` printed."""
        for source, target in volumes_in(instructions):
            self.mount(source, target)

    def configure(self, cameras: dict[str, tuple[Path, list[str]]], **sections: Any) -> None:
        """`cameras` maps a name to its video, played in a loop, and the labels that it tracks."""
        looping = "-re -stream_loop -1 -fflags +genpts"
        config = {
            "mqtt": {"host": "127.0.0.1"},
            "ffmpeg": {"path": "/usr", "hwaccel_args": [], "input_args": looping},
            "telemetry": {"version_check": False},
            "detect": {"enabled": True},
            "cameras": {
                name: {
                    "ffmpeg": {"inputs": [{"path": str(video.resolve()), "roles": ["detect"]}]},
                    "objects": {"track": labels},
                }
                for name, (video, labels) in cameras.items()
            },
        }
        (self.config / "config.yml").write_text(yaml.safe_dump(config | sections))

    def command(self, *words: object) -> list[str]:
        script = Path(__file__).with_name("sandbox.sh")
        return list(map(str, ("unshare", *_NAMESPACES, "bash", script, self.folder, *words)))

    def run_python(self, *words: object) -> subprocess.CompletedProcess[str]:
        command = self.command(self.python, *words)
        return subprocess.run(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def volumes_in(instructions: str) -> list[tuple[Path, str]]:
    lines = [line for line in instructions.splitlines() if line.lstrip().startswith("- {")]
    return [(Path(each["source"]), each["target"]) for each in yaml.safe_load("\n".join(lines))]


def export_sections(path: str) -> dict[str, Any]:
    """The example configuration of the plain ONNX export, with the model at `path`."""
    sections = yaml.safe_load((EXAMPLES / "onnx.yml").read_text())
    return {"detectors": sections["detectors"], "model": sections["model"] | {"path": path}}
