"""Training the verifier for a low camera that looks straight down."""

from pathlib import Path

from model_export.training import Run
from model_export.verifier import trainer

export = trainer.export


def train(corpus: Path, run: Run) -> None:
    trainer.train(corpus, run, top_down=True)
