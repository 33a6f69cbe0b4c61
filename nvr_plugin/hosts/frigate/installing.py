"""Writing the files that a Frigate container mounts."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from nvr_plugin.config import check_names
from nvr_plugin.errors import InputError
from nvr_plugin.files import write_atomically

_PACKAGE = Path(__file__).parents[2]
_MARKER = "copy.json"


@dataclass(frozen=True)
class Installation:
    """Our files in the folder that Frigate mounts as /config."""

    config_folder: Path

    @property
    def settings(self) -> Path:
        return self.config_folder / "nvr-plugin.yml"

    @property
    def package(self) -> Path:
        return self.config_folder / "nvr-plugin-code" / "nvr_plugin"

    @property
    def plugin(self) -> Path:
        return self.package.with_name("nvr_plugin_detector.py")

    @property
    def mounts(self) -> dict[Path, str]:
        """Where each file goes in the container. Frigate runs in /opt/frigate, so imports there."""
        return {
            self.package: "/opt/frigate/nvr_plugin",
            self.plugin: f"/opt/frigate/frigate/detectors/plugins/{self.plugin.name}",
        }

    def write_settings(self, cameras: Sequence[str]) -> None:
        try:
            check_names(cameras)
        except ValueError as error:
            raise InputError(f"--camera: {error}") from error
        chosen = {
            "cameras": {name: {"detector": "grid", "lens": "perspective"} for name in cameras}
        }
        text = "# The cameras whose people nvr_plugin finds, by their names in Frigate.\n"
        text += yaml.safe_dump(chosen, allow_unicode=True, sort_keys=False)
        write_atomically(self.settings, text.encode())

    def write_code(self) -> None:
        """Replaces an earlier copy whole, so that no module of an older version stays behind."""
        if self.package.exists() and not (self.package / _MARKER).is_file():
            raise InputError(f"{self.package} was not written by this command; move it away first")
        self.package.parent.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=self.package.parent) as scratch:
            draft = Path(scratch, "new")
            shutil.copytree(_PACKAGE, draft, ignore=shutil.ignore_patterns("__pycache__"))
            (draft / _MARKER).write_text(json.dumps({"format_version": 1}))
            if self.package.exists():
                self.package.rename(Path(scratch, "old"))
            draft.rename(self.package)
        write_atomically(self.plugin, Path(__file__).with_name("plugin.py").read_bytes())
