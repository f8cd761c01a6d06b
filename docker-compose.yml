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
