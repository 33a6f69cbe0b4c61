"""Training the unified networks for a fisheye that looks straight down."""

from pathlib import Path

from model_export.training import Run
from model_export.unified import feed, trainer

export = trainer.export


def train(corpus: Path, run: Run) -> None:
    purpose = trainer.Purpose(feed.from_above, from_above=True)
    trainer.train(corpus, run, purpose)
