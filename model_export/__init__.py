"""Data sets, synthesis, training and exporters. Needs the `train` extra."""
