"""The `model-export` entry point."""

from nvr_plugin.cli.main import Commands

_NAMES = ("label", "prepare", "train", "export", "fit", "adapt", "frigate", "render")
main = Commands(
    {name: f"model_export.commands.{name}" for name in _NAMES},
    "Train and export the detectors' models.",
    extra="train",
)
