"""Applies an edit to the file as it is now, and to the running service."""

import re

from nvr_plugin.errors import InputError
from nvr_plugin.service.config_file import ConfigFile, ConflictError
from nvr_plugin.service.editing.edits import Edit
from nvr_plugin.service.editing.yaml_text import YamlText
from nvr_plugin.service.runtime import Runtime
from nvr_plugin.service.settings import ServiceConfig
from nvr_plugin.strict_yaml import read_text


def draft(file: ConfigFile, edit: Edit) -> tuple[str, str, ServiceConfig]:
    """The file's text, the text with the edit, and what that means."""
    old = read_text(file.path)
    config, text = file.parse(old), YamlText(old)
    edit.apply(text, config)
    try:
        return old, str(text), file.parse(str(text))
    except InputError as error:
        # The line is that of a text which the user never sees.
        raise InputError(re.sub(r"^.*?, line \d+: ", "", str(error))) from None


def save(file: ConfigFile, runtime: Runtime, edit: Edit) -> None:
    with runtime.lock:
        try:
            old, new, config = draft(file, edit)
            with runtime.changing_to(file.share_of(config), edit.renamed):
                if new != old:
                    file.write(old, new)
            file.fault = None
        except ConflictError:
            file.reload(runtime)  # so that the page can show the other edit
            raise
