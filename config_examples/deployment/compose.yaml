# Put config/config.yaml and secrets.env beside this file, then: docker compose up -d
services:
  nvr-plugin:
    build:
      context: ../..
      dockerfile: config_examples/deployment/Dockerfile
    restart: unless-stopped
    # On the host's network, RTSP over UDP works and the live page stays on the host's loopback.
    network_mode: host
    env_file:
      - path: secrets.env
        required: false
        format: raw # or Compose would turn pa$word1 into pa. It needs Compose 2.30
    volumes:
      - ./config:/config # the page saves here, if user 10001 owns it
      - state:/state
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]

volumes:
  state:
