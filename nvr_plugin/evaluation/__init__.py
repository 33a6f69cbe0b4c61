"""Scoring detectors on labelled clips."""
