# From the repository's root: docker build -f config_examples/deployment/Dockerfile -t nvr-plugin .
FROM python:3.14-slim

COPY pyproject.toml README.md /source/
COPY nvr_plugin /source/nvr_plugin
COPY model_export /source/model_export
RUN pip install --no-cache-dir /source \
    && install -d -o 10001 -g 10001 /state

USER 10001:10001
ENV NUMBA_CACHE_DIR=/tmp/numba
VOLUME /state
ENTRYPOINT ["nvr-plugin"]
CMD ["run", "/config/config.yaml", "--state-folder", "/state"]
