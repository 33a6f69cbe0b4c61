"""Adapters for other recorders: the Frigate plugin, and the DeepStack and ZMQ servers."""
