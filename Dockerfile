FROM python:3.12.11-slim-bookworm@sha256:519591d6871b7bc437060736b9f7456b8731f1499a57e22e6c285135ae657bf7 AS python
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONUNBUFFERED=1 ORT_DISABLE_TELEMETRY=1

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

# CUDA and cuDNN come as wheels. NVIDIA's container toolkit brings the driver.
FROM server AS cuda
RUN pip install "$(echo /wheel/koelmo-*.whl)[gpu]"
ENV KOELMO_DEVICE=cuda NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 1000

FROM server AS cpu
ENV KOELMO_DEVICE=cpu
USER 1000
