"""The YAML file that chooses Frigate's cameras."""

from pathlib import Path

from pydantic import Field

from nvr_plugin.config import CameraSettings, CamerasFile, ConfigPath


class PluginSettings(CamerasFile):
    state_folder: ConfigPath = Field(
        Path("nvr-plugin-state"), validate_default=True, description="Keeps what was learned."
    )
    defaults: CameraSettings | None = Field(None, description="Each camera can override these.")
    cameras: dict[str, CameraSettings] = Field(description="By their names in Frigate.")
