"""Prints what Home Assistant would install at its first start. Run it with that Python."""

import json
from pathlib import Path

from homeassistant import bootstrap, components

if __name__ == "__main__":
    folder = Path(components.__file__).parent
    waiting = ["mqtt", *bootstrap.CORE_INTEGRATIONS, *bootstrap.DEFAULT_INTEGRATIONS]
    seen = set()
    for name in waiting:
        if name not in seen:
            seen.add(name)
            manifest = json.loads((folder / name / "manifest.json").read_text())
            waiting += manifest.get("dependencies", []) + manifest.get("after_dependencies", [])
            print(*manifest.get("requirements", []), sep="\n")
