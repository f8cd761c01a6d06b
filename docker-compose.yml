x-server: &server
  restart: unless-stopped
  stop_grace_period: 30s  # the server finishes its requests for up to 25 s
  environment:
    - KOELMO_API_KEY

# Jobs work in ./data, as the user who owns it.
x-job: &job
  user: "${KOELMO_USER:-1000:1000}"
  working_dir: /data
  volumes: ["./data:/data"]
  environment: {HOME: /tmp, USER: koelmo}
  healthcheck: {disable: true}

# Ray's nodes share nothing but the store, on a network that has no way in or out.
x-ray-node: &ray-node
  profiles: [cluster]
  build: {context: ., target: ray}
  networks: [cluster]
  shm_size: 2gb
  environment:
    AWS_ENDPOINT_URL: http://minio:9000
    AWS_ACCESS_KEY_ID: koelmo
    AWS_SECRET_ACCESS_KEY: ${MINIO_ROOT_PASSWORD:-}
    AWS_EC2_METADATA_DISABLED: "true"
    RAY_AUTH_MODE: disabled

services:
  server:
    <<: *server
    build: {context: ., target: cpu}
    ports: ["127.0.0.1:8000:8000"]

  server-gpu:
    <<: *server
    profiles: [gpu]
    build: {context: ., target: cuda}
    ports: ["127.0.0.1:8001:8000"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  # Also serves the task saved in ./data/my-task, at POST /v1/tasks/my-task.
  server-tasks:
    <<: *server
    profiles: [tasks]
    build: {context: ., target: cpu}
    ports: ["127.0.0.1:8002:8000"]
    volumes: ["./data/my-task:/tasks/my-task:ro"]
    environment:
      - KOELMO_API_KEY
      - KOELMO_TASK=my-task=/tasks/my-task  # NAME=FOLDER, as for `koelmo serve --task`

  train:
    <<: *job
    profiles: [train]
    build: {context: ., target: train}
    command: [train, corpus, --out, model, --resume]

  # One process per GPU. torch's wheel brings CUDA, and NVIDIA's container toolkit the driver.
  train-gpu:
    <<: *job
    profiles: [train-gpu]
    build: {context: ., target: train}
    entrypoint: [torchrun, --standalone, --nproc-per-node, gpu, -m, koelmo.cli]
    command: [train, corpus, --out, model, --resume, --device, cuda]
    shm_size: 2gb  # the data loader and NCCL need more shared memory than Docker's 64 MB
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

  batch:
    <<: *job
    profiles: [batch]
    build: {context: ., target: cpu}
    command: [embed, input, vectors.parquet, --resume]

  minio:
    profiles: [cluster]
    build: {context: ., target: minio}
    networks: [cluster, default]
    ports: ["127.0.0.1:9000:9000"]
    volumes: ["store:/home/mambauser/store"]
    environment: [MINIO_ROOT_USER=koelmo, MINIO_ROOT_PASSWORD]

  ray-head:
    <<: *ray-node
    command: [--head, --num-cpus=0, --include-dashboard=false, --object-store-memory=1000000000]
    depends_on: [minio]

  ray-worker:
    <<: *ray-node
    command: ["--address=ray-head:6379", --num-cpus=2, --object-store-memory=1000000000]
    depends_on: [ray-head]
    restart: on-failure
    deploy: {replicas: 2}

networks:
  cluster: {internal: true}

volumes:
  store:
