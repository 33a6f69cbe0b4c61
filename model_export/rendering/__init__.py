"""Synthetic people and rooms with exact labels. Metres throughout; y is up, and people face +z."""
