"""Following people from frame to frame. Nothing here reads a pixel."""
