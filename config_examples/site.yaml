# yaml-language-server: $schema=schema.json
# Many cameras on several machines. Each reads this same file and runs its share:
#   nvr-plugin run site.yaml --shard 0/2
#   nvr-plugin run site.yaml --shard 1/2

instance: depot  # the shards become depot_0 and depot_1

mqtt:
  host: broker.local
  tls: true  # port 8883; the certificate and its name are verified
  # ca_file: ca.pem  # for a private authority
  username: nvr-plugin
  password: ${MQTT_PASSWORD}
  topic_prefix: depot/people
  home_assistant: false

# Open to the network for Prometheus, which makes a password compulsory.
web:
  host: 0.0.0.0
  password: ${WEB_PASSWORD}

defaults:
  username: viewer
  password: ${CAMERA_PASSWORD}
  min_score: 0.6  # fewer false boxes, more misses
  timeout_seconds: 5  # a wired camera that is silent this long is down

cameras:
  101: {source: "rtsp://recorder.local/101"}
  102: {source: "rtsp://recorder.local/102"}
  103: {source: "rtsp://recorder.local/103"}
  Loading bay:
    source: rtsp://bay.local/sub
    transport: udp
    zones:
      Dock edge: [[0, 0.8], [1, 0.8], [1, 1], [0, 1]]
