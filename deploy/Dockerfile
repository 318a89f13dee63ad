# From the repository's root: docker build -f deploy/Dockerfile -t voxscreen .
FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY cli cli
COPY config config
COPY daemon daemon
COPY models models
COPY pipelines pipelines
ARG EXTRAS=postgres
RUN python -m venv /opt/voxscreen \
    && /opt/voxscreen/bin/pip install --no-cache-dir --constraint constraints.txt ".[${EXTRAS}]"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --home-dir /var/lib/voxscreen --no-create-home voxscreen \
    && install -d -o voxscreen -g voxscreen -m 700 /var/lib/voxscreen
COPY --from=build /opt/voxscreen /opt/voxscreen
# The data folder is below the volume's root, which an orchestrator may own. With this host, the daemon does not
# start until it is given a certificate or is told that a proxy ends TLS.
ENV PATH=/opt/voxscreen/bin:$PATH \
    VOXSCREEN_DATA_DIR=/var/lib/voxscreen/data \
    VOXSCREEN_HOST=0.0.0.0
USER 10001
VOLUME /var/lib/voxscreen
EXPOSE 8750
# The port opens only after the warm-up. Connecting to it works with and without TLS.
HEALTHCHECK --start-period=120s \
    CMD ["python", "-c", "import socket; socket.create_connection(('127.0.0.1', 8750), 5)"]
ENTRYPOINT ["voxscreen"]
CMD ["serve"]
