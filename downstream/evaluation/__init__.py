"""Scores a model on labelled sets, beside the baselines that a user would otherwise pick."""

import os

# With --encoder, huggingface_hub would otherwise describe this machine in each request.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
