# Lines for Frigate's config.yml, with this running first on the Docker host:
#   nvr-plugin serve --zmq tcp://172.17.0.1:5555 --allow 172.16.0.0/12
detectors:
  people:
    type: zmq
    endpoint: tcp://172.17.0.1:5555
model:
  path: /dev/null # Frigate wants a path; the server has its own model
  width: 320
  height: 320
objects:
  track: [person]
