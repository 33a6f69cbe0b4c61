"""Training the unified networks as their paper did: by its loss, beside one that sees only RGB."""

from pathlib import Path

from model_export.training import Run
from model_export.unified import feed, trainer

export = trainer.export


def train(corpus: Path, run: Run) -> None:
    purpose = trainer.Purpose(feed.one_room, from_above=True, overlap_weight=0, with_rgb_only=True)
    trainer.train(corpus, run, purpose)
