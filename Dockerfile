# The Home Assistant app, which config.json describes. Its build sees only its own folder, so both
# lie beside the source. For plain Docker, use config_examples/deployment/Dockerfile.
FROM python:3.14-slim

COPY pyproject.toml README.md /source/
COPY nvr_plugin /source/nvr_plugin
COPY model_export /source/model_export
RUN pip install --no-cache-dir /source

ENV NUMBA_CACHE_DIR=/tmp/numba
CMD ["nvr-plugin", "run", "/config/config.yaml", "--state-folder", "/data/state", \
     "--supervisor", "172.30.32.2:80", "--ingress", "0.0.0.0:8099"]
