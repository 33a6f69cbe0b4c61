"""Frames in, geometry out. Nothing here does I/O."""
