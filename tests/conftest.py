import os
import socket
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from nvr_plugin.cli.main import main

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def footage():
    """The folder of real clips, which is not part of the repository."""
    beside = Path(__file__).parents[2] / "shared" / "footage"
    folder = Path(os.environ.get("NVR_PLUGIN_FOOTAGE") or beside)
    if not folder.is_dir():
        pytest.skip("there is no footage; NVR_PLUGIN_FOOTAGE names its folder")
    return folder


@pytest.fixture
def cli():
    """Runs `nvr-plugin` in this process. An exception that would be a traceback fails the test."""
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
