"""Turns what was done on the page into changes of the YAML text."""
