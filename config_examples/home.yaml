# yaml-language-server: $schema=schema.json
# A house with Home Assistant. Try it with `nvr-plugin check home.yaml`.

mqtt:
  host: homeassistant.local
  username: nvr-plugin
  password: ${MQTT_PASSWORD}  # from the environment

# The page, which also edits this file, at http://127.0.0.1:8765/ on this machine only.
web:
  port: 8765

history:
  days: 30
  pictures: false

# For every camera, unless it says otherwise.
defaults:
  username: viewer
  password: ${CAMERA_PASSWORD}  # as typed: special characters are encoded for you
  fps: 5

cameras:
  Front door:  # the name shown; topics use front_door
    source: rtsp://door.local:554/sub  # the small stream: decoding costs more than detecting
    snapshots: true
    zones:  # x, y in fractions of the frame, from the top left; feet decide who is inside
      Steps: [[0.3, 0.6], [0.7, 0.6], [0.8, 1], [0.2, 1]]
      Path: 0,0.4,0.3,0.4,0.2,1,0,1  # as pasted from Frigate
    lines:  # crossings from left to right, seen from the first point, count as `in`
      Gate: [[0.3, 0.4], [0.7, 0.4]]
    masks:  # nobody who stands here is reported: the pavement
      - [[0, 0], [1, 0], [1, 0.25], [0, 0.25]]

  Living room:
    source: rtsp://living-room.local/sub
    lens: fisheye  # on the ceiling, looking straight down
    hold_seconds: 20  # people pass behind furniture

  Garage:
    source: http://garage.local/video.mjpg
    objects: [person, car]  # also dog and cat; people alone by default
    fps: 2
