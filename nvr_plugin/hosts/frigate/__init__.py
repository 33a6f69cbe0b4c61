"""The plugin that runs inside Frigate. It may import only what Frigate's image has."""
