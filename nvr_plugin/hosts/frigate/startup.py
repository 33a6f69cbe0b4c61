"""What happens in Frigate's main process as it starts a camera."""

import logging
import os
from functools import cache
from pathlib import Path
from typing import Any

from nvr_plugin.config import read_config
from nvr_plugin.hosts.frigate import internals
from nvr_plugin.hosts.frigate.camera import CameraFeed
from nvr_plugin.hosts.frigate.settings import PluginSettings, name_faults

logger = logging.getLogger(__name__)


def prepare_camera(process: Any, settings_path: str) -> None:
    """If its camera is a chosen one, the process will run with our detector."""
    settings, name = _read_settings(Path(settings_path)), process.config.name
    if settings and name in settings.cameras:
        internals.check_camera(process.config)
        feed = CameraFeed(name, settings.cameras[name], settings.state_folder)
        internals.hook_process(process, feed)


@cache
def _read_settings(path: Path) -> PluginSettings | None:
    """Once, so that a fault is one line and not one for each camera."""
    try:
        internals.check_host()
        settings = read_config(path, PluginSettings)
    except Exception as error:
        logger.error("nvr_plugin is off, and every camera detects through crops: %s", error)
        return None
    frigate_config = Path(os.environ.get("CONFIG_FILE", "/config/config.yml"))
    for fault in name_faults(settings.cameras, frigate_config):
        logger.error("%s: %s", path, fault)
    return settings
