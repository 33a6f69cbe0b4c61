"""The YAML file that chooses Frigate's cameras."""

from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

import yaml
from pydantic import Field

from nvr_plugin.config import CameraSettings, CamerasFile, ConfigPath


class PluginSettings(CamerasFile):
    state_folder: ConfigPath = Field(
        Path("nvr-plugin-state"), validate_default=True, description="Keeps what was learned."
    )
    defaults: CameraSettings | None = Field(None, description="Each camera can override these.")
    cameras: dict[str, CameraSettings] = Field(description="By their names in Frigate.")


def frigate_cameras(config: Path) -> list[str]:
    """The cameras in Frigate's own file, if it can be read. Frigate takes either suffix."""
    for path in config, config.with_suffix(".yaml"):
        with suppress(OSError, yaml.YAMLError, KeyError, TypeError, AttributeError):
            cameras = yaml.load(path.read_bytes(), yaml.BaseLoader)["cameras"]
            # A file of ours may have the same name, but its cameras have a source.
            return [name for name, camera in cameras.items() if "source" not in camera]
    return []


def name_faults(names: Iterable[str], frigate_config: Path) -> list[str]:
    """A line for each name that Frigate does not have."""
    known, faults = frigate_cameras(frigate_config), []
    for name in names:
        if known and name not in known:
            close = get_close_matches(name, known, n=1)
            hint = f"did you mean '{close[0]}'?" if close else f"it has {', '.join(known)}"
            faults.append(f"Frigate has no camera '{name}'; {hint}")
    return faults
