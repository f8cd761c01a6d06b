FROM python:3.12.11-slim-bookworm@sha256:519591d6871b7bc437060736b9f7456b8731f1499a57e22e6c285135ae657bf7 AS python
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONUNBUFFERED=1 ORT_DISABLE_TELEMETRY=1

# The object store of the compose file's cluster. A folder in its data is a bucket.
FROM mambaorg/micromamba:2.3.2 AS minio
RUN micromamba install -y -n base -c conda-forge minio-server && mkdir -p /home/mambauser/store/koelmo
ENV MINIO_UPDATE=off MINIO_BROWSER=off
# With no password, MinIO would take a well-known one.
CMD ["sh", "-c", ": ${MINIO_ROOT_PASSWORD:?must be set}; exec minio server /home/mambauser/store"]

FROM python AS wheel
WORKDIR /source
COPY . .
RUN pip wheel --no-deps --wheel-dir /wheel .

FROM python AS base
COPY --from=wheel /wheel /wheel
RUN pip install /wheel/koelmo-*.whl && useradd --create-home --uid 1000 koelmo
WORKDIR /home/koelmo
ENTRYPOINT ["koelmo"]

FROM base AS server
ENV KOELMO_HOST=0.0.0.0 KOELMO_PORT=8000
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import os, sys, http.client as h; c = h.HTTPConnection('127.0.0.1', int(os.environ['KOELMO_PORT'])); c.request('GET', '/health'); sys.exit(c.getresponse().status != 200)"]
CMD ["serve"]

FROM base AS train
RUN pip install "$(echo /wheel/koelmo-*.whl)[train]"
USER 1000

# With no config file, Ray asks the cloud providers' metadata addresses where it runs.
FROM base AS ray
RUN pip install "$(echo /wheel/koelmo-*.whl)[ray]" && echo "{}" > ray_bootstrap_config.yaml
ENV RAY_USAGE_STATS_ENABLED=0
USER 1000
ENTRYPOINT ["ray", "start", "--block"]

# CUDA and cuDNN come as wheels. NVIDIA's container toolkit brings the driver.
FROM server AS cuda
RUN pip install "$(echo /wheel/koelmo-*.whl)[gpu]"
ENV KOELMO_DEVICE=cuda NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 1000

FROM server AS cpu
ENV KOELMO_DEVICE=cpu
USER 1000
