# yaml-language-server: $schema=schema.json
# One camera and no broker: `nvr-plugin run minimal.yaml` prints each message as a line of JSON.
cameras:
  porch:
    source: rtsp://camera.local/sub
