"""Training and export of the `unified` detectors."""
