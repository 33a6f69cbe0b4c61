"""Training scenes: a picture, the background model's view of it, and exact boxes."""
