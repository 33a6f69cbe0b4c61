"""Training and export of the `grid` detector."""
