"""Checks folders of apps with the Supervisor's own schemas. It needs the Supervisor's Python."""

import logging
import sys
from pathlib import Path

from supervisor.apps.validate import SCHEMA_APP_CONFIG
from supervisor.store.validate import SCHEMA_REPOSITORY_CONFIG
from supervisor.utils.common import read_json_or_yaml_file

logging.basicConfig()  # shows what the Supervisor warns of
for folder in map(Path, sys.argv[1:]):
    for pattern, schema in [
        ("**/config.*", SCHEMA_APP_CONFIG),
        ("repository.*", SCHEMA_REPOSITORY_CONFIG),
    ]:
        for path in folder.glob(pattern):
            if path.suffix in (".json", ".yaml", ".yml"):
                given = read_json_or_yaml_file(path)
                if dropped := given.keys() - schema(dict(given)).keys():
                    sys.exit(f"{path}: the Supervisor drops {sorted(dropped)}")
                print(f"{path} is valid")
