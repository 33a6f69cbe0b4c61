"""The long-running service: streams in, MQTT and a live page out."""
