import os
from pathlib import Path

import pytest

from model_export.rendering.bodies import BodyLibrary


@pytest.fixture(scope="session")
def wheel():
    if "ANNY_WHEEL" not in os.environ:
        pytest.skip("set ANNY_WHEEL to the file from `pip download --no-deps anny==0.6.2`")
    return Path(os.environ["ANNY_WHEEL"])


@pytest.fixture(scope="session")
def library(wheel):
    return BodyLibrary(wheel)
