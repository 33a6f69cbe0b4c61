"""Chromium at the size of a laptop or a phone."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from playwright.sync_api import Browser, sync_playwright

from benchmarks.service.programs import find_program

SCREENS: dict[str, dict[str, Any]] = {
    "laptop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {
        "viewport": {"width": 390, "height": 750},
        "device_scale_factor": 2,
        "is_mobile": True,
        "has_touch": True,
    },
}


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        # Only our own servers need to resolve.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*"
        yield playwright.chromium.launch(executable_path=find_program("chromium"), args=[rules])
