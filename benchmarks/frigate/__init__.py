"""The plugin and the crop routes inside a real Frigate, from a checkout outside the project."""
