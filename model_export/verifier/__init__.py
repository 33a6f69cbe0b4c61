"""Training and export of the verifier."""
