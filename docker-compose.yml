x-server: &server
  restart: unless-stopped
  stop_grace_period: 60s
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

  train:
    <<: *job
    profiles: [train]
    build: {context: ., target: train}
    command: [train, corpus, --out, model, --resume]

  batch:
    <<: *job
    profiles: [batch]
    build: {context: ., target: cpu}
    command: [embed, input, vectors.parquet, --resume]
