"""Training and export of the `cascade` detector."""
