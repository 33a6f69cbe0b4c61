"""Fitting the grid model to one camera, from recordings that have no labels."""
