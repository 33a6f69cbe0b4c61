# Lines for Frigate's config.yml, with this running on the Docker host:
#   NVR_PLUGIN_API_KEY=choose-a-key nvr-plugin serve --http 172.17.0.1:32168
detectors:
  people:
    type: deepstack
    api_url: http://172.17.0.1:32168/v1/vision/detection
    api_key: choose-a-key
model:
  path: /dev/null # Frigate wants a path; the server has its own model
objects:
  track: [person]
